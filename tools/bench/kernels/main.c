/* kernel_bench [WxH] [STEPS...]: times the given chains, or else every step and every chain that
 * has a peer. A size replaces the usual ones. `matmul`, `pad`, `warp`, `subtract` and `divide` by
 * themselves get a value that suits the size. Run it from samples/, where the steps' examples find
 * their matrices. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/memory.h"
#include "cuimg.h"
#include "ops/product/dense.h"
#include "steps/step.h"
#include "tools/bench/checked.h"
#include "tools/bench/kernels/peers.h"
#include "tools/bench/kernels/trial.h"

static const struct scene {
    const char *name;
    int64_t width, height;
    int images;
} LARGE = {"16384x16384", 16384, 16384, 1}, QUARTER = {"8192x8192", 8192, 8192, 1},
  DENSE = {"4500x4500", 4500, 4500, 1},
  OTHERS[] = {{"1920x1080", 1920, 1080, 1},
              {"4999x3333", 4999, 3333, 1},
              {"1000 of 256x256", 256, 256, 1000}};

static const struct named_layout {
    const char *name;
    int channels;
    enum sample_type type;
} LAYOUTS[] = {{"gray8", 1, SAMPLE_U8},
               {"rgb8", 3, SAMPLE_U8},
               {"rgba8", 4, SAMPLE_U8},
               {"gray16", 1, SAMPLE_U16},
               {"float", 1, SAMPLE_F32}};

/* Timed in every scene. */
static const char *const MAIN_JOBS[] = {"gray", "smooth", "gray,smooth", "resize=27.5%"};
/* These have no NPP routine to name them, and no first example either. */
static const char *const MORE_CHAINS[] = {"resize=27.5%:filter=bicubic",
                                          "dct=8",
                                          "crop=16000x16000+3+3",
                                          "resize=8x8",
                                          "erode=101",
                                          "erode=1001",
                                          "clahe",
                                          "dct",
                                          "threshold=otsu",
                                          "threshold=sauvola",
                                          "threshold=sauvola:window=201",
                                          "threshold=sauvola:window=2001"};

static double copy_rate;
static struct scene asked_scene;

/* False where the steps do not take the layout, or need too much memory. */
static bool report(const char *steps, const char *name, const struct scene *scene,
                   const struct named_layout *layout) {
    const struct trial trial = {
        steps,
        name,
        {scene->width, scene->height, make_layout(layout->channels, layout->type)},
        scene->images};
    struct figures figures;
    if (!run_trial(&trial, &figures))
        return false;
    const double gigapixels = (double)(scene->width * scene->height * scene->images) * 1e-9;
    printf("%-28s %-7s %-16s %9.1f %7.1f %4.0f%%", name, layout->name, scene->name,
           figures.seconds * 1e6, gigapixels / figures.seconds,
           100 * (double)figures.bytes_moved / figures.seconds / copy_rate);
    if (figures.peer)
        printf(" %7.1f %6.2fx  %s", gigapixels / figures.peer_seconds,
               figures.peer_seconds / figures.seconds, figures.peer);
    printf("\n");
    fflush(stdout);
    return true;
}

static bool is_among(const char *steps, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(list[i], steps) == 0)
            return true;
    return false;
}

/* Returns the descriptor of a .npy file in memory. */
static int keep_array(cuimg_shape shape, void *samples) {
    void *file;
    size_t size;
    check(cuimg_save_memory(NULL, &(cuimg_image){.shape = shape, .pixels = samples},
                            &(cuimg_save_options){.format = "npy"}, &file, &size, &error));
    const int descriptor = memfd_create("array", 0);
    require(write(descriptor, file, size) == (ssize_t)size, "cannot keep the array");
    free(file);
    return descriptor;
}

static int keep_noise(int64_t width, int64_t height, const struct named_layout *layout) {
    static const cuimg_sample types[] = {CUIMG_U8, CUIMG_U16, CUIMG_F32};
    const int64_t size = width * height * layout->channels * sample_bytes(layout->type);
    uint32_t *words = allocate((size_t)ceil_div(size, sizeof *words), sizeof *words, &error);
    check(words);
    fill_with_noise(words, ceil_div(size, sizeof *words), layout->type == SAMPLE_F32, UINT32_MAX);
    const int descriptor =
        keep_array((cuimg_shape){width, height, layout->channels, types[layout->type], 0}, words);
    free(words);
    return descriptor;
}

