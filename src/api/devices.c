#include <string.h>

#include "api/context.h"

int cuimg_gpu_count(cuimg_error *error) {
    int count;
    return gpu_count(&count, OR_ZEROS(cuimg_error, error)) ? count : 0;
}

bool cuimg_gpu_describe(int index, cuimg_gpu_info *info, cuimg_error *error) {
    struct gpu_description gpu;
    if (!gpu_describe(index, &gpu, OR_ZEROS(cuimg_error, error)))
        return false;
    *info =
        (cuimg_gpu_info){.major = gpu.major, .minor = gpu.minor, .memory_bytes = gpu.memory_bytes};
    _Static_assert(sizeof info->name == sizeof gpu.name, "the name is copied whole");
    memcpy(info->name, gpu.name, sizeof info->name);
    return true;
}
