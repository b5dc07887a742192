// Runs a grid a block at a time. A thread runs until it ends or has to wait, and a warp until all
// of it waits for the block, which puts threads as far apart as a real device ever may.
#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "fibre.h"
#include "runtime.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace emulator {

namespace {

constexpr unsigned MAX_WARPS = MAX_BLOCK_THREADS / LANES;

struct Thread {
    uint3 index;
    bool ended;
    Fibre *fibre; // only once it has had to wait: until then, threads share one
};

struct Meeting {
    unsigned arrived;
    Collective kind;
};

struct Warp {
    Meeting meeting;
    // A lane can be one meeting ahead of another, so two mailboxes take turns.
    unsigned turn;
    alignas(16) char mailboxes[2][LANES * MAX_LANE_BYTES];
};

const std::function<void()> *body;
void *shared;

Thread threads[MAX_BLOCK_THREADS];
Warp warps[MAX_WARPS];
unsigned thread_count, living, current;
Meeting barrier;
int votes, last_votes;

// A ring of the threads that can run, the next one first.
unsigned ready[MAX_BLOCK_THREADS];
unsigned ready_first, ready_end;

Fibre host, *running;
Fibre *idle[MAX_BLOCK_THREADS];
unsigned idle_count;

[[noreturn]] void die_in_block(const char *problem) {
    die("%s, in block (%u, %u, %u) of %u threads", problem, blockIdx.x, blockIdx.y, blockIdx.z,
        thread_count);
}

void wake_warp(unsigned warp) {
    const unsigned scramble = random_below(LANES);
    for (unsigned i = 0; i < LANES; i++) {
        const unsigned thread = warp * LANES + (i ^ scramble);
        if (thread < thread_count && !threads[thread].ended)
            ready[--ready_first % MAX_BLOCK_THREADS] = thread;
    }
}

void wake_block() {
    const unsigned count = (thread_count + LANES - 1) / LANES;
    unsigned order[MAX_WARPS];
    for (unsigned i = 0; i < count; i++) {
        order[i] = i;
        std::swap(order[i], order[random_below(i + 1)]);
    }
    std::for_each(order, order + count, wake_warp);
}

void open_barrier_if_full() {
    if (barrier.arrived == 0 || barrier.arrived < living)
        return;
    barrier.arrived = 0;
    last_votes = std::exchange(votes, 0);
    wake_block();
}

void join(Meeting &meeting, Collective kind) {
    if (meeting.arrived++ > 0 && meeting.kind != kind)
        die_in_block("divergence: threads met at different kinds of collective");
    meeting.kind = kind;
}

Thread &choose_next() {
    if (ready_first == ready_end)
        die_in_block("deadlock: some lanes wait for others that have ended or wait elsewhere");
    current = ready[ready_first++ % MAX_BLOCK_THREADS];
    threadIdx = threads[current].index;
    return threads[current];
}

void switch_to(Fibre *next) {
    if (next != running)
        std::exchange(running, next)->switch_to(*next);
}

[[noreturn]] void run_threads() {
    for (;;) {
        (*body)();
        threads[current].ended = true;
        living--;
        open_barrier_if_full();
        if (Fibre *next = living > 0 ? choose_next().fibre : &host) {
            idle[idle_count++] = running;
            switch_to(next);
        }
    }
}

void run_next() {
    Fibre *next = choose_next().fibre;
    if (!next)
        next = idle_count > 0 ? idle[--idle_count] : new Fibre(run_threads);
    switch_to(next);
}

void wait() {
    threads[current].fibre = running;
    run_next();
}

void run_block() {
    for (unsigned i = 0; i < thread_count; i++) {
        threads[i].fibre = nullptr;
        threads[i].ended = false;
    }
    living = thread_count;
    running = &host;
    wake_block();
    run_next();
}

// Steps of this length reach each of `count` places once.
uint64_t random_stride(uint64_t count) {
    uint64_t stride = random_below(UINT32_MAX) % count;
    while (std::gcd(stride, count) != 1)
        stride++;
    return stride;
}

uint3 place_in(dim3 extent, uint64_t i) {
    return {static_cast<unsigned>(i % extent.x), static_cast<unsigned>(i / extent.x % extent.y),
            static_cast<unsigned>(i / extent.x / extent.y)};
}

} // namespace

int meet_block(Collective kind, bool condition) {
    join(barrier, kind);
    votes += condition;
    open_barrier_if_full();
    wait();
    return last_votes;
}

void meet_warp(Collective kind, unsigned mask) {
    if (mask != ~0U)
        die_in_block("a warp collective leaves out some lanes");
    Warp &warp = warps[current / LANES];
    join(warp.meeting, kind);
    if (warp.meeting.arrived == LANES) {
        warp.meeting.arrived = 0;
        warp.turn ^= 1;
        wake_warp(current / LANES);
    }
    wait();
}

void *warp_mailbox() {
    Warp &warp = warps[current / LANES];
    return warp.mailboxes[warp.turn];
}

int lane() {
    return static_cast<int>(current % LANES);
}

void *shared_memory() {
    return shared;
}

void run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread_body) {
    body = &thread_body;
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    thread_count = blockDim.x * blockDim.y * blockDim.z;
    for (unsigned i = 0; i < thread_count; i++)
        threads[i].index = place_in(blockDim, i);
    // Of exactly the size asked for, so that AddressSanitizer guards its end.
    const std::unique_ptr<char[]> memory(new char[config.dynamicSmemBytes]);
    shared = memory.get();

    const uint64_t blocks = uint64_t{gridDim.x} * gridDim.y * gridDim.z;
    const uint64_t stride = random_stride(blocks);
    uint64_t block = random_below(UINT32_MAX);
    for (uint64_t i = 0; i < blocks; i++) {
        block = (block + stride) % blocks;
        blockIdx = place_in(gridDim, block);
        poison(shared, config.dynamicSmemBytes);
        run_block();
    }
}

} // namespace emulator
