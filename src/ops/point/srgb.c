#include "ops/point/srgb.h"

#include <pthread.h>

#include "formats/bytes.h"
#include "kernels/ops/product/product_form.h"
#include "ops/point/alpha.h"
#include "ops/point/colour_tables.h"
#include "ops/point/pointwise.h"

/* Past either, each plan makes and owns its tables. */
enum { CACHED_PROFILES = 256, CACHED_BYTES = 64 << 20 };

/* Look-ups go one at a time, so they fill planes of this many, for the arithmetic to vectorise. */
enum { PLANE_PIXELS = 256 };

struct colour_cache {
    pthread_mutex_t lock;
    size_t bytes;
    int count;
    struct cached_tables {
        struct buffer profile;
        struct layout layout;
        struct colour_tables *tables;
    } entries[CACHED_PROFILES];
};

struct planes {
    float of[PRIMARY_COUNT][PLANE_PIXELS];
};

SPECIALISED void find_light(struct layout layout, const struct colour_map *map, const float *tables,
                            struct planes *restrict light, const uint8_t *restrict from,
                            int count) {
    const int32_t points = map->curve_points;
    for (int64_t x = 0; x < count; x++) {
        UNROLLED
        for (int c = 0; c < colour_channels(layout.channels); c++) {
            const float *curve = tables + (ptrdiff_t)c * points;
            const int64_t i = x * layout.channels + c;
            light->of[c][x] =
                layout.type == SAMPLE_F32
                    ? light_of_float(curve, ((const float *)from)[i])
                    : light_of_count(curve, points, (int32_t)load_sample(from, i, layout.type));
        }
    }
}

SPECIALISED void find_light_in_cube(struct layout layout, float per_count, const float *cube,
                                    struct planes *restrict light, const uint8_t *restrict from,
                                    int count) {
    for (int64_t x = 0; x < count; x++) {
        float samples[PRIMARY_COUNT], found[PRIMARY_COUNT];
        for (int c = 0; c < PRIMARY_COUNT; c++)
            samples[c] = sample_as_float(from, x * layout.channels + c, layout.type);
        light_in_cube(found, cube, per_count, samples);
        for (int c = 0; c < PRIMARY_COUNT; c++)
            light->of[c][x] = found[c];
    }
}

SPECIALISED void mix_planes(const struct colour_map *map, struct planes *restrict light,
                            int count) {
    const struct colour_map own = *map;
    for (int x = 0; x < count; x++) {
        const float red = light->of[0][x], green = light->of[1][x], blue = light->of[2][x];
        UNROLLED
        for (int c = 0; c < PRIMARY_COUNT; c++)
            light->of[c][x] = mix_primaries(own.matrix[c], red, green, blue);
    }
}

/* Leaves alpha unwritten. */
SPECIALISED void convert_piece(struct layout layout, const struct colour_map *map,
                               const float *tables, uint8_t *restrict to,
                               const uint8_t *restrict from, int count) {
    const int colours = colour_channels(layout.channels);
    const float white = map->white;
    struct planes planes;
    if (colours > 1 && map->curve_points == 0)
        find_light_in_cube(layout, map->per_count, tables, &planes, from, count);
    else
        find_light(layout, map, tables, &planes, from, count);
    if (colours > 1)
        mix_planes(map, &planes, count);
    for (int c = 0; c < colours; c++)
        for (int x = 0; x < count; x++)
            planes.of[c][x] = encode_srgb(planes.of[c][x], white);
    for (int64_t x = 0; x < count; x++) {
        UNROLLED
        for (int c = 0; c < colours; c++) {
            const int64_t i = x * layout.channels + c;
            if (layout.type == SAMPLE_F32)
                ((float *)to)[i] = sum_to_float(planes.of[c][x]);
            else
                store_sample(to, i, layout.type, round_to_sample(planes.of[c][x], white));
        }
    }
}

SPECIALISED void convert_pixels(enum sample_type type, const struct op *op, const float *tables,
                                uint8_t *restrict to, const uint8_t *restrict from, int64_t count) {
    const int channels = op->in.layout.channels, size = pixel_bytes(op->in.layout);
    for (; count > 0; count -= PLANE_PIXELS) {
        const int pixels = (int)min64(PLANE_PIXELS, count);
        if (channels == 1)
            convert_piece(make_layout(1, type), op->params, tables, to, from, pixels);
        else if (channels == 2)
            convert_piece(make_layout(2, type), op->params, tables, to, from, pixels);
        else if (channels == 3)
            convert_piece(make_layout(3, type), op->params, tables, to, from, pixels);
        else
            convert_piece(make_layout(4, type), op->params, tables, to, from, pixels);
        to += (ptrdiff_t)pixels * size;
        from += (ptrdiff_t)pixels * size;
    }
}

