// Lets the threads of a block write one PNG chunk together. They put their bits in a ring in shared
// memory, whose whole words go to aligned addresses, and into the CRC on their way.
#pragma once

#include "kernels/png/encode_crc.cuh"
#include "kernels/png/encode_scratch.cuh"

constexpr int WRITER_THREADS = CRC_THREADS;
constexpr unsigned RING_WORDS = 4096;

// All zero at the start.
struct WriterMemory {
    uint32_t ring[RING_WORDS];
    uint32_t warp_totals[WRITER_THREADS / WARP_LANES];
    uint32_t remainder;
};

DEVICE_FN uint32_t big_endian(uint32_t value) {
    return __byte_perm(value, 0, 0x0123);
}

// Every thread has a copy, and all call its methods together, but for put(). What is reserved
// between two flushes must fit the ring.
class ChunkWriter {
  public:
    // The chunk will have `size` bytes after its type, which is the first thing to be written.
    DEVICE_FN ChunkWriter(WriterMemory &shared, uint8_t *out, uint32_t size)
        : memory(shared), skew(reinterpret_cast<uintptr_t>(out) % 4), words(out + 4 - skew),
          end(8 * skew), next_word(threadIdx.x) {
        if (threadIdx.x == 0)
            store_bytes(out, big_endian(size), 0, 4);
    }

    // Makes room for `length` bits from each thread, in their order. Returns where its own start.
    DEVICE_FN unsigned reserve_each(unsigned length) {
        unsigned total;
        const unsigned position = end + block_exclusive_sum(length, memory.warp_totals, total);
        end += total;
        return position;
    }

    // At a reserved position, which it advances.
    DEVICE_FN void put(unsigned &position, bit_string string) {
        const auto low = uint32_t(string.bits), high = uint32_t(string.bits >> 32);
        const unsigned word = position / 32, shift = position % 32;
        merge(word, low << shift);
        merge(word + 1, __funnelshift_l(low, high, shift));
        merge(word + 2, __funnelshift_l(high, 0, shift));
        position += string.length;
    }

    // One string, the same for all threads.
    DEVICE_FN void append(uint64_t bits, int length) {
        unsigned position = end;
        if (threadIdx.x == 0)
            put(position, {bits, length});
        end += length;
    }

    // Of at most a word for each thread.
    DEVICE_FN void append_words(const uint32_t *bits, int length) {
        unsigned position = end + threadIdx.x * 32;
        if (int(threadIdx.x) * 32 < length)
            put(position, {bits[threadIdx.x], 32});
        end += length;
    }

    DEVICE_FN void align_to_byte() {
        end = (end + 7) / 8 * 8;
    }

    DEVICE_FN void flush() {
        block_barrier();
        for (; next_word < end / 32; next_word += WRITER_THREADS) {
            uint32_t &slot = memory.ring[next_word % RING_WORDS];
            const uint32_t word = slot;
            slot = 0;
            if (next_word == 0)
                store_bytes(words, word, skew, 4);
            else
                reinterpret_cast<uint32_t *>(words)[next_word] = word;
            // A CRC starts as all ones, which is the same as inverting the first four bytes.
            const uint64_t inverted = uint64_t{UINT32_MAX} << 8 * skew;
            crc.add(next_word < 2 ? word ^ uint32_t(inverted >> 32 * next_word) : word);
        }
    }

    // Writes what is left, which must end on a byte, and the CRC.
    DEVICE_FN void finish() {
        flush();
        const uint32_t part = warp_reduce(crc.at_end(int(end / 32 + WRITER_THREADS - next_word)),
                                          [](uint32_t a, uint32_t b) { return a ^ b; });
        if (lane_index() == 0)
            atomicXor(&memory.remainder, part);
        block_barrier();
        if (threadIdx.x == 0) {
            const uint32_t tail = memory.ring[end / 32 % RING_WORDS];
            const uint32_t remainder = crc_shift(memory.remainder ^ tail, int(end % 32));
            store_bytes(words + end / 32 * 4, tail, 0, end % 32 / 8);
            store_bytes(words + end / 8, big_endian(~remainder), 0, 4);
        }
    }

  private:
    DEVICE_FN void merge(unsigned word, uint32_t bits) {
        if (bits)
            atomicOr(&memory.ring[word % RING_WORDS], bits);
    }

    static DEVICE_FN void store_bytes(uint8_t *to, uint32_t word, unsigned first, unsigned last) {
        for (unsigned i = first; i < last; i++)
            to[i] = uint8_t(word >> 8 * i);
    }

    WriterMemory &memory;
    unsigned skew;  // the bytes of the first word that are not the writer's
    uint8_t *words; // where that word lies
    unsigned end;   // in bits from there
    unsigned next_word;
    CrcShare crc;
};
