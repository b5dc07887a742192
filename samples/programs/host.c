/* Filters a file in host memory, on all cores:  host STEPS INPUT OUTPUT */
#include <stdio.h>

#include <cuimg.h>

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s STEPS INPUT OUTPUT\n", argv[0]);
        return 2;
    }
    cuimg_error error;
    cuimg_image image = {0};
    cuimg_filter *filter = cuimg_filter_parse(argv[1], &error);
    cuimg_context *context = filter ? cuimg_context_create(NULL, &error) : NULL;

    const bool ok = context && cuimg_load(context, argv[2], NULL, &image, &error) &&
                    cuimg_filter_run(context, filter, &image, &image, &error) &&
                    cuimg_save(context, &image, argv[3], NULL, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);

    cuimg_image_free(&image);
    cuimg_context_free(context);
    cuimg_filter_free(filter);
    return ok ? 0 : 1;
}
