/* Filters many files at once, on all cores and the GPU:  runner STEPS INPUT OUTPUT [INPUT
 * OUTPUT]... */
#include <stdio.h>
#include <stdlib.h>

#include <cuimg.h>

/* Returns whether the file was made. */
static bool report(const cuimg_result *result) {
    for (int i = 0; i < result->warnings->count; i++)
        fprintf(stderr, "%s: warning: %s\n", result->input, result->warnings->list[i].message);
    if (result->error)
        fprintf(stderr, "%s: %s\n", result->output_to_blame ? result->output : result->input,
                result->error->message);
    return !result->error;
}

int main(int argc, char **argv) {
    if (argc < 4 || argc % 2 != 0) {
        fprintf(stderr, "usage: %s STEPS INPUT OUTPUT [INPUT OUTPUT]...\n", argv[0]);
        return 2;
    }
    /* CUDA starts and stops 0.1 s sooner with two work queues than with its usual eight. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
    cuimg_error error;
    cuimg_filter *filter = cuimg_filter_parse(argv[1], &error);
    cuimg_runner *runner = filter ? cuimg_runner_create(filter, NULL, &error) : NULL;

    /* An item may as well be bytes in memory, and go to a buffer, an image or device memory. */
    bool submitted = runner != NULL;
    for (int i = 2; submitted && i < argc; i += 2) {
        const cuimg_item item = {.input = argv[i], .target = CUIMG_TO_FILE, .output = argv[i + 1]};
        submitted = cuimg_runner_submit(runner, &item, &error);
    }
    if (!submitted)
        fprintf(stderr, "%s\n", error.message);

    int failures = !submitted;
    for (cuimg_result *result; submitted && (result = cuimg_runner_collect(runner, -1));) {
        failures += !report(result);
        cuimg_result_free(result);
    }
    cuimg_runner_free(runner); /* which cancels whatever has not begun */
    cuimg_filter_free(filter);
    return failures > 0;
}
