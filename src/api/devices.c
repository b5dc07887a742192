#include "api/context.h"

int cuimg_gpu_count(cuimg_error *error) {
    int count;
    return gpu_count(&count, OR_ZEROS(cuimg_error, error)) ? count : 0;
}

bool cuimg_gpu_describe(int index, cuimg_gpu_info *info, cuimg_error *error) {
    return gpu_describe(index, info, OR_ZEROS(cuimg_error, error));
}
