#include "kernels/ops/product/resample_thin.h"

#include "kernels/common/runs.cuh"

namespace {

__global__ void thin_kernel(const Batch batch, const thin_pass pass, const layout in) {
    const task task = batch.my_task();
    const auto [x, y] = thread_place(batch, task.out, {1, 1});
    if (x < task.out.width && y < task.out.rows.end)
        make_thin_pixel(&pass, &task, in, x, y);
}

} // namespace

launch_status launch_resample_thin(const launch *launch) {
    return launch_tiles("resample thin", thin_kernel, *launch,
                        run_tiling(batch_extent(*launch), {1, 1}),
                        *static_cast<const thin_pass *>(launch->params), launch->in);
}
