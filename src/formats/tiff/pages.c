#include "formats/tiff/pages.h"

#include "formats/bytes.h"

enum { DESCRIPTION_START = 128, METAMORPH_UIC2 = 33629 };

/* A walk along the chain of directories. Brent's method finds a loop in it. */
struct walk {
    const struct tiff_file *file;
    cuimg_warnings *warnings;
    uint64_t next, landmark, steps;
    double reduced_width; /* of the page it started from, if that is marked as reduced; else 0 */
    uint64_t bytes;       /* of the directories so far, which do not overlap in a sound file */
};

static bool take_step(struct walk *walk, struct directory *directory, cuimg_error *error) {
    *directory = (struct directory){0};
    if (walk->next == walk->landmark || walk->bytes > walk->file->input.size)
        return fail(error, CUIMG_ERROR_CORRUPT, "the TIFF is damaged: its pages form a loop");
    if ((walk->steps & (walk->steps - 1)) == 0)
        walk->landmark = walk->next;
    walk->steps++;
    if (!directory_read(directory, walk->file, walk->next, error))
        return false;
    walk->bytes += (uint64_t)(directory->count * walk->file->sizes.entry);
    walk->next = directory->next;
    return true;
}

/* The bits of NewSubfileType that make a directory something other than a page. */
static bool read_role(const struct directory *directory, int *role, cuimg_error *error) {
    double type, old_type;
    if (!read_number(directory, TIFFTAG_SUBFILETYPE, &type, error) ||
        !read_number(directory, TIFFTAG_OSUBFILETYPE, &old_type, error))
        return false;
    *role = (int)((uint64_t)type & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) |
            (old_type == OFILETYPE_REDUCEDIMAGE ? FILETYPE_REDUCEDIMAGE : 0);
    return true;
}

/* A file may mark all of its pages as reduced. Then only a narrower image is a thumbnail. */
static bool walk_from(struct walk *walk, const struct directory *page, cuimg_error *error) {
    int role;
    *walk =
        (struct walk){walk->file, walk->warnings, page->next, .landmark = page->offset, .steps = 1};
    return read_role(page, &role, error) &&
           (role != FILETYPE_REDUCEDIMAGE ||
            read_number(page, TIFFTAG_IMAGEWIDTH, &walk->reduced_width, error));
}

/* Gives 0 at the end of the chain. */
static bool find_page(struct walk *walk, uint64_t *page, cuimg_error *error) {
    for (*page = 0; *page == 0 && walk->next != 0;) {
        struct directory directory;
        int role;
        double width;
        const bool ok = take_step(walk, &directory, error) && read_role(&directory, &role, error) &&
                        read_number(&directory, TIFFTAG_IMAGEWIDTH, &width, error);
        directory_free(&directory);
        if (!ok)
            return false;
        if (role == 0 || (role == FILETYPE_REDUCEDIMAGE && walk->reduced_width > 0 &&
                          width >= walk->reduced_width))
            *page = directory.offset;
        if (role == FILETYPE_MASK)
            warning_add(walk->warnings, "mask left out", "the transparency mask is left out");
    }
    return true;
}

/* Cameras use TIFF's structure, and put a preview where a reader looks first. */
static bool check_not_raw(const struct directory *first, int role, cuimg_error *error) {
    const struct bytes start = first->file->input.loaded;
    const bool raw =
        find_field(first, TIFFTAG_DNGVERSION).tag ||
        starts_with(bytes_after(start, IFD_HEADER_BYTES), LITERAL_BYTES("CR\2\0")) ||
        (role != 0 && find_field(first, TIFFTAG_SUBIFD).tag && find_field(first, TIFFTAG_MAKE).tag);
    return !raw || fail(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read camera raw files");
}

/* A thumbnail may come first. It is the page if the file has nothing else. */
static bool open_first_page(struct walk *walk, struct directory *page, cuimg_error *error) {
    int role;
    uint64_t later = 0;
    if (!take_step(walk, page, error) || !read_role(page, &role, error) ||
        !check_not_raw(page, role, error) || (role != 0 && !find_page(walk, &later, error)))
        return false;
    if (later == 0)
        return role == 0 || !find_field(page, TIFFTAG_SUBIFD).tag ||
               fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "cuimg cannot read a TIFF whose picture is a part of its thumbnail");
    directory_free(page);
    return directory_read(page, walk->file, later, error);
}