static void report_file(const char *name, const char *key, int descriptor,
                        const struct scene *scene, const struct named_layout *layout) {
    char steps[64];
    snprintf(steps, sizeof steps, "%s%s=/proc/self/fd/%d", name, key, descriptor);
    report(steps, name, scene, layout);
    close(descriptor);
}

/* False unless the name is that of a step whose value has to suit the scene. */
static bool report_fitted(const char *name, const struct scene *asked,
                          const struct named_layout *layout) {
    const struct scene *scene = asked ? asked : &QUARTER;
    const double width = (double)scene->width, height = (double)scene->height;
    if (strcmp(name, "matmul") == 0) {
        scene = asked ? asked : &DENSE;
        const struct named_layout floats = {.channels = 1, .type = SAMPLE_F32};
        if (scene->width <= MAX_DENSE_SIDE)
            report_file(name, ":right", keep_noise(scene->width, scene->width, &floats), scene,
                        layout);
    } else if (strcmp(name, "subtract") == 0 || strcmp(name, "divide") == 0) {
        report_file(name, "", keep_noise(scene->width, scene->height, layout), scene, layout);
    } else if (strcmp(name, "warp") == 0) {
        float leaning[] = {1.05F,
                           0.1F,
                           (float)(-0.03 * width),
                           0.02F,
                           1.2F,
                           (float)(-0.02 * height),
                           0,
                           (float)(0.15 / height),
                           1};
        report_file(name, "", keep_array((cuimg_shape){3, 3, 1, CUIMG_F32, 0}, leaning), scene,
                    layout);
    } else if (strcmp(name, "pad") == 0) {
        char steps[64];
        snprintf(steps, sizeof steps, "pad=%.0fx%.0f", width + 70, height + 70);
        report(steps, name, scene, layout);
    } else {
        return false;
    }
    return true;
}

static void report_chain(const char *steps) {
    const struct scene *asked = asked_scene.name ? &asked_scene : NULL;
    const bool whole = strcmp(steps, "dct") == 0 || strcmp(steps, "idct") == 0;
    const bool main_job = !asked && is_among(steps, MAIN_JOBS, COUNT_OF(MAIN_JOBS));
    for (const struct named_layout *layout = LAYOUTS; layout < LAYOUTS + COUNT_OF(LAYOUTS);
         layout++) {
        if (layout->channels == 1 && strncmp(steps, "gray,", strlen("gray,")) == 0)
            continue;
        if (report_fitted(steps, asked, layout))
            continue;
        const struct scene *scene = asked ? asked : whole ? &DENSE : &LARGE;
        if (!report(steps, steps, scene, layout) && scene == &LARGE)
            report(steps, steps, &QUARTER, layout);
        for (size_t i = 0; main_job && layout->type != SAMPLE_F32 && i < COUNT_OF(OTHERS); i++)
            report(steps, steps, &OTHERS[i], layout);
    }
}

static bool take_size(const char *argument) {
    char *rest;
    const int64_t width = strtoll(argument, &rest, 10);
    if (*rest != 'x')
        return false;
    asked_scene = (struct scene){argument, width, strtoll(rest + 1, NULL, 10), 1};
    check(check_dimensions(width, asked_scene.height, DEFAULT_MAX_PIXELS, &error));
    return true;
}

enum { MAX_CHAINS = 128 };

static size_t add_chain(const char *chains[MAX_CHAINS], size_t count, const char *steps) {
    if (steps && count < MAX_CHAINS && !is_among(steps, chains, count))
        chains[count++] = steps;
    return count;
}

int main(int argc, char **argv) {
    const char *chains[MAX_CHAINS];
    size_t count = 0;
    for (int i = 1; i < argc; i++)
        if (!take_size(argv[i]))
            count = add_chain(chains, count, argv[i]);
    if (count == 0) {
        for (const struct peer *peer = peers; peer->steps; peer++)
            count = add_chain(chains, count, peer->steps);
        for (size_t i = 0; i < COUNT_OF(MORE_CHAINS); i++)
            count = add_chain(chains, count, MORE_CHAINS[i]);
        for (const struct step_kind *const *kind = step_kinds; *kind; kind++)
            count = add_chain(chains, count, (*kind)->examples[0]);
    }
    copy_rate = trials_start();
    printf("A device copy moves %.0f GB/s. Every result below equals the CPU's.\n",
           copy_rate * 1e-9);
    printf("%-28s %-7s %-16s %9s %7s %5s %7s %7s  %s\n", "steps", "layout", "size", "us", "Gpx/s",
           "copy", "peer", "ratio", "peer's routine");
    for (size_t i = 0; i < count; i++)
        report_chain(chains[i]);
    return 0;
}
