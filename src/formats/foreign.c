#include "formats/foreign.h"

#include <strings.h>

#define SIGNATURE(name, pattern)                                                                   \
    { name, pattern, sizeof(pattern) - 1 }

/* A dot in a pattern matches any byte. */
static const struct signature {
    const char *name, *pattern;
    size_t size;
} SIGNATURES[] = {
    SIGNATURE("AVIF", "....ftypavi"),
    SIGNATURE("HEIC", "....ftyphei"),
    SIGNATURE("HEIC", "....ftyphev"),
    SIGNATURE("HEIC", "....ftypmif1"),
    SIGNATURE("HEIC", "....ftypmsf1"),
    SIGNATURE("camera raw", "....ftypcrx "),
    SIGNATURE("camera raw", "FUJIFILMCCD-RAW"),
    SIGNATURE("TGA", "\0\0\x02\0\0\0\0\0\0\0\0\0"),
    SIGNATURE("TGA", "\0\0\x03\0\0\0\0\0\0\0\0\0"),
    SIGNATURE("TGA", "\0\0\x0a\0\0\0\0\0\0\0\0\0"),
    SIGNATURE("TGA", "\0\0\x0b\0\0\0\0\0\0\0\0\0"),
    SIGNATURE("JPEG XL", "\0\0\0\x0cJXL "),
    SIGNATURE("JPEG 2000", "\0\0\0\x0cjP  "),
    SIGNATURE("JPEG 2000", "\xff\x4f\xff\x51"),
    SIGNATURE("OpenEXR", "v/1\x01"),
    SIGNATURE("Radiance HDR", "#?RADIANCE"),
    SIGNATURE("Photoshop", "8BPS\0"),
    SIGNATURE("QOI", "qoif\0"),
    SIGNATURE("PAM", "P7\n"),
    SIGNATURE("PFM", "PF\n"),
    SIGNATURE("PFM", "Pf\n"),
};

static const char *const EXTENSIONS[] = {
    "avif", "heic", "heif", "jxl", "jp2", "j2k", "exr", "psd", "qoi", "pam",
    "pfm",  "ico",  "dng",  "cr2", "cr3", "nef", "arw", "orf", "raf", "rw2",
};

static bool matches(const struct signature *signature, struct bytes start) {
    if (start.size < signature->size)
        return false;
    for (size_t i = 0; i < signature->size; i++)
        if (signature->pattern[i] != '.' && (uint8_t)signature->pattern[i] != start.data[i])
            return false;
    return true;
}

const char *foreign_format(struct bytes start) {
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        if (matches(&SIGNATURES[i], start))
            return SIGNATURES[i].name;
    return NULL;
}

bool is_foreign_extension(const char *extension) {
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++)
        if (strcasecmp(extension, EXTENSIONS[i]) == 0)
            return true;
    return false;
}