static bool begins(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* MetaMorph, ImageJ beyond 4 GiB, and tifffile if asked, store a stack's other images after the
 * first, uncompressed and without directories. */
static bool check_no_hidden_pages(const struct directory *first, const char *description,
                                  cuimg_error *error) {
    static const char key[] = "\nimages=";
    const char *images = begins(description, "ImageJ=") ? strstr(description, key) : NULL;
    const bool hidden = (images && strtol(images + strlen(key), NULL, 10) > 1) ||
                        strstr(description, "\"truncated\": true") ||
                        find_field(first, METAMORPH_UIC2).count > 1;
    return !hidden || fail(error, CUIMG_ERROR_UNSUPPORTED,
                           "cuimg cannot read the images of a stack that has only one directory");
}

/* SubIFDs mostly hold a thumbnail or a pyramid's levels, so a damaged one is no loss. */
static bool check_no_page_in_sub_ifd(const struct directory *page, cuimg_error *error) {
    struct ifd_entry first = find_field(page, TIFFTAG_SUBIFD);
    if (!first.valid || first.count == 0)
        return true;
    first.count = 1;
    struct directory child = {0};
    double offset, width, child_width;
    int role;
    const bool ok = read_field_number(page->file, first, &offset, error) &&
                    directory_read(&child, page->file, (uint64_t)offset, error) &&
                    read_role(&child, &role, error) &&
                    read_number(&child, TIFFTAG_IMAGEWIDTH, &child_width, error) &&
                    read_number(page, TIFFTAG_IMAGEWIDTH, &width, error);
    directory_free(&child);
    if (!ok)
        return leave_out_damaged(DAMAGED_EXIF, "a SubIFD", NULL, error);
    return role != 0 || child_width < width ||
           fail(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read the images in a TIFF's SubIFDs");
}

/* From the first page, a caller that takes every page has the whole chain checked. So it cannot go
 * round a loop, and hears of a cut file at once. */
static bool find_second_page(struct walk *walk, const struct directory *first, uint64_t *second,
                             const struct read_options *options, cuimg_error *error) {
    char description[DESCRIPTION_START];
    double compression;
    if (!check_no_page_in_sub_ifd(first, error) ||
        !read_text_start(first, TIFFTAG_IMAGEDESCRIPTION, description, sizeof description, error) ||
        !read_number(first, TIFFTAG_COMPRESSION, &compression, error))
        return false;
    if (walk->next == 0)
        return compression > COMPRESSION_NONE || check_no_hidden_pages(first, description, error);
    /* Aperio's slides do not mark the levels of their pyramid. */
    if (begins(description, "Aperio ") && find_field(first, TIFFTAG_TILEWIDTH).tag)
        return true;
    if (!find_page(walk, second, error))
        return false;
    for (uint64_t page = *second; options->pages && page != 0;)
        if (!find_page(walk, &page, error))
            return false;
    return true;
}

bool open_page(struct directory *page, uint64_t *next_page, const struct tiff_file *file,
               const struct read_options *options, cuimg_error *error) {
    struct walk walk = {.file = file,
                        .warnings = options->warnings,
                        .next = options->page ? options->page : file->first_directory,
                        .landmark = UINT64_MAX};
    *next_page = 0;
    if (options->page != 0)
        return take_step(&walk, page, error) && check_no_page_in_sub_ifd(page, error) &&
               walk_from(&walk, page, error) && find_page(&walk, next_page, error);
    if (!open_first_page(&walk, page, error) || !walk_from(&walk, page, error))
        return false;
    if (find_second_page(&walk, page, next_page, options, error))
        return true;
    if (error->status != CUIMG_ERROR_CORRUPT && error->status != CUIMG_ERROR_UNSUPPORTED)
        return false;
    if (options->first_frame && !options->pages) {
        *error = (cuimg_error){0};
        return true;
    }
    error_prefix(error, "after the first page");
    error->remedy = CUIMG_REMEDY_FIRST_ALONE;
    return false;
}
