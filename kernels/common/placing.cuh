// Prefix sums that give an encoder's pieces their places, within an image and within the batch.
#pragma once

#include "kernels/common/stages.cuh"

constexpr int PLACING_THREADS = 256;

// The shared memory of a kernel that calls place_in_order().
struct PlacingMemory {
    uint64_t warp_totals[PLACING_THREADS / WARP_LANES];
};

// Calls place(i, offset) for each of `count` items that lie end to end, and returns their size.
template <typename SizeOf, typename Place>
DEVICE_FN uint64_t place_in_order(int64_t count, SizeOf size_of, Place place) {
    uint64_t end = 0;
    for (int64_t first = 0; first < count; first += PLACING_THREADS) {
        const int64_t i = first + threadIdx.x;
        uint64_t total;
        const uint64_t before = block_exclusive_sum<uint64_t>(
            i < count ? size_of(i) : 0, block_shared<PlacingMemory>().warp_totals, total);
        if (i < count)
            place(i, end + before);
        end += total;
    }
    return end;
}

// Of an image's bytes in the batch's output. An encoder's scratch memory starts with this.
struct OutputPlace {
    uint64_t size, offset;
};

// Turns the images' sizes into their offsets, and into the batch's output_ends.
launch_status launch_place_images(const encode_batch &batch);
