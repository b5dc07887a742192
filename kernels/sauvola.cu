// A window's sums slide down the columns in one pass, and along the rows in the next. Only the
// first sum of a run costs as much as the window is wide, so the runs grow with the window.
#include "kernels/sauvola.h"

#include "kernels/launch.cuh"

namespace {

constexpr int BLOCK_THREADS = 128;
constexpr int BLOCK_WARPS = BLOCK_THREADS / WARP_LANES;
constexpr int64_t SHORTEST_RUN_DOWN = 64;
constexpr int64_t SHORTEST_RUN_ALONG = 1024;
constexpr int64_t RADII_DOWN = 4, RADII_ALONG = 8;
constexpr int LOADS_AT_ONCE = 8; // for a first sum, which would otherwise wait for each in turn

// Differences wrap around, and come right again when they are added to a window's sums.
struct Sums {
    uint64_t samples, squares;

    static DEVICE_FN Sums of(uint32_t sample) {
        return {sample, sample * sample};
    }
    DEVICE_FN void add(Sums other, uint32_t times = 1) {
        samples += other.samples * times;
        squares += other.squares * times;
    }
    DEVICE_FN Sums minus(Sums other) const {
        return {samples - other.samples, squares - other.squares};
    }
};

// A column's squares need 48 bits, which leaves room for the pixel itself.
struct Column {
    uint32_t samples, squares_low, squares_high_and_pixel;

    static DEVICE_FN Column of(Sums sums, uint32_t pixel) {
        return {uint32_t(sums.samples), uint32_t(sums.squares),
                uint32_t(sums.squares >> 32) << 16 | pixel};
    }
    DEVICE_FN Sums sums() const {
        return {samples, uint64_t(squares_high_and_pixel >> 16) << 32 | squares_low};
    }
    DEVICE_FN uint32_t pixel() const {
        return squares_high_and_pixel & UINT16_MAX;
    }
};
static_assert(sizeof(Column) == SAUVOLA_COLUMN_WORDS * sizeof(uint32_t));

// A thread takes `run` rows of one column.
template <typename Sample>
__global__ void sum_columns(Batch batch, int64_t radius, int64_t run) {
    const task task = batch.my_task();
    const int64_t x = batch.tile_x() * BLOCK_THREADS + threadIdx.x;
    const int64_t first = task.out.rows.first + batch.tile_y() * run;
    const int64_t end = min64(first + run, task.out.rows.end);
    if (x >= task.out.width || first >= end)
        return;
    const auto sample = [&](int64_t y) -> uint32_t {
        return reinterpret_cast<const Sample *>(view_row(&task.in, y))[x];
    };
    const slide slide = make_slide(task.in.height, radius);
    Sums sums = {};
    for (int64_t term = 0; term < slide_terms(&slide); term += LOADS_AT_ONCE) {
        uint32_t samples[LOADS_AT_ONCE] = {};
#pragma unroll
        for (int i = 0; i < LOADS_AT_ONCE; i++)
            if (term + i < slide_terms(&slide))
                samples[i] = sample(slide_term_place(&slide, first, term + i));
#pragma unroll
        for (int i = 0; i < LOADS_AT_ONCE; i++)
            sums.add(Sums::of(samples[i]), slide_term_times(&slide, term + i));
    }
    for (int64_t y = first; y < end; y++) {
        if (y > first)
            sums.add(Sums::of(sample(slide_entering(&slide, y)))
                         .minus(Sums::of(sample(slide_leaving(&slide, y)))));
        reinterpret_cast<Column *>(view_row(&task.out, y))[x] = Column::of(sums, sample(y));
    }
}

DEVICE_FN Sums warp_window_sums(const Column *columns, const slide &slide, int64_t centre) {
    Sums sums = {};
    for (int64_t term = lane_index(); term < slide_terms(&slide); term += WARP_LANES)
        sums.add(columns[slide_term_place(&slide, centre, term)].sums(),
                 slide_term_times(&slide, term));
    return {warp_sum(sums.samples), warp_sum(sums.squares)};
}

// A warp takes `run` pixels of one row.
__global__ void decide_rows(Batch batch, sauvola_params params, int64_t run) {
    const task task = batch.my_task();
    const int64_t y = task.out.rows.first + batch.tile_y() * BLOCK_WARPS + threadIdx.x / WARP_LANES;
    const int64_t first = batch.tile_x() * run, end = min64(first + run, task.out.width);
    if (y >= task.out.rows.end || first >= end)
        return;
    const Column *columns = reinterpret_cast<const Column *>(view_row(&task.in, y));
    uint8_t *out = view_row(&task.out, y);
    const slide slide = make_slide(task.in.width, params.radius);
    Sums sums = warp_window_sums(columns, slide, first - 1);
    for (int64_t start = first; start < end; start += WARP_LANES) {
        const int64_t x = start + lane_index();
        Sums change = {};
        if (x < end)
            change = columns[slide_entering(&slide, x)].sums().minus(
                columns[slide_leaving(&slide, x)].sums());
        sums.add({warp_inclusive_sum(change.samples), warp_inclusive_sum(change.squares)});
        if (x < end)
            out[x] = sauvola_pixel(&params, columns[x].pixel(), double(sums.samples),
                                   double(sums.squares));
        sums = {warp_read(sums.samples, WARP_LANES - 1), warp_read(sums.squares, WARP_LANES - 1)};
    }
}

} // namespace

launch_status launch_sauvola_columns(const launch *launch) {
    const int64_t radius = static_cast<const sauvola_params *>(launch->params)->radius;
    const int64_t run = max64(SHORTEST_RUN_DOWN, RADII_DOWN * radius);
    return launch_tiles(
        "sauvola columns",
        launch->in.type == SAMPLE_U8 ? sum_columns<uint8_t> : sum_columns<uint16_t>, *launch,
        {tiles_over(batch_extent(*launch), {BLOCK_THREADS, run}), BLOCK_THREADS}, radius, run);
}

launch_status launch_sauvola_rows(const launch *launch) {
    const auto &params = *static_cast<const sauvola_params *>(launch->params);
    const int64_t run = round_up(RADII_ALONG * params.radius + 1, SHORTEST_RUN_ALONG);
    return launch_tiles("sauvola rows", decide_rows, *launch,
                        {tiles_over(batch_extent(*launch), {run, BLOCK_WARPS}), BLOCK_THREADS},
                        params, run);
}
