// A warp's matrix product, with the fragments laid out as kernels/common/ptx.cuh describes.
#include <kernels/common/ptx.cuh>

namespace emulator {

namespace {

constexpr int DEPTH = 32;

struct Factors {
    int8_t rows[16][DEPTH];
    uint8_t columns[8][DEPTH];
};
static_assert(sizeof(Factors) <= LANES * MAX_LANE_BYTES);

int32_t add_dot(int32_t sum, const int8_t *row, const uint8_t *column) {
    int32_t dot = 0;
    for (int k = 0; k < DEPTH; k++)
        dot += row[k] * column[k];
    return static_cast<int32_t>(static_cast<uint32_t>(sum) + static_cast<uint32_t>(dot));
}

} // namespace

void multiply_bytes(int32_t (&sum)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
    auto &factors = *static_cast<Factors *>(warp_mailbox());
    const int g = lane() / 4, t = lane() % 4;
    for (int i = 0; i < 4; i++)
        memcpy(&factors.rows[g + i % 2 * 8][4 * t + i / 2 * 16], &a[i], sizeof a[i]);
    for (int i = 0; i < 2; i++)
        memcpy(&factors.columns[g][4 * t + i * 16], &b[i], sizeof b[i]);
    meet_warp(Collective::MULTIPLY, ~0U);
    for (int i = 0; i < 4; i++)
        sum[i] = add_dot(sum[i], factors.rows[g + i / 2 * 8], factors.columns[2 * t + i % 2]);
}

} // namespace emulator
