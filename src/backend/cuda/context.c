#include "backend/cuda/context.h"

#include <pthread.h>

/* The driver's functions, which are looked up so that a program starts without a driver. Their
 * results have the runtime's numbers. */
static struct {
    cudaError_t (*get_device)(int *handle, int ordinal);
    cudaError_t (*retain)(struct CUctx_st **context, int handle);
    cudaError_t (*push)(struct CUctx_st *context);
    cudaError_t (*pop)(struct CUctx_st **context);
    cudaError_t failure;
} driver;

static void look_up(const char *name, void *function) {
    enum { CUDA_12 = 12000 };
    if (driver.failure != cudaSuccess)
        return;
#if CUDART_VERSION >= 13000
    driver.failure =
        cudaGetDriverEntryPointByVersion(name, function, CUDA_12, cudaEnableDefault, NULL);
#else
    driver.failure = cudaGetDriverEntryPoint(name, function, cudaEnableDefault, NULL);
#endif
}

static void look_up_all(void) {
    look_up("cuDeviceGet", (void *)&driver.get_device);
    look_up("cuDevicePrimaryCtxRetain", (void *)&driver.retain);
    look_up("cuCtxPushCurrent", (void *)&driver.push);
    look_up("cuCtxPopCurrent", (void *)&driver.pop);
}

cudaError_t primary_context(int device, struct CUctx_st **context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up_all);
    int handle;
    const cudaError_t result = driver.failure ? driver.failure : driver.get_device(&handle, device);
    return result ? result : driver.retain(context, handle);
}

cudaError_t context_push(struct CUctx_st *context) {
    return driver.push(context);
}

void context_pop(void) {
    (void)driver.pop(&(struct CUctx_st *){0});
}
