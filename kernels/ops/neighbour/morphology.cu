#include "kernels/ops/neighbour/morphology_keys.cuh"

namespace {

constexpr int MAX_THREADS = 512;

// A segment is as many results as the window is long. Its threads each make a chunk of them.
struct Chunk {
    int index, count;
    int thread, stride; // in the block: this chunk's thread, and the step to the next chunk's
};

struct Totals {
    uint32_t after[MAX_THREADS], before[MAX_THREADS];
};

// The least of the later chunks' `after` and the earlier chunks' `before`.
template <typename Sample>
DEVICE_FN uint32_t least_of_others(uint32_t after, uint32_t before, const Chunk &chunk) {
    auto &totals = block_shared<Totals>();
    const auto exchange = [&](int distance, uint32_t own_after, uint32_t own_before) {
        totals.after[chunk.thread] = after;
        totals.before[chunk.thread] = before;
        block_barrier();
        after = own_after, before = own_before;
        if (chunk.index + distance < chunk.count)
            after =
                Keys<Sample>::least(after, totals.after[chunk.thread + distance * chunk.stride]);
        if (chunk.index >= distance)
            before =
                Keys<Sample>::least(before, totals.before[chunk.thread - distance * chunk.stride]);
        block_barrier();
    };
    exchange(1, NO_KEYS, NO_KEYS);
    for (int distance = 1; distance < chunk.count - 1; distance *= 2)
        exchange(distance, after, before);
    return Keys<Sample>::least(after, before);
}

// What a chunk's windows start and end with. Past the segment's end, its last window repeats.
template <typename Sample, int Length>
struct Windows {
    uint32_t starts[Length], ends[Length];

    // `at` counts from the start of the segment's first window.
    template <typename At>
    DEVICE_FN void load(const Chunk &chunk, int side, At at) {
#pragma unroll
        for (int i = 0; i < Length; i++) {
            const int start = min(chunk.index * Length + i, side - 1);
            starts[i] = at(start);
            ends[i] = at(start + side - 1);
        }
    }

