// The skeleton for filters that look at the pixels around each one.
//
// A block loads a tile and its border into shared memory, each thread walks down one column of it,
// and the block stores the results. Columns are samples, not pixels, and the layout is known only
// at run time, so one kernel serves all eight integer layouts, and another those of floats.
#pragma once

#include "kernels/common/border.h"
#include "kernels/common/launch.cuh"
#include "kernels/common/packet.cuh"

constexpr int TILE_COLUMNS = 128; // and threads
constexpr int TILE_LINES = 32;

// What a kernel is told about its input.
struct Surroundings {
    layout pixels;
    int radius_x;
    enum border border;
};

// The kinds of cell. A cell holds a sample from each of LAYERS rows, which lie TILE_LINES apart.
struct FloatCell {
    using Value = float;
    static constexpr int LAYERS = 1;

    template <typename Samples>
    static DEVICE_FN Value of(const Samples (&layers)[LAYERS], int i) {
        return layers[0].get(i);
    }
};

// Two halves of 16 bits. An 8-bit sample fills both bytes of its half, which keeps the order.
struct PairCell {
    using Value = uint32_t;
    static constexpr int LAYERS = 2;

    template <typename Samples>
    static DEVICE_FN Value of(const Samples (&layers)[LAYERS], int i) {
        const int word = i / Samples::PER_WORD, place = i % Samples::PER_WORD;
        return __byte_perm(layers[0].words[word], layers[1].words[word],
                           Samples::BITS == 8 ? 0x4400 + 0x1111 * place : 0x5410 + 0x2222 * place);
    }
};

// The cells of float images, whose samples come and go as their bits.
struct WordCell {
    static constexpr int LAYERS = 1;
};

struct FloatWordCell : WordCell {
    using Value = float;

    template <typename Samples>
    static DEVICE_FN Value of(const Samples (&layers)[LAYERS], int i) {
        return __uint_as_float(layers[0].words[i]);
    }
};

template <typename Cell, int MaxRadiusX, int RadiusY>
class Neighbourhood {
  public:
    using Value = typename Cell::Value;
    static constexpr bool OF_FLOATS = std::is_base_of_v<WordCell, Cell>;

    template <typename... Params, typename... Args>
    static launch_status launch_over(const char *name, void (*kernel)(Batch, Params...),
                                     const launch &launch, const Args &...args) {
        const Extent area = batch_extent(launch);
        const Extent tiles =
            tiles_over({area.x * launch.in.channels, area.y}, {TILE_COLUMNS, ROWS});
        const size_t results = size_t(ROWS) * TILE_COLUMNS * sample_bytes(launch.in.type);
        return launch_tiles(name, kernel, launch, {tiles, TILE_COLUMNS, sizeof(Shared) + results},
                            args...);
    }

    DEVICE_FN Neighbourhood(const Batch &batch, const Surroundings &surroundings)
        : job(batch.my_task()), around(surroundings), left(batch.tile_x() * TILE_COLUMNS),
          top(job.out.rows.first + batch.tile_y() * ROWS),
          columns(int(clamp64(job.out.width * around.pixels.channels - left, 0, TILE_COLUMNS))),
          rows(int(clamp64(job.out.rows.end - top, 0, ROWS))) {
    }

    // The whole block calls this. `walk` reads the thread's column, and puts its results.
    template <typename Walk>
    DEVICE_FN void filter(Walk walk) const {
        if (columns == 0 || rows == 0)
            return;
        find_rows();
        block_barrier();
        with_sample([&](auto sample) { load<decltype(sample)>(); });
        block_barrier();
        if (around.border == BORDER_SKIP)
            clear_lines_outside();
        if (column() < columns)
            walk();
        block_barrier();
        with_sample([&](auto sample) { store<decltype(sample)>(); });
    }

    // The cell `dx` pixels to the right of the thread's column. Line RadiusY is the tile's row 0.
    DEVICE_FN Value at(int line, int dx) const {
        return shared().cells[line][MARGIN + column() + dx * around.pixels.channels];
    }

    // Takes the results of Count rows, each cut to the width of a sample.
    template <int Count>
    DEVICE_FN void put(int first_row, const uint32_t (&samples)[Count]) const {
        with_sample([&](auto sample) { put_as<decltype(sample)>(first_row, samples); });
    }

