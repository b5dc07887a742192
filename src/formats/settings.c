#include "formats/settings.h"

#include <string.h>

#include "formats/jpeg/jpeg.h"
#include "formats/png/png.h"
#include "formats/webp/webp.h"

void warn_of_unused_settings(const struct format *format, const struct write_options *options,
                             cuimg_warnings *warnings) {
    const bool jpeg = format == &jpeg_format, webp = format == &webp_format;
    const struct {
        const char *name;
        bool given, used;
    } settings[] = {
        {", quality", options->quality_given, jpeg || (webp && !options->lossless)},
        {", quality keep", options->keep_quality, jpeg},
        {", lossless", options->lossless, webp},
        {", subsampling", options->subsampling != 0, jpeg},
        {", progressive", options->progressive, jpeg},
        {", compression", options->compression != FAST_COMPRESSION, format == &png_format},
    };
    char names[sizeof ", quality, quality keep, lossless, subsampling, progressive, compression"];
    char *end = names;
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].given && !settings[i].used)
            end = stpcpy(end, settings[i].name);
    if (end > names)
        warning_add(warnings, "setting not used", "not used for a %s.%s file: %s",
                    webp && options->lossless ? "lossless " : "", format->name,
                    names + strlen(", "));
}
