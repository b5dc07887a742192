#include "formats/metadata/comments.h"

#include "formats/metadata/preview.h"
#include "formats/metadata/xmp_names.h"

/* Stands before a comment's bytes. */
struct sizes {
    size_t text, png_chunk;
};

bool comment_add(struct buffer *comments, struct comment comment, cuimg_error *error) {
    const struct sizes sizes = {comment.text.size, comment.png_chunk.size};
    return sizes.text + sizes.png_chunk == 0 || holds_jpeg(comment.text) ||
           is_encoded_picture(comment.text) ||
           (buffer_append(comments, &sizes, sizeof sizes, error) &&
            append_bytes(comments, comment.text, error) &&
            append_bytes(comments, comment.png_chunk, error));
}

bool take_comment(struct bytes *rest, struct comment *comment) {
    struct sizes sizes;
    if (rest->size == 0)
        return false;
    memcpy(&sizes, rest->data, sizeof sizes);
    comment->text = (struct bytes){rest->data + sizeof sizes, sizes.text};
    comment->png_chunk = (struct bytes){end_of(comment->text), sizes.png_chunk};
    *rest = bytes_between(end_of(comment->png_chunk), end_of(*rest));
    return true;
}

/* Empty for a text without one. */
static struct bytes keyword_of(const struct comment *comment) {
    const uint8_t *text = comment->text.data, *end = memmem(text, comment->text.size, ": ", 2);
    return bytes_between(text, end ? end : text);
}

/* ImageMagick repeats EXIF's tags and XMP's properties, under the keyword PREFIX:NAME. */
static bool is_copied_tag(const struct comment *comment) {
    const struct bytes keyword = keyword_of(comment);
    return contains(keyword, LITERAL_BYTES(":")) && !contains(keyword, LITERAL_BYTES(" "));
}

static bool is_position(const struct comment *comment) {
    const struct bytes keyword = keyword_of(comment);
    const uint8_t *colon = memrchr(keyword.data, ':', keyword.size);
    return (is_copied_tag(comment) || comment->png_chunk.size > 0) &&
           names_position(colon ? bytes_between(colon + 1, end_of(keyword)) : keyword);
}

static bool may_hold_position(const struct comment *comment) {
    return is_position(comment) || starts_with(comment->text, LITERAL_BYTES("exif:MakerNote"));
}

/* ImageMagick notes the file's dates, and repeats what the profile and EXIF say. Its copies of a
 * position stay out of a TIFF's description too, from which they could not be stripped. */
static bool is_bookkeeping(const struct comment *comment) {
    static const char *const keywords[] = {"date:", "icc:", "png:", "jpeg:", "Software: "};
    static const char *const rights[] = {"exif:Artist", "exif:Copyright"};
    return comment->png_chunk.size > 0 &&
           (starts_with_any(comment->text, keywords, COUNT_OF(keywords)) ||
            (is_copied_tag(comment) && is_position(comment)) ||
            (starts_with(comment->text, LITERAL_BYTES("exif:")) &&
             !starts_with_any(comment->text, rights, COUNT_OF(rights))));
}

static bool matters(const struct comment *comment) {
    static const char *const signatures[] = {"CREATOR: gd-jpeg",
                                             "CREATOR: GIMP",
                                             "Created with GIMP",
                                             "Created with The GIMP",
                                             "Created by GIMP",
                                             "Created by IrfanView",
                                             "Lavc",
                                             "File written by Adobe"};
    return !is_bookkeeping(comment) &&
           !starts_with_any(comment->text, signatures, COUNT_OF(signatures));
}

static bool describes_grid(const struct comment *comment) {
    static const char *const keywords[] = {
        "exif:Orientation", "exif:Pixel",          "exif:ExifImage",   "exif:ImageWidth",
        "exif:ImageLength", "exif:XResolution",    "exif:YResolution", "exif:FocalPlane",
        "exif:SubjectArea", "exif:SubjectLocation"};
    return starts_with_any(comment->text, keywords, COUNT_OF(keywords));
}

static bool is_binary(const struct comment *comment) {
    return comment->png_chunk.size == 0 &&
           contains(without_final_zeros(comment->text), LITERAL_BYTES("\0"));
}

static bool any_comment(const struct buffer *comments, bool (*test)(const struct comment *)) {
    struct comment comment;
    for (struct bytes rest = buffer_bytes(comments); take_comment(&rest, &comment);)
        if (test(&comment))
            return true;
    return false;
}

bool comments_matter(const struct buffer *comments) {
    return any_comment(comments, matters);
}

bool comments_have_position(const struct buffer *comments) {
    return any_comment(comments, is_position);
}

void comments_follow(struct buffer *comments, const struct revision *revision,
                     const struct metadata_room *room) {
    struct bytes rest = buffer_bytes(comments);
    struct comment comment;
    comments->size = 0;
    for (const uint8_t *start = rest.data; take_comment(&rest, &comment); start = rest.data) {
        if ((revision->strip_gps && may_hold_position(&comment)) ||
            (!revision->same_grid && describes_grid(&comment)) ||
            (!room->named_comments && is_bookkeeping(&comment)))
            continue;
        if (room->comments && !room->binary_comments && is_binary(&comment)) {
            warning_add(revision->warnings, "comment left out",
                        "a comment that is not text has no place in the output, and is left out");
            continue;
        }
        memmove(comments->data + comments->size, start, (size_t)(rest.data - start));
        comments->size += (size_t)(rest.data - start);
    }
}
