/* kernel_bench [STEPS...]: times the given chains, or else every step and every chain that has a
 * peer. Run it from samples/, where the steps' examples find their matrices. */
#include <stdio.h>
#include <string.h>

#include "core/memory.h"
#include "steps/step.h"
#include "tools/bench/kernels/peers.h"
#include "tools/bench/kernels/trial.h"

static const struct scene {
    const char *name;
    int64_t width, height;
    int images;
} LARGE = {"16384x16384", 16384, 16384, 1}, DENSE = {"4500x4500", 4500, 4500, 1},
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
static const char *const MORE_CHAINS[] = {"resize=27.5%:filter=bicubic", "dct=8",
                                          "crop=16000x16000+3+3"};

static double copy_rate;

static void report(const char *steps, const struct scene *scene,
                   const struct named_layout *layout) {
    const struct trial trial = {
        steps,
        {scene->width, scene->height, make_layout(layout->channels, layout->type)},
        scene->images};
    struct figures figures;
    if (!run_trial(&trial, &figures))
        return;
    const double gigapixels = (double)(scene->width * scene->height * scene->images) * 1e-9;
    printf("%-28s %-7s %-16s %9.1f %7.1f %4.0f%%", steps, layout->name, scene->name,
           figures.seconds * 1e6, gigapixels / figures.seconds,
           100 * (double)figures.bytes_moved / figures.seconds / copy_rate);
    if (figures.peer)
        printf(" %7.1f %6.2fx  %s", gigapixels / figures.peer_seconds,
               figures.peer_seconds / figures.seconds, figures.peer);
    printf("\n");
    fflush(stdout);
}

static bool is_among(const char *steps, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(list[i], steps) == 0)
            return true;
    return false;
}

static void report_chain(const char *steps) {
    /* The work of a whole-image transform grows with the cube of the side. */
    const bool dense = strcmp(steps, "dct") == 0 || strcmp(steps, "idct") == 0;
    const bool main_job = is_among(steps, MAIN_JOBS, COUNT_OF(MAIN_JOBS));
    for (const struct named_layout *layout = LAYOUTS; layout < LAYOUTS + COUNT_OF(LAYOUTS);
         layout++) {
        if (layout->channels == 1 && strncmp(steps, "gray,", strlen("gray,")) == 0)
            continue;
        report(steps, dense ? &DENSE : &LARGE, layout);
        for (size_t i = 0; main_job && layout->type != SAMPLE_F32 && i < COUNT_OF(OTHERS); i++)
            report(steps, &OTHERS[i], layout);
    }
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
