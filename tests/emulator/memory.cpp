// Device and pinned memory. Each allocation is one of the host's, so sanitizers see its bounds.
#include <map>
#include <vector>

#include "faults.h"
#include "runtime.h"

using namespace emulator;

namespace {

constexpr size_t ALIGNMENT = 256;

class Regions {
  public:
    size_t total() const {
        return total_;
    }

    void add(const void *memory, size_t size) {
        sizes_[key(memory)] = size;
        total_ += size;
    }

    bool remove(const void *memory) {
        const auto region = sizes_.extract(key(memory));
        total_ -= region ? region.mapped() : 0;
        return !region.empty();
    }

    bool holds(const void *memory, size_t size) const {
        const auto region = sizes_.lower_bound(key(memory));
        return region != sizes_.end() && region->first - key(memory) + size <= region->second;
    }

  private:
    // Inverted, or LeakSanitizer would take this record for a use of the memory.
    static uintptr_t key(const void *memory) {
        return ~reinterpret_cast<uintptr_t>(memory);
    }

    std::map<uintptr_t, size_t> sizes_;
    size_t total_ = 0;
};

Regions device, pinned;

size_t free_device_bytes() {
    return machine_is("no-memory") ? 0 : DEVICE_BYTES - device.total();
}

cudaError_t allocate(Regions &regions, void **memory, size_t size) {
    *memory = nullptr;
    if (size == 0)
        return cudaSuccess;
    if (posix_memalign(memory, ALIGNMENT, size) != 0)
        return cudaErrorMemoryAllocation;
    // Of a large arena only the start, which is used first: the rest then costs nothing.
    constexpr size_t MOST_POISON = 4 << 20;
    poison(*memory, min(size, MOST_POISON));
    regions.add(*memory, size);
    return cudaSuccess;
}

cudaError_t release(Regions &regions, void *memory) {
    return release_call([&] {
        finish_all_streams();
        if (memory && !regions.remove(memory))
            die("%p is freed, but is no allocation of that kind", memory);
        free(memory);
        return cudaSuccess;
    });
}

struct Copy {
    char *to;
    size_t to_pitch;
    const char *from;
    size_t from_pitch, width, height;

    size_t span(size_t pitch) const {
        return (height - 1) * pitch + width;
    }

    void operator()() const {
        for (size_t y = 0; y < height; y++)
            memcpy(to + y * to_pitch, from + y * from_pitch, width);
    }
};

// The source is pageable, and so is the caller's again on return.
void enqueue_staged(Copy copy, cudaStream_t stream) {
    std::vector<char> staged(copy.width * copy.height);
    Copy{staged.data(), copy.width, copy.from, copy.from_pitch, copy.width, copy.height}();
    enqueue(stream, [copy, rows = std::move(staged)] {
        Copy{copy.to, copy.to_pitch, rows.data(), copy.width, copy.width, copy.height}();
    });
}

cudaError_t start_copy(const Copy &copy, cudaMemcpyKind kind, cudaStream_t stream, bool wait) {
    if (copy.width > copy.to_pitch || copy.width > copy.from_pitch)
        return cudaErrorInvalidPitchValue;
    if (copy.width == 0 || copy.height == 0)
        return cudaSuccess;
    const bool to_device = device.holds(copy.to, copy.span(copy.to_pitch));
    const bool from_device = device.holds(copy.from, copy.span(copy.from_pitch));
    const int direction =
        (from_device ? cudaMemcpyDeviceToHost : 0) | (to_device ? cudaMemcpyHostToDevice : 0);
    if (kind != cudaMemcpyDefault && kind != direction)
        return cudaErrorInvalidValue;

    if (to_device && !from_device && !pinned.holds(copy.from, copy.span(copy.from_pitch))) {
        enqueue_staged(copy, stream);
        return cudaSuccess;
    }
    enqueue(stream, copy);
    if (from_device && !to_device && fault_is_due("bit"))
        enqueue(stream, [first = copy.to] { *first ^= 1; });
    if (wait || !(to_device || pinned.holds(copy.to, copy.span(copy.to_pitch))))
        finish_stream(stream);
    return cudaSuccess;
}

cudaError_t copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                      size_t height, cudaMemcpyKind kind, cudaStream_t stream, bool wait) {
    const Copy copy = {static_cast<char *>(to),
                       to_pitch,
                       static_cast<const char *>(from),
                       from_pitch,
                       width,
                       height};
    return call(cudaErrorLaunchFailure, [&] { return start_copy(copy, kind, stream, wait); });
}

} // namespace

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    return call(cudaErrorUnknown, [&] {
        *free_bytes = free_device_bytes();
        *total_bytes = DEVICE_BYTES;
        return cudaSuccess;
    });
}

cudaError_t cudaMalloc(void **memory, size_t size) {
    return call(cudaErrorMemoryAllocation, [&] {
        return size <= free_device_bytes() ? allocate(device, memory, size)
                                           : cudaErrorMemoryAllocation;
    });
}

cudaError_t cudaMallocPitch(void **memory, size_t *pitch, size_t width, size_t height) {
    *pitch = (width + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return cudaMalloc(memory, *pitch * height);
}

cudaError_t cudaFree(void *memory) {
    return release(device, memory);
}

cudaError_t cudaMallocHost(void **memory, size_t size) {
    return call(cudaErrorMemoryAllocation, [&] { return allocate(pinned, memory, size); });
}

cudaError_t cudaFreeHost(void *memory) {
    return release(pinned, memory);
}

cudaError_t cudaHostRegister(void *memory, size_t size, unsigned) {
    return call(cudaErrorMemoryAllocation, [&] {
        pinned.add(memory, size);
        return cudaSuccess;
    });
}

cudaError_t cudaHostUnregister(void *memory) {
    return release_call([&] {
        finish_all_streams();
        return pinned.remove(memory) ? cudaSuccess : cudaErrorInvalidValue;
    });
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
    return copy_rows(to, size, from, size, size, 1, kind, nullptr, true);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return copy_rows(to, size, from, size, size, 1, kind, stream, false);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
    return copy_rows(to, to_pitch, from, from_pitch, width, height, kind, nullptr, true);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
    return copy_rows(to, to_pitch, from, from_pitch, width, height, kind, stream, false);
}

cudaError_t cudaMemset(void *memory, int value, size_t size) {
    return cudaMemsetAsync(memory, value, size, nullptr);
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t size, cudaStream_t stream) {
    return call(cudaErrorLaunchFailure, [&] {
        if (size == 0)
            return cudaSuccess;
        if (!device.holds(memory, size))
            return cudaErrorInvalidValue;
        enqueue(stream, [=] { memset(memory, value, size); });
        return cudaSuccess;
    });
}
