#include "api/files.h"

#include "core/path.h"

bool given_file_open(struct given_file *file, const cuimg_load_options *options,
                     struct read_options *read, cuimg_error *error) {
    file->input = input_of_memory(file->bytes);
    file->input.name = options->name;
    if (file->entry)
        file->input = file->entry->input;
    if (file->path && !input_open(&file->input, file->path, &file->buffer, error))
        return false;
    read->pages = options->page != 0;
    read->page = read->pages ? options->page - CUIMG_FIRST_PAGE : 0;
    return read->page == 0 || read->page < file->input.size ||
           fail(error, CUIMG_ERROR_USAGE, "there is no page at that place");
}

void given_file_close(struct given_file *file) {
    if (file->entry) {
        /* The context may go before the entry, and a read that failed may have moved the bytes. */
        file->input.pool = NULL;
        file->input.loaded = buffer_bytes(&file->entry->buffer);
        file->entry->input = file->input;
        return;
    }
    input_close(&file->input);
    buffer_free(&file->buffer);
}

struct read_options import_load_options(const cuimg_context *context,
                                        const cuimg_load_options *options) {
    return (struct read_options){.max_pixels = context_max_pixels(context),
                                 .first_frame = options->first_frame,
                                 .keep_non_finite = options->exact,
                                 .labels = options->labels,
                                 .warnings = options->warnings};
}

bool import_save_options(const cuimg_save_options *options, const char *path,
                         const struct format **format, struct write_options *write,
                         cuimg_error *error) {
    *format = options->format ? format_named(options->format) : path ? format_of_path(path) : NULL;
    if (!*format)
        return fail(error, CUIMG_ERROR_USAGE, "the %s must be one of %s",
                    options->format || !path ? "format" : "extension", format_names());
    return import_write_options(options, write, error);
}

bool import_write_options(const cuimg_save_options *options, struct write_options *write,
                          cuimg_error *error) {
    if (options->quality < 0 || options->quality > MAX_QUALITY)
        return fail(error, CUIMG_ERROR_USAGE, "the quality must be from 1 to %d, not %d",
                    MAX_QUALITY, options->quality);
    if (options->zlib_level < 0 || options->zlib_level > (options->use_zlib ? MAX_ZLIB_LEVEL : 0))
        return fail(error, CUIMG_ERROR_USAGE, "zlib_level must be from 0 to %d, and needs use_zlib",
                    MAX_ZLIB_LEVEL);
    if (options->subsampling != 0 && options->subsampling != 420 && options->subsampling != 444)
        return fail(error, CUIMG_ERROR_USAGE, "the subsampling must be 420 or 444, not %d",
                    options->subsampling);
    if (options->keep_quality && options->quality)
        return fail(error, CUIMG_ERROR_USAGE, "give a quality or keep_quality, not both");
    *write = (struct write_options){
        .quality = options->quality ? options->quality : DEFAULT_QUALITY,
        .quality_given = options->quality != 0,
        .lossless = options->lossless,
        .compression = options->use_zlib ? options->zlib_level : FAST_COMPRESSION,
        .subsampling = options->subsampling,
        .progressive = options->progressive,
        .keep_quality = options->keep_quality,
        .strip = options->strip,
        .strip_colour = options->strip_colour,
        .strip_gps = options->strip_gps};
    return true;
}

struct output save_destination(const char *path, const cuimg_save_options *options) {
    /* To a library, "-" is a file like any other. What is replaced may be the only copy. */
    return output_to(is_standard_stream(path) ? "./-" : path,
                     options->overwrite ? REPLACE_INPUT : REPLACE_NOTHING, NULL);
}

void export_warnings(const cuimg_warnings *warnings, const cuimg_save_options *options) {
    for (int i = 0; i < warnings->count; i++)
        warning_add(options->warnings, warnings->list[i].kind, "%s", warnings->list[i].message);
    if (options->profile_dropped)
        *options->profile_dropped = has_warning(warnings, PROFILE_DROPPED);
}

bool about_file(const char *path, bool ok, cuimg_error *error) {
    if (!ok && path)
        error_prefix(error, "%s", path);
    return ok;
}
