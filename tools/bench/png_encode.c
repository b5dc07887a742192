/* Times the PNG encoder on one CPU core, and on the GPU in batches, whose bytes it checks against
 * the CPU's. Rates count the bytes of the pixels.
 *
 *     png_encode_bench PICTURE...
 */
#include "formats/png/device_codec.h"
#include "formats/png/png.h"
#include "tools/bench/encoding.h"

static const int BATCH_SIZES[] = {50, 250, 2000};

static void run_batch(const struct trial *trial, int count) {
    struct encode_batch batch;
    if (!create_batch(trial, count, &batch)) {
        printf("GPU, batch of %4d: does not fit\n", count);
        return;
    }
    const double seconds = time_on_gpu(trial, &batch);
    printf("GPU, batch of %4d: %7.2f GB/s, %.3f ms\n", count,
           amounts_of(trial, count).pixel_bytes / seconds / 1e9, seconds * 1e3);
    destroy_batch(&batch);
}

int main(int argc, char **argv) {
    struct trial trial = {&png_format, &png_device_encoder,
                          .options.compression = FAST_COMPRESSION};
    start_trial(&trial, argc - 1, argv + 1);
    const struct amounts amounts = amounts_of(&trial, trial.count);
    printf("%d pictures, encoded to %.1f%%\n", trial.count,
           100 * amounts.file_bytes / amounts.pixel_bytes);
    printf("CPU, one core:      %7.2f GB/s\n", amounts.pixel_bytes / trial.cpu_seconds / 1e9);
    for (size_t i = 0; i < COUNT_OF(BATCH_SIZES); i++)
        run_batch(&trial, BATCH_SIZES[i]);
    end_trial(&trial);
    return EXIT_SUCCESS;
}
