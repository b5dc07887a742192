#include "formats/admission.h"

#include "core/resources.h"

/* The header was judged against the size that the file had. */
static bool load(struct input *input, cuimg_error *error) {
    const uint64_t size = input->size;
    return input_load(input, error) &&
           (input->size == size ||
            fail(error, CUIMG_ERROR_CORRUPT, "truncated: the file shrank while it was read"));
}

bool admit(const struct decoder *decoder, struct shape shape, uint64_t file_bytes,
           const struct read_options *options, cuimg_error *error) {
    if (options->reading == READ_HEADER)
        return true;
    const int64_t kept = options->reading == READ_IMAGE ? row_bytes(shape) * shape.height : 0;
    const uint64_t needed = file_bytes + decoder->held_bytes + (uint64_t)kept;
    if (!check_memory("decoding it", needed, error))
        return false;
    if (options->claim)
        options->claim(options->claim_context, needed);
    return true;
}

bool load_rest(const struct decoder *decoder, struct shape shape, struct input *input,
               const struct read_options *options, cuimg_error *error) {
    return admit(decoder, shape, input->size, options, error) &&
           (options->reading == READ_HEADER || load(input, error));
}

bool load_for_header(struct input *input, cuimg_error *error) {
    return input_is_loaded(input) ||
           (check_memory("reading it", input->size, error) && load(input, error));
}

bool check_pages(const struct decoder *decoder, const struct read_options *options,
                 cuimg_error *error) {
    return decoder->next_page == 0 || options->first_frame || options->pages ||
           fail_with_remedy(error, CUIMG_REMEDY_FIRST_FRAME, CUIMG_ERROR_UNSUPPORTED,
                            "this file holds several images");
}
