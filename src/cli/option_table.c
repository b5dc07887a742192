#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "cli/options.h"

enum {
    FILTER = 1 << COMMAND_FILTER,
    VERIFY = 1 << COMMAND_VERIFY,
    COMPARE = 1 << COMMAND_COMPARE,
    STATS = 1 << COMMAND_STATS,
    INFO = 1 << COMMAND_INFO,
    DEVICES = 1 << COMMAND_DEVICES,
    HELP = 1 << COMMAND_HELP,
    READERS = FILTER | VERIFY | COMPARE | STATS | INFO,
    ALL = READERS | DEVICES | HELP,
};

enum { MAX_THREADS = 1024, MAX_QUALITY = 100, MAX_ZLIB_LEVEL = 9 };
/* Up to here a double holds every whole number. */
#define MAX_EXACT 0x1p53

static bool expected(const char *what, const char *text, cuimg_error *error) {
    return refuse(error, "expected %s, not '%.200s'", what, text);
}

static bool parse_flag(const struct option_kind *kind, const char *text, void *field,
                       cuimg_error *error) {
    *(bool *)field = true;
    return true;
}

static bool parse_text(const struct option_kind *kind, const char *text, void *field,
                       cuimg_error *error) {
    *(const char **)field = text;
    return true;
}

static bool parse_path(const struct option_kind *kind, const char *text, void *field,
                       cuimg_error *error) {
    return *text ? parse_text(kind, text, field, error) : expected("a path", text, error);
}

static bool parse_pattern(const struct option_kind *kind, const char *text, void *field,
                          cuimg_error *error) {
    struct patterns *patterns = field;
    if (patterns->count == MAX_PATTERNS)
        return refuse(error, "at most %d patterns can be given", MAX_PATTERNS);
    patterns->list[patterns->count++] = text;
    return *text || expected("a pattern", text, error);
}

/* Returns what follows a finite decimal number, or NULL. */
static const char *scan_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    const bool decimal = end > text && end <= text + strspn(text, "+-.0123456789eE");
    return decimal && isfinite(*number) ? end : NULL;
}

static bool parse_in_range(const struct option_kind *kind, const char *text, bool whole,
                           double *number, cuimg_error *error) {
    const char *end = scan_number(text, number);
    if (end && !*end && *number >= kind->min && *number <= kind->max &&
        (!whole || *number == floor(*number)))
        return true;
    const char *what = whole ? "a whole number" : "a number";
    if (kind->max >= MAX_EXACT)
        return refuse(error, "expected %s of at least %g, not '%.200s'", what, kind->min, text);
    return refuse(error, "expected %s from %.10g to %.10g, not '%.200s'", what, kind->min,
                  kind->max, text);
}

static bool parse_real(const struct option_kind *kind, const char *text, void *field,
                       cuimg_error *error) {
    return parse_in_range(kind, text, false, field, error);
}

static bool parse_int(const struct option_kind *kind, const char *text, void *field,
                      cuimg_error *error) {
    double number;
    if (!parse_in_range(kind, text, true, &number, error))
        return false;
    *(int *)field = (int)number;
    return true;
}

static bool parse_count(const struct option_kind *kind, const char *text, void *field,
                        cuimg_error *error) {
    double number;
    if (!parse_in_range(kind, text, true, &number, error))
        return false;
    *(uint64_t *)field = (uint64_t)number;
    return true;
}

static bool parse_size(const struct option_kind *kind, const char *text, void *field,
                       cuimg_error *error) {
    static const char UNITS[] = "KMGT";
    double bytes = 0;
    const char *rest = scan_number(text, &bytes);
    for (int i = 0; rest && UNITS[i]; i++) {
        if (strncasecmp(rest, &UNITS[i], 1) == 0) {
            bytes = ldexp(bytes, 10 * (i + 1));
            rest += rest[1] == 'i' ? 2 : 1;
            break;
        }
    }
    if (!rest || (*rest && strcasecmp(rest, "B") != 0) || bytes < 1 || bytes > MAX_EXACT)
        return expected("a size such as 512M or 4G", text, error);
    *(uint64_t *)field = (uint64_t)bytes;
    return true;
}

