// A thread's place in its grid, and the built-ins at which it waits for other threads.
#pragma once

#include <cstddef>

#include "vector_types.h"

// The device runs one thread at a time, and these describe it.
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace emulator {

constexpr int LANES = 32;
constexpr size_t MAX_LANE_BYTES = 32;

// Threads that meet at different kinds of collective have diverged.
enum class Collective { SYNC, OR, SHUFFLE, UP, DOWN, XOR, BALLOT, MULTIPLY };

// Waits for all living threads of the block, and returns how many of them passed true.
int meet_block(Collective kind, bool condition);

// Waits for all lanes of the warp. What they wrote to warp_mailbox() before is then theirs to
// read, until their next meeting.
void meet_warp(Collective kind, unsigned mask);
void *warp_mailbox();
int lane();

void *shared_memory();

// Gives every lane the values of all lanes.
template <typename T>
const T *gather(Collective kind, unsigned mask, const T &value) {
    static_assert(sizeof(T) <= MAX_LANE_BYTES);
    T *values = static_cast<T *>(warp_mailbox());
    values[lane()] = value;
    meet_warp(kind, mask);
    return values;
}

template <typename T>
T shuffle(Collective kind, unsigned mask, T value, int source) {
    static_assert(sizeof(T) <= 8, "a shuffle moves at most 64 bits");
    return gather(kind, mask, value)[source >= 0 && source < LANES ? source : lane()];
}

} // namespace emulator

inline void __syncthreads() {
    emulator::meet_block(emulator::Collective::SYNC, false);
}

inline int __syncthreads_or(int condition) {
    return emulator::meet_block(emulator::Collective::OR, condition != 0) > 0;
}

inline void __syncwarp(unsigned mask = ~0U) {
    emulator::meet_warp(emulator::Collective::SYNC, mask);
}

template <typename T>
T __shfl_sync(unsigned mask, T value, int lane) {
    return emulator::shuffle(emulator::Collective::SHUFFLE, mask, value,
                             lane & (emulator::LANES - 1));
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
    return emulator::shuffle(emulator::Collective::UP, mask, value,
                             emulator::lane() - static_cast<int>(distance % emulator::LANES));
}

template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance) {
    return emulator::shuffle(emulator::Collective::DOWN, mask, value,
                             emulator::lane() + static_cast<int>(distance % emulator::LANES));
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int bits) {
    return emulator::shuffle(emulator::Collective::XOR, mask, value, emulator::lane() ^ bits);
}

inline unsigned __ballot_sync(unsigned mask, int condition) {
    const bool *votes = emulator::gather(emulator::Collective::BALLOT, mask, condition != 0);
    unsigned lanes = 0;
    for (int i = 0; i < emulator::LANES; i++)
        lanes |= static_cast<unsigned>(votes[i]) << i;
    return lanes;
}
