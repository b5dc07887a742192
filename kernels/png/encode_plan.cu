// Stage 3: a warp builds the codes and the header of a chunk. Parts of that are serial, so it has
// a launch of its own, in which thousands of chunks hide each other's waits.
#include "kernels/png/encode_stages.cuh"

namespace {

struct Shared {
    symbol_counts counts;
    block_workspace work;
    block_plan plan;
};

__global__ void __launch_bounds__(TEAM_SIZE) png_plan_kernel(const encode_image *images) {
    const Scratch scratch(images[blockIdx.y]);
    if (blockIdx.x >= scratch.chunk_count())
        return;
    const chunk chunk = scratch.chunk_of(blockIdx.x);
    ChunkRecord &record = scratch.record_of(blockIdx.x);
    Shared &shared = block_shared<Shared>();
    block_copy(shared.counts, record.counts);
    block_fill(shared.plan, 0);
    team_barrier();
    plan_block(&chunk, &shared.counts, &shared.work, &shared.plan);
    block_copy(record.plan, shared.plan);
}

} // namespace

launch_status launch_png_plan(const encode_batch &batch) {
    return launch_stage("png_plan", png_plan_kernel, batch,
                        {block_per_chunk, TEAM_SIZE, sizeof(Shared)});
}
