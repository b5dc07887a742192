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
enum class Collective { SYNC, OR, AND, COUNT, SHUFFLE, UP, DOWN, XOR, BALLOT, MATCH, MULTIPLY };

// Waits for all living threads of the block, and returns how many of them passed true.
int meet_block(Collective kind, bool condition);

// Waits for all lanes of the warp. What they wrote to warp_mailbox() before is then theirs to
// read, until their next meeting.
void meet_warp(Collective kind, unsigned mask);
void *warp_mailbox();
int lane();

// Lets every other thread of the block that can run go first.
void step_aside();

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

template <typename T>
unsigned lanes_with(T wanted, const T *values) {
    unsigned lanes = 0;
    for (int i = 0; i < LANES; i++)
        lanes |= static_cast<unsigned>(values[i] == wanted) << i;
    return lanes;
}

} // namespace emulator

inline void __syncthreads() {
    emulator::meet_block(emulator::Collective::SYNC, false);
}

inline int __syncthreads_or(int condition) {
    return emulator::meet_block(emulator::Collective::OR, condition != 0) > 0;
}

inline int __syncthreads_and(int condition) {
    return emulator::meet_block(emulator::Collective::AND, condition == 0) == 0;
}

inline int __syncthreads_count(int condition) {
    return emulator::meet_block(emulator::Collective::COUNT, condition != 0);
}

inline void __syncwarp(unsigned mask = ~0U) {
    emulator::meet_warp(emulator::Collective::SYNC, mask);
}

inline void __nanosleep(unsigned) {
    emulator::step_aside();
}

inline void __threadfence() {
}

inline void __threadfence_block() {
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
    return emulator::lanes_with(
        true, emulator::gather(emulator::Collective::BALLOT, mask, condition != 0));
}

inline int __any_sync(unsigned mask, int condition) {
    return __ballot_sync(mask, condition) != 0;
}

inline int __all_sync(unsigned mask, int condition) {
    return __ballot_sync(mask, condition) == mask;
}

template <typename T>
unsigned __match_any_sync(unsigned mask, T value) {
    return emulator::lanes_with(value, emulator::gather(emulator::Collective::MATCH, mask, value));
}
