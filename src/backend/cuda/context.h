/* Makes a device current for a while. The runtime cannot: putting back a thread's default device
 * with cudaSetDevice() would start that device too, and take hundreds of megabytes on it. */
#pragma once

#include <cuda_runtime_api.h>

struct CUctx_st;

/* It lasts as long as the process, as it would if the runtime had started it. */
cudaError_t primary_context(int device, struct CUctx_st **context);

cudaError_t context_push(struct CUctx_st *context);
void context_pop(void);
