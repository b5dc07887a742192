// Streams are queues that move only when somebody waits for them or asks after them.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <vector>

#include "runtime.h"

using namespace emulator;

namespace {

using Clock = std::chrono::steady_clock;

std::atomic<unsigned long long> queues_made;

struct Queue {
    const unsigned long long id = queues_made++;
    bool waits_for_default = false, capturing = false;
    std::deque<std::function<void()>> work;
    uint64_t done = 0;

    uint64_t end() const {
        return done + work.size();
    }

    void run_until(uint64_t position) {
        while (done < position) {
            const std::function<void()> next = std::move(work.front());
            work.pop_front();
            done++;
            next();
        }
    }

    // Does one piece of work, so that a caller who keeps asking gets there.
    cudaError_t poll(uint64_t position) {
        run_until(min(position, done + 1));
        return done >= position ? cudaSuccess : cudaErrorNotReady;
    }
};

// A queue outlives its stream while it has work, or while an event refers to it.
const auto default_queue = std::make_shared<Queue>();
std::vector<std::shared_ptr<Queue>> queues = {default_queue};

} // namespace

struct CUstream_st {
    std::shared_ptr<Queue> queue = std::make_shared<Queue>();
};

struct CUgraph_st {};

struct CUevent_st {
    bool timed;
    std::shared_ptr<Queue> queue = default_queue;
    uint64_t position = 0;
    std::shared_ptr<Clock::time_point> time = nullptr;
};

namespace {

// cudaStreamLegacy is 1.
bool is_default(cudaStream_t stream) {
    return reinterpret_cast<uintptr_t>(stream) <= 1;
}

const std::shared_ptr<Queue> &queue_of(cudaStream_t stream) {
    return is_default(stream) ? default_queue : stream->queue;
}

// The default stream and the blocking ones wait for each other.
void finish_implied_work(cudaStream_t stream) {
    if (queue_of(stream)->waits_for_default)
        default_queue->run_until(default_queue->end());
    for (const auto &queue : queues)
        if (is_default(stream) && queue->waits_for_default)
            queue->run_until(queue->end());
}

cudaError_t always(cudaError_t failure, const std::function<void()> &body) {
    return call(failure, [&] {
        body();
        return cudaSuccess;
    });
}

} // namespace

void emulator::enqueue(cudaStream_t stream, std::function<void()> work) {
    finish_implied_work(stream);
    if (!queue_of(stream)->capturing)
        queue_of(stream)->work.push_back(std::move(work));
}

void emulator::finish_stream(cudaStream_t stream) {
    finish_implied_work(stream);
    queue_of(stream)->run_until(queue_of(stream)->end());
}

void emulator::finish_all_streams() {
    for (const auto &queue : queues)
        queue->run_until(queue->end());
}

cudaError_t cudaDeviceSynchronize() {
    return always(cudaErrorLaunchFailure, finish_all_streams);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return always(cudaErrorMemoryAllocation, [&] {
        *stream = new CUstream_st;
        (*stream)->queue->waits_for_default = !(flags & cudaStreamNonBlocking);
        queues.push_back((*stream)->queue);
    });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return release_call([&] {
        if (!stream)
            return cudaErrorInvalidValue;
        if (stream->queue->work.empty())
            queues.erase(std::find(queues.begin(), queues.end(), stream->queue));
        delete stream;
        return cudaSuccess;
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return always(cudaErrorLaunchFailure, [&] { finish_stream(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return call(cudaErrorLaunchFailure,
                [&] { return queue_of(stream)->poll(queue_of(stream)->end()); });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id) {
    return always(cudaErrorLaunchFailure, [&] { *id = queue_of(stream)->id; });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    return always(cudaErrorLaunchFailure, [&] {
        enqueue(stream, [queue = event->queue, end = event->position] { queue->run_until(end); });
    });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
    return always(cudaErrorLaunchFailure, [&] {
        *status = queue_of(stream)->capturing ? cudaStreamCaptureStatusActive
                                              : cudaStreamCaptureStatusNone;
    });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    return always(cudaErrorLaunchFailure, [&] { stream->queue->capturing = true; });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    return release_call([&] {
        stream->queue->capturing = false;
        *graph = new CUgraph_st;
        return cudaSuccess;
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return release_call([&] {
        delete graph;
        return cudaSuccess;
    });
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    return always(cudaErrorMemoryAllocation,
                  [&] { *event = new CUevent_st{!(flags & cudaEventDisableTiming)}; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return release_call([&] {
        const cudaError_t result = event ? cudaSuccess : cudaErrorInvalidValue;
        delete event;
        return result;
    });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return always(cudaErrorLaunchFailure, [&] {
        event->time = std::make_shared<Clock::time_point>();
        enqueue(stream, [time = event->time] { *time = Clock::now(); });
        event->queue = queue_of(stream);
        event->position = event->queue->end();
    });
}

cudaError_t emulator::record_all_streams(CUctx_st *context, cudaEvent_t event) {
    return always(cudaErrorLaunchFailure, [&] {
        event->queue = std::make_shared<Queue>();
        for (const auto &queue : queues)
            event->queue->work.emplace_back([queue, end = queue->end()] { queue->run_until(end); });
        event->position = event->queue->end();
    });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return always(cudaErrorLaunchFailure, [&] { event->queue->run_until(event->position); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return call(cudaErrorLaunchFailure, [&] { return event->queue->poll(event->position); });
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return call(cudaErrorLaunchFailure, [&] {
        for (const CUevent_st *event : {start, end}) {
            if (!event || !event->timed || !event->time)
                return cudaErrorInvalidResourceHandle;
            if (event->queue->done < event->position)
                return cudaErrorNotReady;
        }
        *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
        return cudaSuccess;
    });
}