/* Returns what follows the digits, or NULL. */
static const char *scan_index(const char *text, int *index) {
    const size_t digits = strspn(text, "0123456789");
    const long number = strtol(text, NULL, 10);
    *index = (int)number;
    return digits > 0 && number <= INT_MAX ? text + digits : NULL;
}

static bool parse_device(const struct option_kind *kind, const char *text, void *field,
                         cuimg_error *error) {
    static const char *const NAMES[] = {
        [CUIMG_DEVICE_AUTO] = "auto", [CUIMG_DEVICE_CPU] = "cpu", [CUIMG_DEVICE_CUDA] = "cuda"};
    cuimg_runner_options *runner = field;
    for (size_t mode = 0; mode < COUNT_OF(NAMES); mode++) {
        if (strncmp(text, NAMES[mode], strlen(NAMES[mode])) != 0)
            continue;
        runner->device = (cuimg_device)mode;
        runner->gpu_index = 0;
        const char *rest = text + strlen(NAMES[mode]);
        if (mode == CUIMG_DEVICE_CUDA && *rest == ':')
            rest = scan_index(rest + 1, &runner->gpu_index);
        if (rest && !*rest)
            return true;
    }
    return expected("auto, cpu, cuda or cuda:N", text, error);
}

static bool parse_shard(const struct option_kind *kind, const char *text, void *field,
                        cuimg_error *error) {
    cuimg_shard *shard = field;
    const char *rest = scan_index(text, &shard->index);
    rest = rest && *rest == '/' ? scan_index(rest + 1, &shard->count) : NULL;
    return (rest && !*rest && shard->index < shard->count) ||
           expected("I/N with I from 0 to N-1", text, error);
}

static bool parse_format(const struct option_kind *kind, const char *text, void *field,
                         cuimg_error *error) {
    const char *format = *(const char **)field = cuimg_format_named(text + (*text == '.'));
    return format || expected(cuimg_format_names(), text, error);
}

static bool parse_quality(const struct option_kind *kind, const char *text, void *field,
                          cuimg_error *error) {
    cuimg_save_options *save = field;
    save->quality = 0;
    save->keep_quality = strcmp(text, "keep") == 0;
    return save->keep_quality || parse_int(kind, text, &save->quality, error);
}

static bool parse_compression(const struct option_kind *kind, const char *text, void *field,
                              cuimg_error *error) {
    cuimg_save_options *save = field;
    save->use_zlib = true;
    return parse_int(kind, text, &save->zlib_level, error);
}

static bool parse_subsampling(const struct option_kind *kind, const char *text, void *field,
                              cuimg_error *error) {
    const bool halved = strcmp(text, "420") == 0 || strcmp(text, "4:2:0") == 0;
    *(int *)field = halved ? 420 : 444;
    return halved || strcmp(text, "444") == 0 || strcmp(text, "4:4:4") == 0 ||
           expected("420 or 444", text, error);
}

static bool parse_strip(const struct option_kind *kind, const char *text, void *field,
                        cuimg_error *error) {
    cuimg_save_options *save = field;
    if (!text)
        save->strip = true;
    else if (strcmp(text, "all") == 0)
        save->strip = save->strip_colour = true;
    else if (strcmp(text, "gps") == 0)
        save->strip_gps = true;
    else
        return expected("all or gps", text, error);
    return true;
}

static bool parse_positive(const struct option_kind *kind, const char *text, void *field,
                           cuimg_error *error) {
    const char *end = scan_number(text, field);
    return (end && !*end && *(double *)field > 0) || expected("a number above 0", text, error);
}

