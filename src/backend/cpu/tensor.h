/* Between images and tensors, in host memory. */
#pragma once

#include "core/pool.h"
#include "kernels/ops/tensor/tensor.h"

void cpu_pack(const struct packing *packing, struct pool *pool);
void cpu_make_dense(const struct strided_image *image, uint8_t *dense, struct pool *pool);
