/* cuimg: image filters that give the same bytes on the CPU and on every CUDA GPU.
 *
 *     cuimg_error error;
 *     cuimg_image image = {0};
 *     cuimg_filter *filter = cuimg_filter_parse("gray,smooth,resize=50%", &error);
 *     if (!filter || !cuimg_load(NULL, "in.png", NULL, &image, &error) ||
 *         !cuimg_filter_run(NULL, filter, &image, &image, &error) ||
 *         !cuimg_save(NULL, &image, "out.png", NULL, &error))
 *         fprintf(stderr, "%s\n", error.message);
 *     cuimg_image_free(&image);
 *     cuimg_filter_free(filter);
 *
 * Rules that hold for every function:
 *
 * - One that can fail returns false or NULL, and says why in `error` unless that is NULL. It then
 *   leaves nothing to free, and does not change the structures that it would have filled.
 * - Options that are zero have their defaults, and NULL options are all zero.
 * - Any number of threads may share a context, a filter, a device plan, or an image that none of
 *   them changes.
 * - The library never prints or exits, and leaves the environment, the signal handlers and the
 *   thread's current CUDA device as they are. It starts CUDA only when asked about a GPU.
 *
 * Build with `pkg-config --cflags --libs cuimg`, or link the CMake target cuimg::cuimg. */
#ifndef CUIMG_H
#define CUIMG_H

#include "cuimg/batch.h"
#include "cuimg/catalogue.h"
#include "cuimg/context.h"
#include "cuimg/device.h"
#include "cuimg/errors.h"
#include "cuimg/files.h"
#include "cuimg/filters.h"
#include "cuimg/images.h"
#include "cuimg/listing.h"
#include "cuimg/loader.h"
#include "cuimg/loops.h"
#include "cuimg/measure.h"
#include "cuimg/runner.h"
#include "cuimg/tensors.h"

#endif