static bool parse_raw(const struct option_kind *kind, const char *text, void *field,
                      cuimg_error *error) {
    static const char *const TYPES[] = {
        [CUIMG_U8] = ":u8", [CUIMG_U16] = ":u16", [CUIMG_F32] = ":f32", [CUIMG_F64] = ":f64"};
    int width = 0, height = 0, channels = 1;
    const char *rest = scan_index(text, &width);
    rest = rest && *rest == 'x' ? scan_index(rest + 1, &height) : NULL;
    if (rest && *rest == 'x')
        rest = scan_index(rest + 1, &channels);
    const bool sized =
        rest && width > 0 && height > 0 && channels > 0 && channels <= CUIMG_MAX_CHANNELS;
    for (size_t type = 0; sized && type < COUNT_OF(TYPES); type++) {
        if (strcmp(rest, TYPES[type]) == 0) {
            *(cuimg_shape *)field = (cuimg_shape){width, height, channels, (cuimg_sample)type, 0};
            return true;
        }
    }
    return expected("WxH or WxHxC, with 1 to 4 channels, and then :u8, :u16, :f32 or :f64", text,
                    error);
}

#define VALUE(name, parser) .field = offsetof(struct options, name), .parse = parser
#define FLAG(name) VALUE(name, parse_flag)
#define NUMBER(name, parser, least, most) VALUE(name, parser), .min = (least), .max = (most)

