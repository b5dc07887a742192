// What the parts of the emulator share.
#pragma once

#include <cstdint>
#include <functional>

#include <cuda_runtime.h>

struct CUctx_st;

namespace emulator {

// The limits of the smallest GPU that the project supports, sm_75.
constexpr unsigned MAX_BLOCK_THREADS = 1024;
constexpr size_t DEFAULT_SHARED_BYTES = 48 << 10;
constexpr size_t MAX_SHARED_BYTES = 64 << 10;

constexpr size_t DEVICE_BYTES = size_t{1} << 30;

// For what a real device would answer with a hang or a wrong result.
[[noreturn]] void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

// From a sequence that CUIMG_EMULATOR_SEED chooses.
uint32_t random_below(uint32_t limit);

// Fills memory that nobody has written yet: odd bytes, and NaN as floats.
void poison(void *memory, size_t size);

// As the runtime does at nearly every call: device 0, unless a context has been pushed.
void start_current_device();

// Runs the body of a runtime call. The device has one lock, so all of its state is plain data.
// When it is this call's turn to fail (faults.h), it returns `failure` instead.
cudaError_t call(cudaError_t failure, const std::function<cudaError_t()> &body);

// The same for a call that gives something back, which works on a failed device too.
cudaError_t release_call(const std::function<cudaError_t()> &body);

// Work is done as late as CUDA allows, so that a missing wait gives a wrong result.
void enqueue(cudaStream_t stream, std::function<void()> work);
void finish_stream(cudaStream_t stream);
void finish_all_streams();

// The driver's cuCtxRecordEvent().
cudaError_t record_all_streams(CUctx_st *context, cudaEvent_t event);

void run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread_body);

} // namespace emulator
