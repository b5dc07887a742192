#include "formats/tiff/storage.h"

#include <inttypes.h>

#include "core/image.h"

enum { LINEAR_RAW = 34892, INKS = 4 };

/* A small picture may lie in a tile of the usual size. */
static const uint64_t ORDINARY_TILE_PIXELS = 1 << 20;

#define refuse(error, ...) fail(error, CUIMG_ERROR_UNSUPPORTED, "cuimg cannot read " __VA_ARGS__)

/* TIFFGetFieldDefaulted() would assert on the predictor of a codec that has none. */
static int get_short(TIFF *tiff, uint32_t tag, int absent) {
    uint16_t value;
    return TIFFGetField(tiff, tag, &value) ? value : absent;
}

static int64_t get_long(TIFF *tiff, uint32_t tag, int64_t absent) {
    uint32_t value;
    return TIFFGetField(tiff, tag, &value) ? value : absent;
}

static bool check_colours(const struct tiff_storage *storage, TIFF *tiff, cuimg_error *error) {
    const int samples = storage->samples;
    switch (storage->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
        return true;
    case PHOTOMETRIC_RGB:
        return samples >= 3 || refuse(error, "RGB TIFF with %d channels", samples);
    case PHOTOMETRIC_PALETTE:
        return (samples <= 2 && !storage->is_float) || refuse(error, "this kind of palette TIFF");
    case PHOTOMETRIC_SEPARATED:
        if (samples != INKS || get_short(tiff, TIFFTAG_INKSET, INKSET_CMYK) != INKSET_CMYK)
            return refuse(error, "TIFF with inks other than CMYK");
        return !storage->is_float || refuse(error, "CMYK TIFF with float samples");
    case PHOTOMETRIC_YCBCR:
        return ((samples == 3 || samples == 1) && storage->bits == 8) ||
               refuse(error, "YCbCr TIFF with %d channels of %d bits", samples, storage->bits);
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
        return refuse(error, "Lab TIFF");
    case PHOTOMETRIC_LOGL:
    case PHOTOMETRIC_LOGLUV:
        return refuse(error, "LogLuv TIFF");
    case PHOTOMETRIC_CFA:
    case LINEAR_RAW:
        return refuse(error, "camera raw files");
    default:
        return refuse(error, "TIFF with photometric interpretation %d", storage->photometric);
    }
}

static bool check_samples(const struct tiff_storage *storage, int format, cuimg_error *error) {
    const int bits = storage->bits;
    if (storage->samples > MAX_CHANNELS)
        return refuse(error, "TIFF with more than four channels, and this has %d",
                      storage->samples);
    if (storage->is_float)
        return bits == 16 || bits == 32 || bits == 64 || refuse(error, "%d-bit float TIFF", bits);
    if (format == SAMPLEFORMAT_INT)
        return refuse(error, "TIFF with signed %d-bit integers", bits);
    if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
        return refuse(error, "TIFF with complex samples");
    return (bits >= 1 && bits <= 16) || refuse(error, "TIFF with %d-bit integers", bits);
}

/* The first sample after the colours is alpha. Others are kept as channels, whatever they are. */
static void describe_extra_samples(struct tiff_storage *storage, TIFF *tiff,
                                   const struct directory *page, cuimg_warnings *warnings) {
    uint16_t count = 0;
    const uint16_t *kinds;
    if (!TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) || count == 0 ||
        storage->photometric == PHOTOMETRIC_SEPARATED)
        return;
    const bool one_alpha = count == 1 && has_alpha(storage->samples);
    storage->premultiplied = one_alpha && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
    /* Some write RGBA without the tag, which libtiff then makes up. */
    if (!one_alpha ||
        (kinds[0] == EXTRASAMPLE_UNSPECIFIED && find_field(page, TIFFTAG_EXTRASAMPLES).tag))
        warning_add(warnings, "unnamed channels",
                    "the file does not say what its %d channels are, so they are taken as %s",
                    storage->samples, channels_name(storage->samples));
}

