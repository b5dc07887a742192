/* cuimg devices */
#include "cli/json.h"
#include "cli/messages.h"

static const double GIB = 1 << 30;

/* `problem` is NULL for a usable GPU. */
static void report_gpu(const struct options *options, int index, const cuimg_gpu_info *gpu,
                       const char *problem) {
    if (options->json) {
        struct json json = json_begin_line(stdout);
        json_integer(&json, "index", index);
        json_string(&json, "name", gpu->name);
        json_integer(&json, "major", gpu->major);
        json_integer(&json, "minor", gpu->minor);
        json_integer(&json, "memory_bytes", (int64_t)gpu->memory_bytes);
        json_bool(&json, "usable", !problem);
        json_string(&json, "error", problem);
        json_end_line(&json);
    } else if (problem || !options->quiet) {
        print_line(stdout, "cuda:%d  %s, compute capability %d.%d, %.1f GiB%s%s", index, gpu->name,
                   gpu->major, gpu->minor, (double)gpu->memory_bytes / GIB,
                   problem ? ", not usable: " : "", problem ? problem : "");
    }
}

/* Returns whether the GPU is usable, which only running a kernel on it shows. */
static bool examine_gpu(const struct options *options, int index) {
    cuimg_error error;
    cuimg_gpu_info gpu;
    if (!cuimg_gpu_describe(index, &gpu, &error)) {
        say_error("cuda:%d: %s", index, explain(&error, COMMAND_DEVICES).text);
        return false;
    }
    cuimg_context *context = cuimg_context_create(
        &(cuimg_context_options){.threads = 1, .use_gpu = true, .gpu_index = index}, &error);
    const bool usable = context != NULL;
    cuimg_context_free(context);
    report_gpu(options, index, &gpu, usable ? NULL : explain(&error, COMMAND_DEVICES).text);
    return usable;
}

enum exit_code devices_command(const struct options *options) {
    cuimg_error error;
    const int count = cuimg_gpu_count(&error);
    if (count == 0)
        say_failure(NULL, &error);
    bool any_usable = false;
    for (int index = 0; index < count; index++)
        any_usable |= examine_gpu(options, index);
    return any_usable ? EXIT_DONE : EXIT_DEVICE_FAILED;
}
