// Upsamples chroma with libjpeg's triangle filters, and converts YCbCr to RGB.
#include "kernels/common/packet.cuh"
#include "kernels/jpeg/decode_file.cuh"

namespace jpeg_decoder {
namespace {

constexpr uint32_t THREADS = 128, RUNS_PER_THREAD = 4, TILE_RUNS = THREADS * RUNS_PER_THREAD;
constexpr int RUN = 16; // pixels

// Chroma travels in pairs: Cb in a word's low half, and Cr in its high half.
constexpr uint32_t BOTH = 0x10001;

struct alignas(8) Run {
    uint32_t x, y;
};

template <int Channels>
using Pixels = Packet<uint8_t, Channels * RUN>;

struct Shared {
    alignas(16) Pixels<3> pixels[THREADS];
    Run runs[THREADS];
};

// Planes are whole blocks wide, so the second half of a run may be missing.
template <int Count>
DEVICE_FN Packet<uint8_t, Count> load_samples(const File &file, uint32_t component, Run run) {
    const uint8_t *row = file.plane_row(component, run.y);
    Packet<uint8_t, Count> samples;
#pragma unroll
    for (int i = 0; i < Count; i += JPEG_BLOCK_SIDE) {
        Packet<uint8_t, JPEG_BLOCK_SIDE> part = {};
        if (i == 0 || run.x + i < file.blocks_across(component) * JPEG_BLOCK_SIDE)
            part.load_aligned(row + run.x + i);
        samples.words[i / 4] = part.words[0];
        samples.words[i / 4 + 1] = part.words[1];
    }
    return samples;
}

template <int Count>
struct ChromaRow {
    Packet<uint8_t, Count> cb, cr;

    DEVICE_FN ChromaRow(const File &file, Run run)
        : cb(load_samples<Count>(file, 1, run)), cr(load_samples<Count>(file, 2, run)) {
    }

    DEVICE_FN uint32_t pair(int i) const {
        return __byte_perm(cb.words[i / 4], cr.words[i / 4], 0x400 + 0x101 * (i % 4)) & 0xff * BOTH;
    }
};

DEVICE_FN uint32_t load_pair(const File &file, uint32_t x, uint32_t y) {
    return file.plane_row(1, y)[x] | file.plane_row(2, y)[x] << 16;
}

// The chroma row on the other side of row y from its nearest one.
DEVICE_FN uint32_t farther_row(const File &file, uint32_t y) {
    const uint32_t last = static_cast<uint32_t>(file.pixels.height - 1) / 2;
    return y % 2 ? min(y / 2 + 1, last) : max(y / 2, 1U) - 1;
}

// The results are left with stray bits above each sample's eight.
template <bool Tall>
DEVICE_FN void upsample_narrow(const File &file, Run run, uint32_t (&pairs)[RUN]) {
    const ChromaRow<RUN> near(file, {run.x, run.y >> Tall});
    const ChromaRow<RUN> far =
        Tall ? ChromaRow<RUN>(file, {run.x, farther_row(file, run.y)}) : near;
#pragma unroll
    for (int i = 0; i < RUN; i++)
        pairs[i] =
            Tall ? (3 * near.pair(i) + far.pair(i) + (1 + run.y % 2) * BOTH) >> 2 : near.pair(i);
}

template <bool Tall>
DEVICE_FN void upsample_wide(const File &file, Run run, uint32_t (&pairs)[RUN]) {
    constexpr uint32_t COUNT = RUN / 2, SHIFT = Tall ? 4 : 2;
    constexpr uint32_t LEFT_BIAS = (Tall ? 8 : 1) * BOTH, RIGHT_BIAS = (Tall ? 7 : 2) * BOTH;
    const uint32_t x = run.x / 2, last_x = static_cast<uint32_t>(file.pixels.width - 1) / 2;
    // libjpeg only repeats the samples of a plane that is one or two wide.
    const bool filters = last_x >= 2;
    const uint32_t last = filters ? last_x - x : 0;
    const uint32_t near_y = run.y >> Tall,
                   far_y = Tall && filters ? farther_row(file, run.y) : near_y;
    const ChromaRow<COUNT> near(file, {x, near_y}), far(file, {x, far_y});
    const auto blend = [](uint32_t nearer, uint32_t farther) {
        return Tall ? 3 * nearer + farther : nearer;
    };
    const auto column = [&](uint32_t i) {
        return blend(load_pair(file, i, near_y), load_pair(file, i, far_y));
    };
    uint32_t columns[COUNT + 2];
    columns[0] = column(max(x, 1U) - 1);
    columns[COUNT + 1] = column(min(x + COUNT, last_x));
#pragma unroll
    for (uint32_t i = 0; i < COUNT; i++)
        columns[i + 1] = blend(near.pair(i), far.pair(i));
#pragma unroll
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t own = columns[i + 1];
        pairs[2 * i] = (3 * own + (i != 1 || filters ? columns[i] : own) + LEFT_BIAS) >> SHIFT;
        pairs[2 * i + 1] = (3 * own + (i < last ? columns[i + 2] : own) + RIGHT_BIAS) >> SHIFT;
    }
}

// Luma plus weighted chroma. The weights have 16 bits of fraction.
template <int CbWeight, int CrWeight>
DEVICE_FN uint8_t primary(int luma, int cb, int cr) {
    constexpr int BIAS = (1 << 15) - JPEG_SAMPLE_CENTRE * (CbWeight + CrWeight);
    return max(min(luma + ((CbWeight * cb + CrWeight * cr + BIAS) >> 16), UINT8_MAX), 0);
}

template <bool Wide, bool Tall>
DEVICE_FN Pixels<3> convert_run(const File &file, Run run) {
    const Packet<uint8_t, RUN> luma = load_samples<RUN>(file, 0, run);
    uint32_t pairs[RUN];
    if constexpr (Wide)
        upsample_wide<Tall>(file, run, pairs);
    else
        upsample_narrow<Tall>(file, run, pairs);
    Pixels<3> rgb;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const int y = luma.get(i), cb = pairs[i] & 0xff, cr = pairs[i] >> 16 & 0xff;
        rgb.set(3 * i, primary<0, 91881>(y, cb, cr));
        rgb.set(3 * i + 1, primary<-22554, -46802>(y, cb, cr));
        rgb.set(3 * i + 2, primary<116130, 0>(y, cb, cr));
    }
    return rgb;
}

