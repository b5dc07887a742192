#include "formats/gif/pixels.h"

#include <gif_lib.h>

static int on_read(GifFileType *gif, GifByteType *to, int wanted) {
    struct bytes *rest = gif->UserData;
    const size_t size = (size_t)min64(wanted, (int64_t)rest->size);
    memcpy(to, rest->data, size);
    *rest = bytes_after(*rest, size);
    return (int)size;
}

static bool explain(int code, cuimg_error *error) {
    if (code == D_GIF_ERR_READ_FAILED)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the GIF ends within its pixels");
    if (code == D_GIF_ERR_EOF_TOO_SOON)
        return fail(error, CUIMG_ERROR_CORRUPT, "the GIF is damaged: its pixels end too soon");
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return fail(error, CUIMG_ERROR_MEMORY, "out of memory in giflib");
    return fail(error, CUIMG_ERROR_CORRUPT, "the GIF is damaged: its pixels have a wrong code");
}

static bool read_frame(GifFileType *gif, const struct bitmap *bitmap, uint8_t *rows) {
    /* An interlaced frame has the first four passes, and another only the last. */
    static const struct { int first, step; } passes[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0, 1}};
    enum { INTERLACED_PASSES = 4 };
    if (DGifGetImageDesc(gif) != GIF_OK)
        return false;
    const GifImageDesc *frame = &gif->Image;
    uint8_t *corner = rows + frame->Top * bitmap->pitch + frame->Left;
    for (int pass = frame->Interlace ? 0 : INTERLACED_PASSES;
         pass < INTERLACED_PASSES + !frame->Interlace; pass++)
        for (int y = passes[pass].first; y < frame->Height; y += passes[pass].step)
            if (DGifGetLine(gif, corner + y * bitmap->pitch, frame->Width) != GIF_OK)
                return false;
    return true;
}

bool decompress_gif_frame(const struct bitmap *bitmap, struct bytes file, uint8_t *rows,
                          cuimg_error *error) {
    if (bitmap->background != 0)
        memset(rows, bitmap->background, (size_t)(bitmap->pitch * bitmap->height));
    struct bytes rest = file;
    int code = 0;
    GifFileType *gif = DGifOpen(&rest, on_read, &code);
    /* The header has been checked, so only memory can be lacking, whatever the code says. */
    if (!gif)
        return explain(D_GIF_ERR_NOT_ENOUGH_MEM, error);
    rest = bytes_after(file, bitmap->offset + 1);
    const bool ok = read_frame(gif, bitmap, rows) || explain(gif->Error, error);
    DGifCloseFile(gif, &code);
    return ok;
}
