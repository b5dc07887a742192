// Shows that the emulator runs right kernels right, and that it catches wrong ones.
#include <csignal>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "kernels/common/launch.cuh"

extern "C" {
#include "tests/unit/unit.h"
}

namespace {

constexpr int THREADS = 256, BLOCKS = 3;

struct Shared {
    int values[THREADS];
    int warp_totals[THREADS / WARP_LANES];
};

using Kernel = void(int *out);

cudaError_t start(Kernel *kernel, const Geometry &geometry, int *out) {
    return static_cast<cudaError_t>(launch_kernel("test", kernel, geometry, nullptr, out).error);
}

// What each thread of the last block to run wrote.
std::vector<int> run(Kernel *kernel) {
    std::vector<int> out(THREADS);
    assert_int_equal(start(kernel, {BLOCKS, THREADS, sizeof(Shared)}, out.data()), cudaSuccess);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    return out;
}

void assert_aborts(Kernel *kernel) {
    const pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        run(kernel);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

__global__ void sum_lower_indices(int *out) {
    int total = 0;
    out[threadIdx.x] = block_exclusive_sum(static_cast<int>(threadIdx.x),
                                           block_shared<Shared>().warp_totals, total);
}

void collectives_work_for_several_host_threads(void **) {
    std::vector<int> results[4];
    std::vector<std::thread> hosts;
    for (auto &result : results)
        hosts.emplace_back([&result] { result = run(sum_lower_indices); });
    for (auto &host : hosts)
        host.join();
    for (const auto &result : results)
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(result[i], i * (i - 1) / 2);
}

template <bool WithBarrier, unsigned Distance>
__global__ void read_partner(int *out) {
    int *values = block_shared<Shared>().values;
    values[threadIdx.x] = 1;
    if (WithBarrier)
        block_barrier();
    out[threadIdx.x] = values[threadIdx.x ^ Distance];
}

void a_missing_barrier_changes_the_result(void **) {
    const std::vector<int> ones(THREADS, 1);
    assert_true((run(read_partner<true, 1>) == ones));
    assert_false((run(read_partner<false, 1>) == ones));
    assert_false((run(read_partner<false, WARP_LANES>) == ones));
}

void divergence_is_fatal(void **) {
    assert_aborts([](int *) {
        if (lane_index() > 0)
            warp_barrier();
    });
    assert_aborts([](int *) { lane_index() > 0 ? warp_barrier() : block_barrier(); });
    assert_aborts([](int *out) { *out = lane_index() > 0 ? warp_read(1, 0) : warp_read_lower(1); });
}

void launch_limits_hold(void **) {
    Kernel *nothing = [](int *) {};
    assert_int_equal(start(nothing, {{1, 65535}, 1, 0}, nullptr), cudaSuccess);
    assert_int_equal(start(nothing, {1, 1024, 64 << 10}, nullptr), cudaSuccess);
    const Geometry wrong[] = {
        {0, 1, 0}, {{1, 65536}, 1, 0}, {1, {32, 33}, 0}, {1, 1, (64 << 10) + 1}};
    for (const Geometry &geometry : wrong)
        assert_int_not_equal(start(nothing, geometry, nullptr), cudaSuccess);
}

void work_is_not_done_before_it_is_waited_for(void **) {
    int out = 0;
    assert_int_equal(start([](int *flag) { *flag = 1; }, {1, 1, 0}, &out), cudaSuccess);
    assert_int_equal(out, 0);
    assert_int_equal(cudaStreamSynchronize(nullptr), cudaSuccess);
    assert_int_equal(out, 1);
}

void built_ins_follow_their_definitions(void **) {
    assert_int_equal(__byte_perm(0x33221100, 0x77665544, 0x0571), 0x00557711);
    assert_int_equal(__dp4a(0x010203ffU, 0x01010102U, 1U), 517);
    assert_int_equal(__dp4a(0x010203ff, 0x01010102, 1), 5);
    assert_int_equal(__dp2a_hi(0x01000002U, 0x03040506U, 0U), 776);
    assert_int_equal(__funnelshift_l(0x80000000, 1, 33), 3);
    assert_int_equal(__funnelshift_rc(1, 2, 33), 2);
    assert_int_equal(__brev(0x00000106), 0x60800000);
    assert_int_equal(__vsubus4(0x05ff0001, 0x06010000), 0x00fe0001);
    assert_int_equal(__vmins2(0xffff0002, 0x00010001), 0xffff0001);
    assert_int_equal(__vsadu4(0x0a00ff00, 0x000a0000), 275);
    assert_int_equal(__float2int_rn(2.5F), 2);
    assert_int_equal(__float2int_rz(1e20F), INT_MAX);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(collectives_work_for_several_host_threads),
        cmocka_unit_test(a_missing_barrier_changes_the_result),
        cmocka_unit_test(divergence_is_fatal),
        cmocka_unit_test(launch_limits_hold),
        cmocka_unit_test(work_is_not_done_before_it_is_waited_for),
        cmocka_unit_test(built_ins_follow_their_definitions),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