    // As put, but a column of alpha gets its input back.
    template <int Count>
    DEVICE_FN void put_colour(int first_row, uint32_t (&samples)[Count]) const {
        const int last = around.pixels.channels - 1; // a mask, for the layouts with alpha
        if (has_alpha(around.pixels.channels) && (column() & last) == last) {
#pragma unroll
            for (int i = 0; i < Count; i++)
                samples[i] = OF_FLOATS ? __float_as_uint(at(first_row + i + RadiusY, 0))
                                       : static_cast<uint32_t>(at(first_row + i + RadiusY, 0));
        }
        put(first_row, samples);
    }

    // The pixel that the thread's column belongs to.
    DEVICE_FN int64_t x() const {
        return (left + column()) / around.pixels.channels;
    }

    const task job;
    const Surroundings around;
    const int64_t left, top; // the tile's first sample and row in the image
    const int columns, rows; // how much of the tile is to be written

  private:
    static constexpr int ROWS = Cell::LAYERS * TILE_LINES;
    static constexpr int LINES = TILE_LINES + 2 * RadiusY;
    static constexpr int MARGIN = MaxRadiusX * MAX_CHANNELS;
    static constexpr int WARPS = TILE_COLUMNS / WARP_LANES;
    static constexpr int LOAD_SAMPLES = TILE_COLUMNS / WARP_LANES;
    static_assert(ROWS + 2 * RadiusY <= TILE_COLUMNS, "there is a thread for each input row");

    struct alignas(sizeof(Value) * LOAD_SAMPLES) Cells {
        Value values[LOAD_SAMPLES];
    };

    // The results follow this, in as many bytes as their samples take.
    struct Shared {
        alignas(Cells) Value cells[LINES][MARGIN + TILE_COLUMNS + MARGIN];
        const uint8_t *input_rows[ROWS + 2 * RadiusY];
    };

    static DEVICE_FN Shared &shared() {
        return block_shared<Shared>();
    }

    template <typename Sample>
    static DEVICE_FN Sample *result_row(int row) {
        return reinterpret_cast<Sample *>(&shared() + 1) + row * TILE_COLUMNS;
    }

    static DEVICE_FN const uint8_t *input_row(int line, int layer) {
        return in_global_memory(shared().input_rows[line + layer * TILE_LINES]);
    }

    static DEVICE_FN int column() {
        return static_cast<int>(threadIdx.x % TILE_COLUMNS);
    }

    template <typename Use>
    DEVICE_FN void with_sample(Use use) const {
        if constexpr (OF_FLOATS) {
            use(uint32_t{0});
        } else {
            if (around.pixels.type == SAMPLE_U8)
                return use(uint8_t{0});
            use(uint16_t{0});
        }
    }

    // How many packets at the start of each row of the tile can be moved whole.
    template <typename Samples>
    DEVICE_FN int whole_packets(const view &image) const {
        const bool aligned =
            Samples::is_aligned(image.data) && image.pitch % Samples::PIECE_BYTES == 0;
        return aligned ? columns / (Samples::WORDS * Samples::PER_WORD) : 0;
    }

    // Any row of the band stands in for those that are not needed, so that loads need no test.
    DEVICE_FN void find_rows() const {
        if (column() >= ROWS + 2 * RadiusY)
            return;
        const int wanted = min(column() - RadiusY, rows - 1 + RadiusY);
        const int64_t y = border_index(top + wanted, job.in.height, around.border);
        shared().input_rows[column()] = view_row(&job.in, y < 0 ? top : y);
    }

    DEVICE_FN void clear_lines_outside() const {
        if (top >= RadiusY && top + rows + RadiusY <= job.in.height)
            return;
#pragma unroll 1
        for (int line = 0; line < LINES; line++)
            if (const int64_t y = top + line - RadiusY; y < 0 || y >= job.in.height)
                for (int i = column(); i < MARGIN + TILE_COLUMNS + MARGIN; i += TILE_COLUMNS)
                    shared().cells[line][i] = 0;
        block_barrier();
    }

    template <typename Sample>
    DEVICE_FN void load() const {
        using Samples = Packet<Sample, LOAD_SAMPLES>;
        const int packets = whole_packets<Samples>(job.in);
        if (lane_index() < packets)
            load_packets<Samples>((left + lane_index() * LOAD_SAMPLES) * sizeof(Sample));
        load_columns<Sample>(packets * LOAD_SAMPLES);
    }