    // Leaves the results in `starts`. The whole block calls this.
    DEVICE_FN void slide(const Chunk &chunk) {
        using K = Keys<Sample>;
#pragma unroll
        for (int i = 1; i < Length; i++) {
            starts[Length - 1 - i] = K::least(starts[Length - 1 - i], starts[Length - i]);
            ends[i] = K::least(ends[i], ends[i - 1]);
        }
        const uint32_t others =
            chunk.count > 1 ? least_of_others<Sample>(starts[0], ends[Length - 1], chunk) : NO_KEYS;
#pragma unroll
        for (int i = 0; i < Length; i++)
            starts[i] = K::least(starts[i], ends[i], others);
    }
};

// A block makes one segment of some columns of words.
template <typename Sample, int Length>
__global__ void __launch_bounds__(MAX_THREADS)
    down_kernel(Batch batch, Keys<Sample> keys, int side, int channels) {
    using Word = Packet<Sample, Keys<Sample>::PER_WORD>;
    const task task = batch.my_task();
    const int64_t length = task.out.width * channels;
    const int64_t first = (batch.tile_x() * blockDim.x + threadIdx.x) * Word::PER_WORD;
    const int64_t top = task.out.rows.first + batch.tile_y() * side, above = top - side / 2;
    if (top >= task.out.rows.end)
        return;
    const Chunk chunk = {int(threadIdx.y), int(blockDim.y),
                         int(threadIdx.y * blockDim.x + threadIdx.x), int(blockDim.x)};
    // The nearest row that is there is in the same windows as one that is not.
    const int highest = static_cast<int>(max64(task.in.rows.first - above, 0));
    const int lowest = static_cast<int>(min64(task.in.rows.end - 1 - above, 2 * side));
    const uint8_t *from = view_row(&task.in, above + highest) + first * sizeof(Sample);
    const auto row = [&](int i) { return from + max(min(i, lowest) - highest, 0) * task.in.pitch; };
    Windows<Sample, Length> windows;
    if (first + Word::PER_WORD <= length && Word::is_aligned(from) && task.in.pitch % 4 == 0)
        windows.load(chunk, side,
                     [&](int i) { return keys.of(*reinterpret_cast<const uint32_t *>(row(i))); });
    else
        windows.load(chunk, side, [&](int i) {
            Word word = {};
            word.load_unaligned(row(i), static_cast<int>(clamp64(length - first, 0, 4)));
            return keys.of(word.words[0]);
        });
    windows.slide(chunk);
    const int count = static_cast<int>(min64(side, task.out.rows.end - top)) - chunk.index * Length;
#pragma unroll
    for (int i = 0; i < Length; i++)
        if (i < count)
            keys.store(Word{{windows.starts[i]}},
                       view_row(&task.out, top + chunk.index * Length + i), first, length);
}

// Across, a word holds a sample from each of several rows, and so works as a word of a column does.
// Groups of four samples go in and out of that form together.
constexpr int GROUP = 4;

struct Strip {
    Totals totals;
    // As much of this is there as the launch needs.
    alignas(16) uint32_t words[17 * MAX_THREADS + MAX_MORPHOLOGY_SIDE * MAX_CHANNELS + 2 * GROUP];
};

template <typename Sample>
DEVICE_FN void load_strip(const task &task, const Keys<Sample> &keys, int64_t top, int64_t first,
                          int count, int64_t length) {
    constexpr int ROWS = Keys<Sample>::PER_WORD;
    for (int at = threadIdx.x * GROUP; at < count; at += blockDim.x * GROUP) {
        Packet<Sample, GROUP> rows[ROWS];
#pragma unroll
        for (int y = 0; y < ROWS; y++)
            keys.load(rows[y], view_row(&task.in, min64(top + y, task.out.rows.end - 1)),
                      first + at, length);
        Packet<Sample, GROUP * ROWS> columns;
#pragma unroll
        for (int i = 0; i < GROUP * ROWS; i++)
            columns.set(i, rows[i % ROWS].get(i / ROWS));
        columns.store_aligned(block_shared<Strip>().words + at);
    }
}

template <typename Sample>
DEVICE_FN void store_strip(const task &task, const Keys<Sample> &keys, int64_t top, int64_t first,
                           int count, int64_t length) {
    constexpr int ROWS = Keys<Sample>::PER_WORD;
    for (int at = threadIdx.x * GROUP; at < count; at += blockDim.x * GROUP) {
        Packet<Sample, GROUP * ROWS> columns;
        columns.load_aligned(block_shared<Strip>().words + at);
#pragma unroll
        for (int y = 0; y < ROWS; y++) {
            Packet<Sample, GROUP> row = {};
#pragma unroll
            for (int i = 0; i < GROUP; i++)
                row.set(i, columns.get(i * ROWS + y));
            if (top + y < task.out.rows.end)
                keys.store(row, view_row(&task.out, top + y), first + at, length);
        }
    }
}

struct Across {
    int side, channels, chunks;
    int results; // samples of a row that a block stores: its segments, down to whole groups
    int margin;  // samples on either side that those need, up to whole groups
    int loaded;
};

template <typename Sample, int Length>
__global__ void __launch_bounds__(MAX_THREADS)
    across_kernel(Batch batch, Keys<Sample> keys, Across cut) {
    const task task = batch.my_task();
    const int64_t length = task.out.width * cut.channels, first = batch.tile_x() * cut.results;
    const int64_t top = task.out.rows.first + batch.tile_y() * Keys<Sample>::PER_WORD;
    if (first >= length || top >= task.out.rows.end)
        return;
    load_strip(task, keys, top, first - cut.margin, cut.loaded, length);
    block_barrier();

    const int thread = static_cast<int>(threadIdx.x), place = thread / cut.channels;
    const Chunk chunk = {place % cut.chunks, cut.chunks, thread, cut.channels};
    uint32_t *segment = block_shared<Strip>().words + place / cut.chunks * cut.side * cut.channels +
                        thread % cut.channels;
    const uint32_t *from = segment + cut.margin - cut.side / 2 * cut.channels;
    Windows<Sample, Length> windows;
    windows.load(chunk, cut.side, [&](int i) { return from[i * cut.channels]; });
    windows.slide(chunk);
    block_barrier();
#pragma unroll
    for (int i = 0; i < Length; i++)
        if (const int x = chunk.index * Length + i; x < cut.side)
            segment[x * cut.channels] = windows.starts[i];
    block_barrier();
    store_strip(task, keys, top, first, static_cast<int>(min64(cut.results, length - first)),
                length);
}

// Calls `use` with the keys, and the length of a chunk, which is odd to spread over the banks.
template <typename Use>
launch_status with_chunks(const launch &launch, Use use) {
    constexpr int SHORT = 7, LONG = 17;
    const auto &params = *static_cast<const morphology_params *>(launch.params);
    const bool is_short =
        params.side < 2 * LONG && round_up(params.side, SHORT) < round_up(params.side, LONG);
    const auto with_keys = [&](auto keys) {
        return is_short ? use(keys, std::integral_constant<int, SHORT>(), params.side)
                        : use(keys, std::integral_constant<int, LONG>(), params.side);
    };
    return launch.in.type == SAMPLE_U8    ? with_keys(Keys<uint8_t>(params))
           : launch.in.type == SAMPLE_U16 ? with_keys(Keys<uint16_t>(params))
                                          : with_keys(Keys<float>(params));
}

template <typename Sample, int Length>
launch_status launch_down(const launch &launch, Keys<Sample> keys,
                          std::integral_constant<int, Length>, int side) {
    const Extent area = batch_extent(launch);
    const int64_t words = ceil_div(area.x * launch.in.channels, keys.PER_WORD);
    const auto chunks = static_cast<unsigned>(ceil_div(side, Length));
    unsigned columns = block_for_width(words, RUN_THREADS / 2).x;
    while (columns > 1 && columns * chunks > MAX_THREADS)
        columns /= 2;
    const Tiling tiling = {
        tiles_over({words, area.y}, {columns, side}), {columns, chunks}, sizeof(Totals)};
    return launch_tiles("morphology_down", down_kernel<Sample, Length>, launch, tiling, keys, side,
                        launch.in.channels);
}

template <typename Sample, int Length>
launch_status launch_across(const launch &launch, Keys<Sample> keys,
                            std::integral_constant<int, Length>, int side) {
    const Extent area = batch_extent(launch);
    const int channels = launch.in.channels, chunks = static_cast<int>(ceil_div(side, Length));
    // Blocks of equal width, each a group wider than its share, since part of one is lost.
    const int64_t most = MAX_THREADS / (chunks * channels);
    const int64_t blocks = ceil_div(area.x, most * side - GROUP);
    const auto segments = static_cast<int>(ceil_div(ceil_div(area.x, blocks) + GROUP, side));
    const int made = segments * side * channels;
    const auto margin = static_cast<int>(round_up(side / 2 * channels, GROUP));
    const Across cut = {side,   channels,
                        chunks, made / GROUP * GROUP,
                        margin, static_cast<int>(round_up(made + 2 * margin, GROUP))};
    const Tiling tiling = {tiles_over({area.x * channels, area.y}, {cut.results, keys.PER_WORD}),
                           static_cast<unsigned>(segments * chunks * channels),
                           sizeof(Totals) + cut.loaded * sizeof(uint32_t)};
    return launch_tiles("morphology_across", across_kernel<Sample, Length>, launch, tiling, keys,
                        cut);
}

} // namespace

launch_status launch_morphology_down(const launch *launch) {
    return with_chunks(*launch,
                       [&](auto... chunking) { return launch_down(*launch, chunking...); });
}

launch_status launch_morphology_across(const launch *launch) {
    return with_chunks(*launch,
                       [&](auto... chunking) { return launch_across(*launch, chunking...); });
}
