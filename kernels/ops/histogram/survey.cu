
#include "kernels/common/layouts.cuh"
#include "kernels/common/packet.cuh"
#include "kernels/ops/histogram/extremes.h"
#include "kernels/ops/histogram/otsu.h"
#include "kernels/ops/histogram/ranks.h"

namespace {

constexpr int THREADS = 512;
constexpr int WARPS = THREADS / WARP_LANES;
constexpr int PACKET_BYTES = 16;

// A block surveys a part: so many packets in reading order, be the rows long or short.
struct Parts {
    int channels;
    int64_t packets_each;
};

struct Partition {
    Parts parts;
    int64_t count; // in the largest image
};

// Enough parts to fill a GPU, none too small to repay its merging or too large for a 32-bit count.
Partition partition(const launch &launch) {
    constexpr int64_t ENOUGH_PARTS = 1024, FEWEST_PACKETS = 4 * THREADS, MOST_PACKETS = 1 << 17;
    const Extent extent = batch_extent(launch, &task::in);
    const int64_t packets = ceil_div(extent.x * pixel_bytes(launch.in), PACKET_BYTES) * extent.y;
    const int64_t each =
        clamp64(packets * launch.count / ENOUGH_PARTS, FEWEST_PACKETS, MOST_PACKETS);
    return {{launch.in.channels, each}, ceil_div(packets, each)};
}

template <typename P, bool SkipsHidden, int Count, typename Visit>
DEVICE_FN void visit_packet(const Packet<typename P::Sample, Count> &packet, int inside,
                            Visit visit) {
    constexpr bool CAN_HIDE = P::HAS_ALPHA && SkipsHidden;
#pragma unroll
    for (int i = 0; i < Count; i += P::CHANNELS)
        if (i < inside && (!CAN_HIDE || packet.get(i + P::CHANNELS - 1) != 0))
#pragma unroll
            for (int c = 0; c < colour_channels(P::CHANNELS); c++)
                visit(packet.get(i + c));
}

// Shows `visit` this thread's share of the samples that count in a part.
template <typename P, bool SkipsHidden = true, typename Visit>
DEVICE_FN void visit_part(const view &in, Parts parts, int64_t part, Visit visit) {
    constexpr int COUNT = PACKET_BYTES / sizeof(typename P::Sample);
    const int64_t length = in.width * parts.channels, per_row = ceil_div(length, COUNT);
    const int64_t first = part * parts.packets_each + threadIdx.x;
    const int64_t rows_on = THREADS / per_row, packets_on = THREADS % per_row;
    int64_t y = in.rows.first + first / per_row, x = first % per_row;
    for (int i = threadIdx.x; i < parts.packets_each && y < in.rows.end; i += THREADS) {
        Packet<typename P::Sample, COUNT> packet;
        packet.load(view_row(&in, y), x * COUNT, length);
        if ((x + 1) * COUNT <= length)
            visit_packet<P, SkipsHidden>(packet, COUNT, visit);
        else
            visit_packet<P, SkipsHidden>(packet, static_cast<int>(length - x * COUNT), visit);
        x += packets_on;
        y += rows_on + (x >= per_row);
        x -= x >= per_row ? per_row : 0;
    }
}

// Thousands of warps would otherwise queue at one address, nearly all with nothing new.
DEVICE_FN void raise_to_warp_maximum(uint32_t *maximum, uint32_t value) {
    value = warp_reduce(value, [](uint32_t a, uint32_t b) { return a > b ? a : b; });
    if (lane_index() == 0 && value > *static_cast<volatile uint32_t *>(maximum))
        atomicMax(maximum, value);
}

template <typename P>
__global__ void __launch_bounds__(THREADS) extremes_kernel(Batch batch, Parts parts) {
    const task task = batch.my_task();
    uint32_t largest = 0, smallest = UINT32_MAX;
    visit_part<P, std::is_integral_v<typename P::Sample>>(
        task.in, parts, batch.tile_x(), [&](auto sample) {
            uint32_t key;
            if constexpr (std::is_integral_v<decltype(sample)>)
                key = sample;
            else
                key = magnitude_bits(sample);
            largest = key > largest ? key : largest;
            smallest = key < smallest ? key : smallest;
        });
    auto *state = static_cast<extremes *>(task.state);
    raise_to_warp_maximum(&state->largest, largest);
    raise_to_warp_maximum(&state->smallest_inverted, ~smallest);
}

__global__ void conclude_extremes_kernel(Batch batch, layout layout) {
    conclude_extremes(static_cast<extremes *>(batch.my_task().state), layout);
}

// A block's counts. The 8-bit bins have a copy for each lane, in that lane's bank, so that no
// picture makes lanes collide. The 16-bit bins do not fit, so a block counts one slice of them.
template <typename Sample>
struct Counts {
    static constexpr bool WIDE = sizeof(Sample) > 1;
    static constexpr uint32_t BINS = WIDE ? 1 << 14 : 1 << 8;
    static constexpr uint32_t COPIES = WIDE ? 1 : WARP_LANES;
    static constexpr uint32_t SLICES = (1 << 8 * sizeof(Sample)) / BINS;