    // A warp takes a line. All loads are under way before the first is waited for.
    template <typename Samples>
    DEVICE_FN void load_packets(int64_t offset) const {
        constexpr int TURNS = (LINES + WARPS - 1) / WARPS;
        const auto line_of = [](int turn) {
            return min(turn * WARPS, LINES - WARPS) + column() / WARP_LANES;
        };
        const auto is_new = [&](int turn) { return line_of(turn) >= turn * WARPS; };
        Samples packets[TURNS][Cell::LAYERS];
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++)
#pragma unroll
            for (int layer = 0; layer < Cell::LAYERS; layer++)
                packets[turn][layer].load_aligned(input_row(line_of(turn), layer) + offset);
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            Cells cells;
#pragma unroll
            for (int i = 0; i < LOAD_SAMPLES; i++)
                cells.values[i] = Cell::of(packets[turn], i);
            if (is_new(turn))
                reinterpret_cast<Cells *>(&shared().cells[line_of(turn)][MARGIN])[lane_index()] =
                    cells;
        }
    }

    // The sample of a row that stands at a column of the tile, or a negative number for a zero.
    DEVICE_FN int64_t source_of(int tile_column) const {
        const int channels = around.pixels.channels;
        const int64_t sample = left + tile_column;
        if (sample >= 0 && sample < job.in.width * channels)
            return sample;
        // Counting from just outside the nearer edge keeps the division small and positive.
        const int64_t origin = sample < 0 ? -MaxRadiusX : job.in.width;
        const unsigned beyond = static_cast<unsigned>(sample - origin * channels);
        return border_index(origin + beyond / channels, job.in.width, around.border) * channels +
               beyond % channels;
    }

    // Loads the margins, and all that follows the first `loaded` columns, a sample at a time. When
    // those columns are few, several threads share the lines of each.
    template <typename Sample>
    DEVICE_FN void load_columns(int loaded) const {
        const int margin = around.radius_x * around.pixels.channels;
        const int count = 2 * margin + columns - loaded;
        const int bits = 32 - __clz((min(count, TILE_COLUMNS) - 1) & (TILE_COLUMNS - 1));
#pragma unroll 1
        for (int i = column() & ((1 << bits) - 1); i < count; i += TILE_COLUMNS) {
            const int tile_column = i - margin + (i < margin ? 0 : loaded);
            const int64_t source = source_of(tile_column);
#pragma unroll 1
            for (int line = column() >> bits; line < LINES; line += TILE_COLUMNS >> bits)
                shared().cells[line][MARGIN + tile_column] =
                    source < 0 ? 0 : load_cell<Sample>(line, source);
        }
    }

    template <typename Sample>
    static DEVICE_FN Value load_cell(int line, int64_t source) {
        Packet<Sample, Packet<Sample, LOAD_SAMPLES>::PER_WORD> layers[Cell::LAYERS];
#pragma unroll
        for (int layer = 0; layer < Cell::LAYERS; layer++) {
            const uint8_t *row = input_row(line, layer);
            layers[layer].set(0, reinterpret_cast<const Sample *>(row)[source]);
        }
        return Cell::of(layers, 0);
    }

    template <typename Sample, int Count>
    static DEVICE_FN void put_as(int first_row, const uint32_t (&samples)[Count]) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            result_row<Sample>(first_row + i)[column()] = static_cast<Sample>(samples[i]);
    }

    template <typename Sample>
    DEVICE_FN void store() const {
        constexpr int SAMPLES = sizeof(uint4) / sizeof(Sample), PER_ROW = TILE_COLUMNS / SAMPLES;
        using Samples = Packet<Sample, SAMPLES>;
        const auto out_row = [&](int row) {
            return reinterpret_cast<Sample *>(view_row(&job.out, top + row)) + left;
        };
        const int loose = whole_packets<Samples>(job.out) * SAMPLES;
        if (const int first = column() % PER_ROW * SAMPLES; first < loose) {
#pragma unroll 1
            for (int row = column() / PER_ROW; row < rows; row += TILE_COLUMNS / PER_ROW) {
                Samples packet;
                packet.load_aligned(result_row<Sample>(row) + first);
                packet.store_aligned(out_row(row) + first);
            }
        }
        if (column() >= loose && column() < columns) {
#pragma unroll 1
            for (int row = 0; row < rows; row++)
                out_row(row)[column()] = result_row<Sample>(row)[column()];
        }
    }
};
