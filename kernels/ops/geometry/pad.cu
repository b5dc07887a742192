#include "kernels/ops/geometry/pad.h"

#include "kernels/ops/geometry/load_run.cuh"

namespace {

using Piece = Bytes<PIECE_BYTES>;

DEVICE_FN Piece fill_at(const surround &around, int64_t first) {
    const uint32_t *words = around.fill + first % FILL_BYTES / sizeof(uint32_t);
    return {{words[0], words[1], words[2], words[3]}};
}

// For a piece that reaches beyond a side of the picture.
DEVICE_FN Piece load_across_edge(const uint8_t *row, int64_t width, int64_t left, int64_t first,
                                 int pixel_size, const surround &around) {
    const Piece fill = fill_at(around, first);
    int64_t x = first / pixel_size - left;
    int byte = static_cast<int>(first % pixel_size);
    Piece piece;
#pragma unroll
    for (int i = 0; i < PIECE_BYTES; i++) {
        const int64_t source = surround_index(x, width, around.border);
        piece.set(i, source < 0 ? fill.get(i) : row[source * pixel_size + byte]);
        if (++byte == pixel_size)
            byte = 0, x++;
    }
    return piece;
}

__global__ void __launch_bounds__(RUN_THREADS)
    pad_kernel(Batch batch, const __grid_constant__ surround around, int pixel_size) {
    const task task = batch.my_task();
    const auto [first, y] = thread_place(batch, task.out, {PIECE_BYTES, 1});
    const int64_t length = task.out.width * pixel_size, inner = task.in.width * pixel_size;
    if (first >= length || y >= task.out.rows.end)
        return;
    const pad_origin origin = *static_cast<const pad_origin *>(task.tables);
    const int64_t source_y = surround_index(y - origin.y, task.in.height, around.border);
    const int64_t from = first - origin.x * pixel_size;
    const bool beside = from + PIECE_BYTES <= 0 || from >= inner;
    Piece piece;
    if (source_y < 0 || (beside && around.border == BORDER_SKIP))
        piece = fill_at(around, first);
    else if (from >= 0 && from + PIECE_BYTES <= inner)
        piece = load_run<Sized<1>>(view_row(&task.in, source_y), from, inner);
    else
        piece = load_across_edge(view_row(&task.in, source_y), task.in.width, origin.x, first,
                                 pixel_size, around);
    piece.store(view_row(&task.out, y), first, length);
}

} // namespace

launch_status launch_pad(const launch *launch) {
    const int pixel_size = pixel_bytes(launch->in);
    const Extent area = batch_extent(*launch);
    return launch_tiles("pad", pad_kernel, *launch,
                        run_tiling({area.x * pixel_size, area.y}, {PIECE_BYTES, 1}),
                        *static_cast<const surround *>(launch->params), pixel_size);
}