const struct option_kind option_kinds[] = {
    {"device", 0, FILTER | VERIFY | STATS, "auto|cpu|cuda[:N]",
     "where to work; auto, the default, adds the GPU when that saves time",
     VALUE(runner, parse_device)},
    {"threads", 0, READERS, "N", "CPU threads; by default, as many as the process may run",
     NUMBER(runner.threads, parse_int, 1, MAX_THREADS)},
    {"gpu-memory", 0, FILTER | VERIFY | STATS, "SIZE",
     "the most GPU memory to take, such as 2G; by default it follows what is free",
     VALUE(runner.gpu_memory, parse_size)},

    {"format", 0, FILTER, "F", "the outputs' format, which in a directory is their extension too",
     VALUE(runner.save.format, parse_format)},
    {"quality", 0, FILTER, "N|keep",
     "of JPEG or WebP, from 1 to 100, or a JPEG input's own; 92 by default",
     NUMBER(runner.save, parse_quality, 1, MAX_QUALITY)},
    {"lossless", 0, FILTER, NULL, "write WebP that keeps every sample", FLAG(runner.save.lossless)},
    {"subsampling", 0, FILTER, "420|444", "of a JPEG's colour; by default 444 from quality 95 on",
     VALUE(runner.save.subsampling, parse_subsampling)},
    {"progressive", 0, FILTER, NULL, "write progressive JPEG", FLAG(runner.save.progressive)},
    {"compression", 0, FILTER, "0-9", "write PNG with zlib at this level, which is slower",
     NUMBER(runner.save, parse_compression, 0, MAX_ZLIB_LEVEL)},
    {"strip", 0, FILTER, "all|gps",
     "leave out metadata but the colours' description; or that too; or only the position",
     VALUE(runner.save, parse_strip), .value_optional = true},
    {"no-orient", 0, READERS, NULL, "take pixels as they are stored, whatever EXIF's orientation",
     FLAG(runner.load.no_orient)},
    {"first-frame", 0, READERS, NULL, "take the first image of a file that holds several",
     FLAG(runner.load.first_frame)},
    {"pages", 0, READERS, NULL,
     "take each page of a TIFF or PNM file; outputs are NAME_p0001.EXT and so on",
     FLAG(runner.pages)},
    {"labels", 0, READERS, NULL, "take samples as class numbers, which no step may mix",
     FLAG(runner.load.labels)},
    {"seed", 0, FILTER | VERIFY, "N", "for the steps' random choices; 0 by default",
     NUMBER(runner.seed, parse_count, 0, MAX_EXACT)},
    {"max-pixels", 0, READERS, "N", "refuse larger images; 2^32 by default",
     NUMBER(runner.max_pixels, parse_count, 1, MAX_EXACT)},

    {"overwrite", 'f', FILTER | COMPARE, NULL, "replace files that exist",
     FLAG(runner.save.overwrite)},
    {"resume", 0, FILTER, NULL, "make only the outputs that are missing or out of date",
     FLAG(resume)},
    {"dry-run", 0, FILTER, NULL, "list what would be made, and write nothing", FLAG(dry_run)},
    {"shard", 0, FILTER, "I/N", "take share I, from 0, of N shares of the files",
     VALUE(shard, parse_shard)},
    {"files-from", 0, FILTER, "FILE", "read inputs from FILE, one a line; they keep their paths",
     VALUE(files_from, parse_path)},
    {"null", '0', FILTER, NULL, "in that list, NUL ends each path", FLAG(nul_separated)},
    {"exclude", 0, FILTER, "GLOB",
     "leave out the files and directories that match; may be repeated",
     VALUE(exclude, parse_pattern)},
    {"copy-others", 0, FILTER, NULL, "copy the files that are not images too", FLAG(copy_others)},
    {"report", 0, FILTER, "FILE", "write each file's outcome to FILE, as JSON Lines",
     VALUE(report, parse_path)},

    {"max-diff", 0, COMPARE | VERIFY, "N", "allow samples to differ by this much",
     NUMBER(max_diff, parse_real, 0, INFINITY)},
    {"rtol", 0, COMPARE | VERIFY, "R", "and by this share of B's sample besides",
     NUMBER(rtol, parse_real, 0, INFINITY)},
    {"min-psnr", 0, COMPARE | VERIFY, "DB", "allow differences down to this PSNR",
     NUMBER(min_psnr, parse_real, 0, INFINITY)},
    {"min-ssim", 0, COMPARE | VERIFY, "S", "allow differences down to this SSIM",
     NUMBER(min_ssim, parse_real, -1, 1)},
    {"range", 0, COMPARE | VERIFY, "R",
     "the peak for PSNR and SSIM; by default white, or the range of B's floats",
     VALUE(range, parse_positive)},
    {"ignore-border", 0, COMPARE | VERIFY, "N", "leave out N pixels at each edge",
     NUMBER(ignore_border, parse_int, 0, INT_MAX)},
    {"raw", 0, COMPARE, "WxH[xC]:TYPE", "read a file with no header as u8, u16, f32 or f64",
     VALUE(raw, parse_raw)},
    {"diff", 0, COMPARE, "PATH", "write heat maps of the differences", VALUE(diff, parse_path)},
    {"rows", 0, STATS, NULL, "print the sum of each row, as CSV", FLAG(rows)},
    {"columns", 0, STATS, NULL, "print the sum of each column, as CSV", FLAG(columns)},
    {"check", 0, INFO, NULL, "decode each file to its end, to find damage", FLAG(check)},

    {"timing", 0, FILTER, NULL, "say which device worked, and where the time went",
     FLAG(runner.timing)},
    {"json", 0, READERS | DEVICES, NULL, "print JSON Lines", FLAG(json)},
    {"verbose", 'v', ALL, NULL, "say more, such as which device was chosen and why", FLAG(verbose)},
    {"quiet", 'q', ALL, NULL, "say nothing but errors", FLAG(quiet)},
    {"man", 0, HELP, NULL, "print the manual page, in roff", FLAG(man)},
    {"completions", 0, HELP, "bash|zsh|fish", "print the script that completes commands there",
     VALUE(completions, parse_text)},
    {"help", 'h', ALL, NULL, "print this help", FLAG(help)},
    {"version", 0, ALL, NULL, "print the version", FLAG(version)},
    {0},
};

_Static_assert(COUNT_OF(option_kinds) <= MAX_OPTIONS, "the parser has no room for more options");
