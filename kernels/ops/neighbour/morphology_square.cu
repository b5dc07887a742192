// For the smallest squares one pass is much faster than two. A thread makes a few rows of a piece,
// from registers that also hold the pixels around it.
#include "kernels/ops/neighbour/morphology_keys.cuh"

namespace {

constexpr int OWN = 4, ROWS = 4; // words across, and rows

template <typename P, int Radius>
struct Patch {
    using Sample = typename P::Sample;
    using K = Keys<Sample>;
    static constexpr int SIDE = (Radius * P::BYTES + 3) / 4, WORDS = OWN + 2 * SIDE;
    static constexpr int LINES = ROWS + 2 * Radius;
    static constexpr int OWN_SAMPLES = OWN * K::PER_WORD, SIDE_SAMPLES = SIDE * K::PER_WORD;
    using Own = Packet<Sample, OWN_SAMPLES>;
    using Side = Packet<Sample, SIDE_SAMPLES>;

    Packet<Sample, WORDS * K::PER_WORD> lines[LINES];

    // The nearest row that is there is in the same windows as one that is not.
    static DEVICE_FN const uint8_t *row_near(const view &in, int64_t y) {
        return view_row(&in, clamp64(y, in.rows.first, in.rows.end - 1));
    }

    // Each side must lie all inside the row or all outside. No load waits for another.
    DEVICE_FN void load_whole(const view &in, K keys, int64_t first, int64_t top, bool has_left,
                              bool has_right) {
#pragma unroll
        for (int y = 0; y < LINES; y++) {
            const auto *from = reinterpret_cast<const Sample *>(row_near(in, top + y)) + first;
            Own own;
            Side left, right;
#pragma unroll
            for (int i = 0; i < SIDE; i++)
                left.words[i] = right.words[i] = keys.samples(NO_KEYS);
            own.load_aligned(from);
            if (has_left)
                left.load_aligned(from - SIDE_SAMPLES);
            if (has_right)
                right.load_aligned(from + OWN_SAMPLES);
#pragma unroll
            for (int i = 0; i < WORDS; i++)
                lines[y].words[i] = keys.of(i < SIDE         ? left.words[i]
                                            : i < SIDE + OWN ? own.words[i - SIDE]
                                                             : right.words[i - SIDE - OWN]);
        }
    }

    DEVICE_FN void load_any(const view &in, K keys, int64_t first, int64_t top, int64_t length) {
#pragma unroll 1
        for (int y = 0; y < LINES; y++) {
#pragma unroll
            for (int i = 0; i + 1 < LINES; i++)
                lines[i] = lines[i + 1];
            keys.load(lines[LINES - 1], row_near(in, top + y), first - SIDE_SAMPLES, length);
        }
    }

    template <typename At>
    static DEVICE_FN uint32_t least_around(At at) {
        uint32_t least = at(0);
#pragma unroll
        for (int i = 1; i <= Radius; i++)
            least = K::least(least, at(-i), at(i));
        return least;
    }

    DEVICE_FN Own result(int y) const {
        uint32_t columns[WORDS];
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            columns[i] = least_around([&](int dy) { return lines[y + Radius + dy].words[i]; });
        Own own;
#pragma unroll
        for (int i = 0; i < OWN; i++)
            own.words[i] = least_around([&](int dx) {
                const int byte = 4 * (SIDE + i) + dx * P::BYTES, word = byte / 4;
                return byte % 4 ? __funnelshift_r(columns[word], columns[word + 1], byte % 4 * 8)
                                : columns[word];
            });
        return own;
    }
};

template <typename P, int Radius>
__global__ void __launch_bounds__(RUN_THREADS)
    square_kernel(Batch batch, Keys<typename P::Sample> keys) {
    using T = Patch<P, Radius>;
    const task task = batch.my_task();
    const auto [first, top] = thread_place(batch, task.out, {T::OWN_SAMPLES, ROWS});
    const int64_t length = task.out.width * P::CHANNELS, rest = length - first - T::OWN_SAMPLES;
    if (first >= length || top >= task.out.rows.end)
        return;
    const auto is_whole = [](int64_t samples) {
        return samples == 0 || samples >= T::SIDE_SAMPLES;
    };
    T patch = {};
    if (is_whole(first) && is_whole(rest) && T::Own::is_aligned(task.in.data) &&
        task.in.pitch % T::Own::BYTES == 0)
        patch.load_whole(task.in, keys, first, top - Radius, first > 0, rest > 0);
    else
        patch.load_any(task.in, keys, first, top - Radius, length);
#pragma unroll
    for (int y = 0; y < ROWS; y++)
        if (top + y < task.out.rows.end)
            keys.store(patch.result(y), view_row(&task.out, top + y), first, length);
}

} // namespace

launch_status launch_morphology_square(const launch *launch) {
    const auto &params = *static_cast<const morphology_params *>(launch->params);
    const Extent area = batch_extent(*launch);
    return with_any_layout(launch->in, [&](auto pixel) {
        using P = decltype(pixel);
        return launch_tiles("morphology_square",
                            params.side == 3 ? square_kernel<P, 1> : square_kernel<P, 2>, *launch,
                            run_tiling({area.x * P::BYTES, area.y}, {OWN * sizeof(uint32_t), ROWS}),
                            Keys<typename P::Sample>(params));
    });
}
