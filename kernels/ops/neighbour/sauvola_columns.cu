// Slides the window's sums down the columns. A block takes a warp's width of them, and each of its
// warps one leg of the run.
#include "kernels/ops/neighbour/sauvola_sums.cuh"

namespace {

constexpr int LEGS = 8;
constexpr int64_t SHORTEST_LEG = 32, RADII_DOWN = 4;
constexpr int ROWS_AT_ONCE = 8; // whose loads would otherwise wait for each other

template <typename Sample>
struct MirroredColumn {
    const uint8_t *origin; // where row `origin_y` has its sample
    int64_t origin_y, pitch, height;

    // From row y on, which may lie outside the image. Those past `count` are zero.
    DEVICE_FN void load(uint32_t (&samples)[ROWS_AT_ONCE], int64_t y, int64_t count) const {
        const int64_t first = border_index(y, height, BORDER_MIRROR);
        const int64_t span = border_index(y + ROWS_AT_ONCE - 1, height, BORDER_MIRROR) - first;
        if (count >= ROWS_AT_ONCE && (span == ROWS_AT_ONCE - 1 || span == 1 - ROWS_AT_ONCE)) {
            const uint8_t *from = origin + (first - origin_y) * pitch;
            const int64_t step = span > 0 ? pitch : -pitch;
#pragma unroll
            for (int i = 0; i < ROWS_AT_ONCE; i++)
                samples[i] = *reinterpret_cast<const Sample *>(from + i * step);
        } else {
#pragma unroll
            for (int i = 0; i < ROWS_AT_ONCE; i++)
                samples[i] = i < count ? at(y + i) : 0;
        }
    }

    DEVICE_FN Sums sum(int64_t y, int64_t count) const {
        Sums sums = {};
        for (int64_t done = 0; done < count; done += ROWS_AT_ONCE) {
            uint32_t samples[ROWS_AT_ONCE];
            load(samples, y + done, count - done);
#pragma unroll
            for (const uint32_t sample : samples)
                sums.add(Sums::of(sample));
        }
        return sums;
    }

    // This warp's share of that sum.
    DEVICE_FN Sums part_of_sum(int64_t y, int64_t count) const {
        const int64_t each = round_up(ceil_div(count, LEGS), ROWS_AT_ONCE);
        const int64_t before = each * threadIdx.y;
        return sum(y + before, min64(each, count - before));
    }

  private:
    DEVICE_FN uint32_t at(int64_t y) const {
        const int64_t row = border_index(y, height, BORDER_MIRROR) - origin_y;
        return *reinterpret_cast<const Sample *>(origin + row * pitch);
    }
};

struct LegSums {
    Sums of_first_window[LEGS][WARP_LANES];
    Sums of_change[LEGS][WARP_LANES]; // from the start of a leg to that of the next
};

// The window at the start of this warp's leg, in a run from `first` to `end`.
template <typename Sample>
DEVICE_FN Sums start_of_leg(const MirroredColumn<Sample> &column, const slide &slide, int64_t first,
                            int64_t end, int64_t leg) {
    Sums part = column.part_of_sum(first - slide.radius, 2 * slide.radius + 1);
    part.add(column.part_of_sum(0, slide.lap_length), uint32_t(slide.laps));
    const int64_t top = first + leg * threadIdx.y, steps = top + leg < end ? leg : 0;
    LegSums &shared = block_shared<LegSums>();
    shared.of_first_window[threadIdx.y][threadIdx.x] = part;
    shared.of_change[threadIdx.y][threadIdx.x] =
        column.sum(top + slide.radius + 1, steps).minus(column.sum(top - slide.radius, steps));
    block_barrier();

    Sums sums = {};
#pragma unroll
    for (unsigned i = 0; i < LEGS; i++) {
        sums.add(shared.of_first_window[i][threadIdx.x]);
        if (i < threadIdx.y)
            sums.add(shared.of_change[i][threadIdx.x]);
    }
    return sums;
}

template <typename Sample>
__global__ void __launch_bounds__(LEGS *WARP_LANES, 4)
    sum_columns(Batch batch, int64_t radius, int64_t leg) {
    const task task = batch.my_task();
    const int64_t left = batch.tile_x() * WARP_LANES, x = left + threadIdx.x;
    const int64_t first = task.out.rows.first + batch.tile_y() * LEGS * leg;
    const int64_t end = min64(first + LEGS * leg, task.out.rows.end);
    if (left >= task.out.width || first >= end)
        return;
    const MirroredColumn<Sample> column = {task.in.data + min64(x, task.in.width - 1) *
                                                              int64_t{sizeof(Sample)},
                                           task.in.rows.first, task.in.pitch, task.in.height};
    const slide slide = make_slide(task.in.height, radius);
    Sums sums = start_of_leg(column, slide, first, end, leg);
    if (x >= task.out.width)
        return;

    const int64_t top = first + leg * threadIdx.y, bottom = min64(top + leg, end);
    for (int64_t y = top; y < bottom; y += ROWS_AT_ONCE) {
        uint32_t pixels[ROWS_AT_ONCE], entering[ROWS_AT_ONCE], leaving[ROWS_AT_ONCE];
        column.load(pixels, y, bottom - y);
        column.load(entering, y + slide.radius + 1, task.out.rows.end - 1 - y);
        column.load(leaving, y - slide.radius, bottom - y);
        uint8_t *out = view_row(&task.out, y) + x * int64_t{sizeof(Column<Sample>)};
#pragma unroll
        for (int i = 0; i < ROWS_AT_ONCE; i++) {
            if (y + i < bottom)
                *reinterpret_cast<Column<Sample> *>(out + i * task.out.pitch) =
                    Column<Sample>::of(sums, pixels[i]);
            sums.add(Sums::of(entering[i]).minus(Sums::of(leaving[i])));
        }
    }
}

} // namespace

launch_status launch_sauvola_columns(const launch *launch) {
    const int64_t radius = static_cast<const sauvola_params *>(launch->params)->radius;
    const int64_t leg = round_up(RADII_DOWN * radius / LEGS + 1, SHORTEST_LEG);
    return launch_tiles("sauvola columns",
                        launch->in.type == SAMPLE_U8 ? sum_columns<uint8_t> : sum_columns<uint16_t>,
                        *launch,
                        {tiles_over(batch_extent(*launch), {WARP_LANES, LEGS * leg}),
                         dim3(WARP_LANES, LEGS), sizeof(LegSums)},
                        radius, leg);
}