DEVICE_FN Pixels<1> copy_run(const File &file, Run run) {
    return load_samples<RUN>(file, 0, run);
}

// The lanes trade thirds of their runs, so that each store of the warp fills whole sectors.
template <int Channels>
DEVICE_FN void store_runs(const view &image, Run run, const Pixels<Channels> &pixels) {
    Shared &shared = block_shared<Shared>();
    pixels.store_aligned(&shared.pixels[threadIdx.x]);
    shared.runs[threadIdx.x] = run;
    warp_barrier();
#pragma unroll
    for (uint32_t i = 0; i < Channels; i++) {
        const uint32_t number = i * WARP_LANES + lane_index(), part = number % Channels;
        const uint32_t owner = threadIdx.x - lane_index() + number / Channels;
        const Run place = shared.runs[owner];
        Pixels<1> piece;
        piece.load_aligned(shared.pixels[owner].words + part * piece.WORDS);
        if (place.y < image.height)
            piece.store(view_row(&image, place.y), Channels * place.x + part * RUN,
                        Channels * image.width);
    }
    warp_barrier();
}

__host__ DEVICE_FN uint32_t runs_across(const jpeg_frame &frame) {
    return (frame.mcus_across * frame.luma.across * JPEG_BLOCK_SIDE + RUN - 1) / RUN;
}

// A declined image becomes black, since the rest of a batch's work reads it too.
template <int Channels, Pixels<Channels> Convert(const File &, Run)>
DEVICE_FN void convert_tile(const File &file) {
    const uint32_t across = runs_across(file.frame);
    const bool accepted = *file.accepted;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < TILE_RUNS; i += THREADS) {
        const uint32_t number = blockIdx.x * TILE_RUNS + i;
        const Run run = {number % across * RUN, number / across};
        Pixels<Channels> pixels = {};
        if (accepted && run.y < file.pixels.height)
            pixels = Convert(file, run);
        store_runs<Channels>(file.pixels, run, pixels);
    }
}

DEVICE_FN void convert_colour(const File &file) {
    const jpeg_frame &frame = file.frame;
    const bool wide = frame.luma.across > frame.chroma.across;
    const bool tall = frame.luma.down > frame.chroma.down;
    if (frame.components == 1)
        convert_tile<1, copy_run>(file);
    else if (wide && tall)
        convert_tile<3, convert_run<true, true>>(file);
    else if (wide)
        convert_tile<3, convert_run<true, false>>(file);
    else if (tall)
        convert_tile<3, convert_run<false, true>>(file);
    else
        convert_tile<3, convert_run<false, false>>(file);
}

__host__ DEVICE_FN uint32_t count_tiles(const jpeg_frame &frame) {
    const uint32_t rows = frame.mcus_down * frame.luma.down * JPEG_BLOCK_SIDE;
    return (runs_across(frame) * rows + TILE_RUNS - 1) / TILE_RUNS;
}

} // namespace

void queue_colour(const decode_batch &batch, launch_status &status) {
    queue_stage<convert_colour, count_tiles, THREADS>("jpeg_convert_colour", sizeof(Shared), batch,
                                                      status);
}

} // namespace jpeg_decoder