VECTORISED_FMA static void convert_to_srgb(const struct op *op, const void *tables,
                                           uint8_t *restrict to, const uint8_t *restrict from,
                                           int64_t count) {
    const struct layout layout = op->in.layout;
    if (layout.type == SAMPLE_U8)
        convert_pixels(SAMPLE_U8, op, tables, to, from, count / layout.channels);
    else if (layout.type == SAMPLE_U16)
        convert_pixels(SAMPLE_U16, op, tables, to, from, count / layout.channels);
    else
        convert_pixels(SAMPLE_F32, op, tables, to, from, count / layout.channels);
    restore_alpha(layout, to, from, count);
}

static void srgb_band(const struct op *op, const struct task *task, void *scratch) {
    map_band(convert_to_srgb, op, task, task->tables);
}

static double srgb_cost(const struct op *op) {
    return ((const struct colour_map *)op->params)->curve_points == 0 ? 5 : 0.9;
}

static const struct op_kind srgb_op = {
    .name = "srgb", .cpu = srgb_band, .gpu = ON_GPU(launch_srgb), .cost = srgb_cost};

struct colour_cache *colour_cache_create(cuimg_error *error) {
    struct colour_cache *cache = allocate(1, sizeof *cache, error);
    if (cache)
        *cache = (struct colour_cache){.lock = PTHREAD_MUTEX_INITIALIZER};
    return cache;
}

void colour_cache_clear(struct colour_cache *cache) {
    for (; cache->count > 0; cache->count--) {
        buffer_free(&cache->entries[cache->count - 1].profile);
        free(cache->entries[cache->count - 1].tables);
    }
    cache->bytes = 0;
}

/* Sets *found, unless the cache lacks them and is full. The caller holds the lock, so that threads
 * wait for large tables rather than each making them. */
static bool find_tables(struct colour_cache *cache, struct bytes profile, struct layout layout,
                        const struct colour_tables **found, cuimg_error *error) {
    struct cached_tables *entry = cache->entries, *end = entry + cache->count;
    while (entry < end && !(same_layout(entry->layout, layout) &&
                            same_bytes(buffer_bytes(&entry->profile), profile)))
        entry++;
    if (entry == end && (cache->count == CACHED_PROFILES || cache->bytes >= CACHED_BYTES))
        return true;
    if (entry == end) {
        *entry = (struct cached_tables){.layout = layout,
                                        .tables = make_colour_tables(profile, layout, error)};
        if (!entry->tables || !append_bytes(&entry->profile, profile, error)) {
            free(entry->tables);
            return false;
        }
        cache->bytes += profile.size + entry->tables->size;
        cache->count++;
    }
    *found = entry->tables;
    return true;
}

static struct op *add_op(struct plan *plan, const struct colour_tables *tables,
                         cuimg_error *error) {
    return plan_pointwise(plan, &srgb_op, plan->out.layout, &tables->map, sizeof tables->map,
                          error);
}

static bool plan_uncached(struct plan *plan, cuimg_error *error) {
    struct colour_tables *tables = make_colour_tables(plan->profile, plan->out.layout, error);
    struct op *op = tables ? add_op(plan, tables, error) : NULL;
    const bool ok = op && op_copy_tables(op, tables->values, tables->size, error);
    free(tables);
    return ok;
}

bool plan_srgb(struct plan *plan, struct colour_cache *cache, cuimg_error *error) {
    if (plan->profile.size == 0 || plan->made_srgb)
        return true;
    plan->made_srgb = true;
    if (plan->bilevel) /* a threshold's black and white are sRGB's too */
        return true;
    plan->keeps_bilevel = false;
    const struct colour_tables *tables = NULL;
    pthread_mutex_lock(&cache->lock);
    const bool ok = find_tables(cache, plan->profile, plan->out.layout, &tables, error);
    pthread_mutex_unlock(&cache->lock);
    if (!tables)
        return ok && plan_uncached(plan, error);
    struct op *op = add_op(plan, tables, error);
    if (op)
        op_borrow_tables(op, tables->values, tables->size);
    return op != NULL;
}