    uint32_t counts[BINS][COPIES];
};

template <typename P>
__global__ void __launch_bounds__(THREADS) histogram_kernel(Batch batch, Parts parts) {
    using C = Counts<typename P::Sample>;
    const task task = batch.my_task();
    auto &counts = block_shared<C>().counts;
    for (uint32_t i = threadIdx.x; i < C::BINS * C::COPIES; i += THREADS)
        counts[i / C::COPIES][i % C::COPIES] = 0;
    block_barrier();

    const uint32_t first_bin = batch.tile_x() % C::SLICES * C::BINS;
    visit_part<P>(task.in, parts, batch.tile_x() / C::SLICES, [&](uint32_t sample) {
        if (sample - first_bin < C::BINS)
            atomicAdd(&counts[sample - first_bin][threadIdx.x % C::COPIES], 1U);
    });
    block_barrier();

    auto *bins = reinterpret_cast<unsigned long long *>(histogram_bins(task.state)) + first_bin;
    for (uint32_t bin = threadIdx.x; bin < C::BINS; bin += THREADS) {
        unsigned long long count = 0;
        for (uint32_t i = 0; i < C::COPIES; i++)
            count += counts[bin][(bin + i) % C::COPIES];
        if (count > 0)
            atomicAdd(&bins[bin], count);
    }
}

struct Conclusion {
    uint64_t warp_totals[WARPS];
    uint32_t low, high;
    split splits[THREADS];
};

// Shares the bins out among the threads of a block.
DEVICE_FN bin_span my_span(void *state, sample_type type, tally &all) {
    const uint32_t bins = bin_count(type);
    bin_span span = {histogram_bins(state),
                     bins * threadIdx.x / THREADS,
                     bins * (threadIdx.x + 1) / THREADS,
                     {0, 0}};
    const tally own = tally_of(span);
    auto &totals = block_shared<Conclusion>().warp_totals;
    span.below.count = block_exclusive_sum(own.count, totals, all.count);
    span.below.sum = block_exclusive_sum(own.sum, totals, all.sum);
    return span;
}

__global__ void __launch_bounds__(THREADS)
    percentile_kernel(Batch batch, layout layout, uint32_t billionths) {
    void *state = batch.my_task().state;
    auto &shared = block_shared<Conclusion>();
    if (threadIdx.x == 0)
        shared.low = shared.high = 0;
    tally all;
    const bin_span span = my_span(state, layout.type, all);
    find_ends(span, all.count, billionths, &shared.low, &shared.high);
    block_barrier();
    if (threadIdx.x == 0)
        *static_cast<ramp *>(state) = normalising_ramp(shared.low, shared.high, layout.white);
}

__global__ void __launch_bounds__(THREADS) otsu_kernel(Batch batch, sample_type type) {
    void *state = batch.my_task().state;
    auto &splits = block_shared<Conclusion>().splits;
    tally all;
    const bin_span span = my_span(state, type, all);
    splits[threadIdx.x] = best_split(span, all);
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        block_barrier();
        if (threadIdx.x < half &&
            is_better_split(&splits[threadIdx.x + half], &splits[threadIdx.x]))
            splits[threadIdx.x] = splits[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        *static_cast<ramp *>(state) = thresholding_ramp(splits[0].level);
}

template <typename Count>
struct RankBins {
    Count bins[ENDS * DIGITS];
};

template <typename P>
__global__ void __launch_bounds__(THREADS) count_digits_kernel(Batch batch, Parts parts) {
    const task task = batch.my_task();
    auto *state = static_cast<ranks *>(task.state);
    auto &bins = block_shared<RankBins<uint32_t>>().bins;
    for (int i = threadIdx.x; i < ENDS * DIGITS; i += THREADS)
        bins[i] = 0;
    block_barrier();
    const rank_prefixes prefixes = state->prefixes;
    visit_part<P>(task.in, parts, batch.tile_x(), [&](float sample) {
        if (const int bin = rank_bin(prefixes, sample); bin >= 0)
            atomicAdd(&bins[bin], 1U);
    });
    block_barrier();
    for (int i = threadIdx.x; i < ENDS * DIGITS; i += THREADS)
        if (bins[i] > 0)
            atomicAdd(reinterpret_cast<unsigned long long *>(&state->bins[i]),
                      static_cast<unsigned long long>(bins[i]));
}

__global__ void __launch_bounds__(THREADS) conclude_round_kernel(Batch batch) {
    const task task = batch.my_task();
    auto *state = static_cast<ranks *>(task.state);
    auto &bins = block_shared<RankBins<uint64_t>>().bins;
    for (int i = threadIdx.x; i < ENDS * DIGITS; i += THREADS) {
        bins[i] = state->bins[i];
        state->bins[i] = 0;
    }
    block_barrier();
    if (threadIdx.x == 0)
        conclude_round(state, bins, *static_cast<const uint32_t *>(task.tables));
}

// Counts, and then has one block for each image run `conclude`.
template <typename... Args>
launch_status launch_histogram(const launch &launch, const char *name,
                               void (*conclude)(Batch, Args...), Args... args) {
    const Partition cut = partition(launch);
    const launch_status status = with_integer_layout<AS_GRAY>(launch.in, [&](auto pixel) {
        using P = decltype(pixel);
        using C = Counts<typename P::Sample>;
        return launch_tiles("histogram", histogram_kernel<P>, launch,
                            {{cut.count * C::SLICES, 1}, dim3(THREADS), sizeof(C)}, cut.parts);
    });
    return status.error ? status
                        : launch_tiles(name, conclude, launch,
                                       {{1, 1}, dim3(THREADS), sizeof(Conclusion)}, args...);
}

} // namespace

launch_status launch_extremes_survey(const launch *launch) {
    const Partition cut = partition(*launch);
    const launch_status status = with_any_layout<AS_GRAY>(launch->in, [&](auto pixel) {
        return launch_tiles("extremes", extremes_kernel<decltype(pixel)>, *launch,
                            {{cut.count, 1}, dim3(THREADS)}, cut.parts);
    });
    if (status.error)
        return status;
    return launch_tiles("conclude_extremes", conclude_extremes_kernel, *launch, {{1, 1}, dim3(1)},
                        launch->in);
}

launch_status launch_percentile_survey(const launch *launch) {
    return launch_histogram(*launch, "percentile", percentile_kernel, launch->in,
                            *static_cast<const uint32_t *>(launch->params));
}

launch_status launch_otsu_survey(const launch *launch) {
    return launch_histogram(*launch, "otsu", otsu_kernel, launch->in.type);
}

launch_status launch_ranks_survey(const launch *launch) {
    const Partition cut = partition(*launch);
    launch_status status = {};
    for (int round = 0; round < RANK_ROUNDS && !status.error; round++) {
        status = with_channels<float, AS_GRAY>(launch->in.channels, [&](auto pixel) {
            return launch_tiles("count_digits", count_digits_kernel<decltype(pixel)>, *launch,
                                {{cut.count, 1}, dim3(THREADS), sizeof(RankBins<uint32_t>)},
                                cut.parts);
        });
        if (!status.error)
            status = launch_tiles("conclude_round", conclude_round_kernel, *launch,
                                  {{1, 1}, dim3(THREADS), sizeof(RankBins<uint64_t>)});
    }
    return status;
}
