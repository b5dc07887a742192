/* loader_faults KIND: fails each call of that kind in turn (tests/emulator/faults.h), in a process
 * that loads a batch and filters a tensor. It must end, with right pixels or an error that says so,
 * and a sanitizer must find nothing. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuimg.h"

enum outcome { RIGHT, REFUSED = 3, WRONG };

static const char FIRST[] = "P5 2 1 255 ab", DAMAGED[] = "P5 2 1 255 c", LAST[] = "P5 2 1 255 de";

static enum outcome refusal(const cuimg_error *error) {
    return error->status >= CUIMG_ERROR_MEMORY && error->status <= CUIMG_ERROR_DEVICE ? REFUSED
                                                                                      : WRONG;
}

/* Reads the batch backwards, so that the filter needs a copy, tables and a workspace. */
static enum outcome filter_batch(const cuimg_tensor *batch) {
    cuimg_error error;
    cuimg_tensor image = *batch, result = {0};
    image.data = (char *)image.data + 1;
    image.rank = 2;
    image.shape[1] = 2;
    image.strides[1] = -1;
    char pixels[4];
    cuimg_filter *filter = cuimg_filter_parse("resize=200%,resize=50%:filter=nearest", &error);
    const bool ok = filter && cuimg_filter_tensor(NULL, filter, &image, NULL, &result, &error) &&
                    cuimg_tensor_read(batch, pixels, &error);
    cuimg_tensor_free(&result);
    cuimg_filter_free(filter);
    return !ok ? refusal(&error) : memcmp(pixels, "baed", sizeof pixels) == 0 ? RIGHT : WRONG;
}

static enum outcome load(void) {
    const cuimg_loader_input inputs[] = {{NULL, FIRST, strlen(FIRST)},
                                         {NULL, DAMAGED, strlen(DAMAGED)},
                                         {.path = "missing.png"},
                                         {NULL, LAST, strlen(LAST)}};
    const cuimg_loader_options options = {
        .device = CUIMG_DEVICE_CUDA, .skip_errors = true, .single_epoch = true, .threads = 1};
    cuimg_error error;
    cuimg_filter *filter = cuimg_filter_parse("flip=h", &error);
    cuimg_loader *loader = filter ? cuimg_loader_create(filter, &options, &error) : NULL;
    cuimg_loaded loaded = CUIMG_LOADED_ERROR;
    cuimg_minibatch batch = {0};
    if (loader && cuimg_loader_set_items(loader, inputs, 4, &error)) {
        cuimg_loader_begin(loader, 0);
        loaded = cuimg_loader_next(loader, -1, &batch, &error);
    }
    const enum outcome outcome = loaded == CUIMG_LOADED_ERROR ? refusal(&error)
                                 : batch.images.shape[0] == 2 ? filter_batch(&batch.images)
                                                              : WRONG;
    cuimg_tensor_free(&batch.images);
    cuimg_loader_free(loader);
    cuimg_filter_free(filter);
    return outcome;
}

int main(int count, char **arguments) {
    if (count == 1)
        return (int)load();
    char witness[] = "/tmp/cuimg-fault-XXXXXX", fault[64];
    close(mkstemp(witness));
    setenv("CUIMG_FAULT_WITNESS", witness, true);
    int calls = 0, refused = 0, status = 0;
    while (unlink(witness) == 0) {
        snprintf(fault, sizeof fault, "%s:%d", arguments[1], ++calls);
        setenv("CUIMG_FAULT", fault, true);
        pid_t child;
        if (posix_spawn(&child, arguments[0], NULL, NULL, (char *[]){arguments[0], NULL},
                        environ) ||
            waitpid(child, &status, 0) != child || !WIFEXITED(status) ||
            (WEXITSTATUS(status) != RIGHT && WEXITSTATUS(status) != REFUSED)) {
            printf("%s ends with the status %#x\n", fault, (unsigned)status);
            unlink(witness);
            return EXIT_FAILURE;
        }
        refused += WEXITSTATUS(status) == REFUSED;
    }
    printf("%d of %d faults were errors\n", refused, calls - 1);
    return refused > 0 && status == RIGHT ? EXIT_SUCCESS : EXIT_FAILURE;
}