static bool describe_pixels(struct tiff_storage *storage, TIFF *tiff, const struct directory *page,
                            cuimg_error *error) {
    const int format = get_short(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    storage->samples = get_short(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    storage->bits = get_short(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    storage->is_float = format == SAMPLEFORMAT_IEEEFP;
    storage->photometric = get_short(tiff, TIFFTAG_PHOTOMETRIC,
                                     storage->samples >= 3 ? PHOTOMETRIC_RGB
                                     : storage->bits == 1  ? PHOTOMETRIC_MINISWHITE
                                                           : PHOTOMETRIC_MINISBLACK);
    double stated;
    if (!read_number(page, TIFFTAG_PHOTOMETRIC, &stated, error))
        return false;
    if (stated == PHOTOMETRIC_PALETTE && storage->photometric != PHOTOMETRIC_PALETTE)
        return fail(error, CUIMG_ERROR_CORRUPT, "the TIFF is damaged: its palette is missing");
    if (get_long(tiff, TIFFTAG_IMAGEDEPTH, 1) != 1 || get_long(tiff, TIFFTAG_TILEDEPTH, 1) != 1)
        return refuse(error, "TIFF volumes");
    const bool too_many = storage->samples > MAX_CHANNELS;
    if (!(too_many || check_colours(storage, tiff, error)) ||
        !check_samples(storage, format, error))
        return false;
    if (storage->photometric == PHOTOMETRIC_YCBCR && storage->samples == 1)
        storage->photometric = PHOTOMETRIC_MINISBLACK;
    return true;
}

static bool describe_chroma(struct tiff_storage *storage, TIFF *tiff, cuimg_error *error) {
    storage->jpeg_converts = storage->photometric == PHOTOMETRIC_YCBCR &&
                             storage->compression == COMPRESSION_JPEG && storage->planes == 1;
    if (storage->jpeg_converts)
        storage->photometric = PHOTOMETRIC_RGB;
    uint16_t x = 1, y = 1;
    if (storage->photometric == PHOTOMETRIC_YCBCR)
        TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &x, &y);
    storage->block_width = x;
    storage->block_height = y;
    if ((x != 1 && x != 2 && x != 4) || (y != 1 && y != 2 && y != 4))
        return refuse(error, "TIFF whose chroma is subsampled %dx%d", x, y);
    return x * y == 1 || storage->planes == 1 ||
           refuse(error, "planar TIFF with subsampled chroma");
}

static bool describe_coding(struct tiff_storage *storage, TIFF *tiff, cuimg_error *error) {
    const int compression = storage->compression, bits = storage->bits;
    if (!TIFFIsCODECConfigured((uint16_t)compression)) {
        const TIFFCodec *codec = TIFFFindCODEC((uint16_t)compression);
        return refuse(error, "TIFF with compression %d (%s), which libtiff lacks", compression,
                      codec ? codec->name : "unknown");
    }
    if (compression == COMPRESSION_JPEG && bits != 8)
        return refuse(error, "TIFF with %d-bit JPEG", bits);
    if (compression == COMPRESSION_DEFLATE)
        storage->compression = COMPRESSION_ADOBE_DEFLATE;
    storage->reversed_bits = get_short(tiff, TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB;
    storage->big_endian = TIFFIsBigEndian(tiff);
    /* libtiff undoes the predictor of what it decodes itself. */
    const bool predicts =
        compression == COMPRESSION_LZW || storage->compression == COMPRESSION_ADOBE_DEFLATE;
    const int predictor = storage->predictor =
        predicts ? get_short(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE) : PREDICTOR_NONE;
    return predictor == PREDICTOR_NONE || (predictor == PREDICTOR_HORIZONTAL && bits % 8 == 0) ||
           (predictor == PREDICTOR_FLOATINGPOINT && storage->is_float) ||
           refuse(error, "TIFF with predictor %d on these samples", predictor);
}

static bool describe_segments(struct tiff_storage *storage, TIFF *tiff, uint64_t max_pixels,
                              cuimg_error *error) {
    storage->tiled = TIFFIsTiled(tiff);
    const int64_t width = storage->segment_width =
        storage->tiled ? get_long(tiff, TIFFTAG_TILEWIDTH, 1) : storage->width;
    const int64_t height = storage->segment_height =
        storage->tiled ? get_long(tiff, TIFFTAG_TILELENGTH, 1)
                       : min64(get_long(tiff, TIFFTAG_ROWSPERSTRIP, MAX_SIDE), storage->height);
    const uint64_t most = max_pixels > ORDINARY_TILE_PIXELS ? max_pixels : ORDINARY_TILE_PIXELS;
    if (!check_dimensions(width, height, most, error)) {
        error_prefix(error, storage->tiled ? "a tile" : "a strip");
        return false;
    }
    storage->across = ceil_div(storage->width, width);
    storage->down = ceil_div(storage->height, height);
    const int block_pixels = storage->block_width * storage->block_height;
    storage->line_bytes =
        block_pixels > 1
            ? ceil_div(width, storage->block_width) * (block_pixels + 2)
            : ceil_div(width * (storage->samples / storage->planes) * storage->bits, 8);
    /* Tiles that are much taller than the picture would be decoded for nothing, each in turn. */
    const uint64_t padded_pixels = (uint64_t)(storage->across * width) * (uint64_t)height;
    return padded_pixels / 4 <= most ||
           fail(error, CUIMG_ERROR_LIMIT, "a row of its tiles has too many pixels");
}

static bool check_segment(struct tiff_storage *storage, int64_t segment, uint64_t file_size,
                          cuimg_error *error) {
    const uint64_t offset = storage->offsets[segment], size = storage->sizes[segment];
    const uint64_t needed = storage->compression == COMPRESSION_NONE
                                ? (uint64_t)decoded_bytes(storage, segment_rows(storage, segment))
                                : size;
    const char *name = storage->tiled ? "tile" : "strip";
    if (is_absent(storage, segment)) {
        storage->sparse = true;
        return true;
    }
    if (offset > file_size || needed > file_size - offset)
        return fail(error, CUIMG_ERROR_CORRUPT,
                    "truncated: the file ends before %s %" PRId64 " of %" PRId64 " does", name,
                    segment + 1, segment_count(storage));
    if (size < needed || (offset == 0 && size > 0))
        return fail(error, CUIMG_ERROR_CORRUPT,
                    "the TIFF is damaged: %s %" PRId64 " is too short or has no place", name,
                    segment + 1);
    storage->largest_size = needed > storage->largest_size ? needed : storage->largest_size;
    return true;
}

static bool locate_segments(struct tiff_storage *storage, TIFF *tiff, const struct directory *page,
                            cuimg_error *error) {
    const int64_t count = segment_count(storage);
    if ((storage->tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff)) != count ||
        !TIFFGetField(tiff, TIFFTAG_STRIPOFFSETS, &storage->offsets) || !storage->offsets ||
        !TIFFGetField(tiff, TIFFTAG_STRIPBYTECOUNTS, &storage->sizes) || !storage->sizes)
        return fail(error, CUIMG_ERROR_CORRUPT,
                    "the TIFF is damaged: it lists too few strips or tiles for %" PRId64 "x%" PRId64
                    " pixels",
                    storage->width, storage->height);
    for (int64_t i = 0; i < count; i++)
        if (!check_segment(storage, i, page->file->input.size, error))
            return false;
    return true;
}

static bool describe(struct tiff_storage *storage, TIFF *tiff, const struct directory *page,
                     uint64_t max_pixels, cuimg_error *error) {
    *storage = (struct tiff_storage){.width = get_long(tiff, TIFFTAG_IMAGEWIDTH, 1),
                                     .height = get_long(tiff, TIFFTAG_IMAGELENGTH, 1),
                                     .compression =
                                         get_short(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE)};
    if (!describe_pixels(storage, tiff, page, error))
        return false;
    const bool planar = get_short(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    storage->planes = planar ? storage->samples : 1;
    return check_dimensions(storage->width, storage->height, max_pixels, error) &&
           describe_coding(storage, tiff, error) && describe_chroma(storage, tiff, error) &&
           describe_segments(storage, tiff, max_pixels, error) &&
           locate_segments(storage, tiff, page, error);
}

bool describe_storage(struct tiff_storage *storage, struct libtiff *libtiff,
                      const struct directory *page, uint64_t max_pixels, cuimg_warnings *warnings,
                      cuimg_error *error) {
    /* Old-style JPEG reads its stream to answer. */
    libtiff->opening = true;
    TIFF *tiff = libtiff_begin(libtiff);
    const bool ok = describe(storage, tiff, page, max_pixels, error);
    if (ok)
        describe_extra_samples(storage, tiff, page, warnings);
    libtiff->opening = false;
    return libtiff_end(libtiff, true, error) && ok;
}
