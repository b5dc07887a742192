// Slides the window's sums along the rows, and judges each pixel. A team of warps takes a run: a
// whole block, so that few rows are under way and a column is still cached when the window leaves
// it, or one warp where rows are short.
#include "kernels/common/packet.cuh"
#include "kernels/ops/neighbour/sauvola_sums.cuh"

namespace {

constexpr int ROW_WARPS = 8;
constexpr int PIXELS_AT_ONCE = 4;
constexpr int64_t SHORTEST_RUN_ALONG = 8192, RADII_ALONG = 16;

struct TeamTotals {
    uint64_t of_warps[ROW_WARPS];
};

template <int Warps>
DEVICE_FN uint64_t team_exclusive_sum(uint64_t value, uint64_t &total) {
    if constexpr (Warps == ROW_WARPS)
        return block_exclusive_sum(value, block_shared<TeamTotals>().of_warps, total);
    const uint64_t inclusive = warp_inclusive_sum(value);
    total = warp_read(inclusive, WARP_LANES - 1);
    return inclusive - value;
}

template <int Warps>
DEVICE_FN Sums team_exclusive_sum(Sums value, Sums &total) {
    return {team_exclusive_sum<Warps>(value.samples, total.samples),
            team_exclusive_sum<Warps>(value.squares, total.squares)};
}

// What the window gains at each of a thread's pixels, and the pixels themselves.
template <typename Sample>
DEVICE_FN void load_changes(Sums (&changes)[PIXELS_AT_ONCE], uint32_t (&pixels)[PIXELS_AT_ONCE],
                            const Column<Sample> *columns, const slide &slide, int64_t x) {
    const bool inside = x > slide.radius && x + PIXELS_AT_ONCE + slide.radius <= slide.length;
    int64_t entering[PIXELS_AT_ONCE], leaving[PIXELS_AT_ONCE];
#pragma unroll
    for (int i = 0; i < PIXELS_AT_ONCE; i++) {
        entering[i] = x + i + slide.radius;
        leaving[i] = x + i - slide.radius - 1;
    }
    if (!inside) {
#pragma unroll
        for (int i = 0; i < PIXELS_AT_ONCE; i++) {
            entering[i] = slide_entering(&slide, x + i);
            leaving[i] = slide_leaving(&slide, x + i);
        }
    }
#pragma unroll
    for (int i = 0; i < PIXELS_AT_ONCE; i++) {
        const Column<Sample> gained = columns[entering[i]], lost = columns[leaving[i]];
        changes[i] = gained.sums().minus(lost.sums());
        pixels[i] = columns[min64(x + i, slide.length - 1)].pixel();
    }
}

template <typename Sample, int Warps>
__global__ void __launch_bounds__(ROW_WARPS *WARP_LANES, 4)
    decide_rows(Batch batch, sauvola_params params, int64_t run) {
    constexpr int TEAM = Warps * WARP_LANES;
    const task task = batch.my_task();
    const int64_t y = task.out.rows.first + batch.tile_y() * (ROW_WARPS / Warps) + threadIdx.y;
    const int64_t first = batch.tile_x() * run, end = min64(first + run, task.out.width);
    if (y >= task.out.rows.end || first >= end)
        return;
    const auto *columns = reinterpret_cast<const Column<Sample> *>(view_row(&task.in, y));
    const slide slide = make_slide(task.in.width, params.radius);

    Sums part = {}, before; // the window just left of the team's pixels
    for (int64_t term = threadIdx.x; term < slide_terms(&slide); term += TEAM)
        part.add(columns[slide_term_place(&slide, first - 1, term)].sums(),
                 slide_term_times(&slide, term));
    team_exclusive_sum<Warps>(part, before);

    for (int64_t start = first; start < end; start += TEAM * PIXELS_AT_ONCE) {
        const int64_t x = start + threadIdx.x * PIXELS_AT_ONCE;
        Sums changes[PIXELS_AT_ONCE] = {}, own = {}, total;
        uint32_t pixels[PIXELS_AT_ONCE] = {};
        if (x < end)
            load_changes(changes, pixels, columns, slide, x);
#pragma unroll
        for (const Sums &change : changes)
            own.add(change);
        Sums sums = team_exclusive_sum<Warps>(own, total);
        sums.add(before);
        before.add(total);

        Packet<uint8_t, PIXELS_AT_ONCE> decided = {};
#pragma unroll
        for (int i = 0; i < PIXELS_AT_ONCE; i++) {
            sums.add(changes[i]);
            decided.set(
                i, sauvola_pixel(&params, pixels[i], double(sums.samples), double(sums.squares)));
        }
        if (x < end)
            decided.store(view_row(&task.out, y), x, end);
    }
}

template <typename Sample, int Warps>
launch_status launch_teams(const launch &launch) {
    const auto &params = *static_cast<const sauvola_params *>(launch.params);
    const int64_t run = round_up(RADII_ALONG * params.radius + 1, SHORTEST_RUN_ALONG);
    const dim3 block(Warps * WARP_LANES, ROW_WARPS / Warps);
    return launch_tiles(
        "sauvola rows", decide_rows<Sample, Warps>, launch,
        {tiles_over(batch_extent(launch), {run, block.y}), block, sizeof(TeamTotals)}, params, run);
}

template <typename Sample>
launch_status launch_rows(const launch &launch) {
    return batch_extent(launch).x > ROW_WARPS * WARP_LANES * PIXELS_AT_ONCE
               ? launch_teams<Sample, ROW_WARPS>(launch)
               : launch_teams<Sample, 1>(launch);
}

} // namespace

launch_status launch_sauvola_rows(const launch *launch) {
    return launch->in.channels == SAUVOLA_NARROW_WORDS ? launch_rows<uint8_t>(*launch)
                                                       : launch_rows<uint16_t>(*launch);
}
