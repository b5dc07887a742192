/* Free text: a JPEG's comments and a PNG's text chunks, one after another in a buffer. */
#pragma once

#include "formats/bytes.h"
#include "formats/metadata/metadata.h"

struct comment {
    struct bytes text;      /* starts with "KEYWORD: " if it was named other than "Comment" */
    struct bytes png_chunk; /* that it came in, if it did */
};

/* Passes over an empty one, and one that holds a preview. */
bool comment_add(struct buffer *comments, struct comment comment, cuimg_error *error);

/* Takes the next from the front of the buffer's bytes; false at their end. */
bool take_comment(struct bytes *rest, struct comment *comment);

/* Whether any says more than which program wrote the file, and when. */
bool comments_matter(const struct buffer *comments);
bool comments_have_position(const struct buffer *comments);

void comments_follow(struct buffer *comments, const struct revision *revision,
                     const struct metadata_room *room);
