#include "cli/hints.h"

#include <stdio.h>

static const char *hint_for(cuimg_remedy remedy, enum command command) {
    const bool needs_gpu = command == COMMAND_VERIFY;
    switch (remedy) {
    case CUIMG_REMEDY_NONE:
    case CUIMG_REMEDY_OTHER_READER:
        break;
    case CUIMG_REMEDY_OVERWRITE:
        return "; --overwrite replaces what exists";
    case CUIMG_REMEDY_IN_PLACE:
        return "; --overwrite lets a file be its own output";
    case CUIMG_REMEDY_RESUME:
        return "; --resume makes what is missing or out of date, and --overwrite everything";
    case CUIMG_REMEDY_RESUME_OVERWRITE:
        return "; with --overwrite too, --resume replaces just such files";
    case CUIMG_REMEDY_FORMAT:
        return ", or give --format";
    case CUIMG_REMEDY_NUL_SEPARATED:
        return "; give -0 if they separate its paths, or else save it as UTF-8";
    case CUIMG_REMEDY_FIRST_FRAME:
        return command == COMMAND_FILTER
                   ? "; --first-frame takes the first image alone"
                   : "; --first-frame takes the first image alone, and --pages each page of a TIFF "
                     "or PNM";
    case CUIMG_REMEDY_MAX_PIXELS:
        return ", which --max-pixels sets";
    case CUIMG_REMEDY_PAGES:
        return "; --pages writes a file for each, and --first-frame takes the first alone";
    case CUIMG_REMEDY_FIRST_ALONE:
        return "; --first-frame, without --pages, takes the first page alone";
    case CUIMG_REMEDY_USE_CPU:
        return needs_gpu ? "" : ", or use --device cpu";
    case CUIMG_REMEDY_LESS_GPU_MEMORY:
        return needs_gpu
                   ? "; lower --gpu-memory, or stop other programs on the GPU"
                   : "; lower --gpu-memory, stop other programs on the GPU, or use --device cpu";
    case CUIMG_REMEDY_MORE_GPU_MEMORY:
        return needs_gpu ? "; raise --gpu-memory" : "; raise --gpu-memory, or use --device auto";
    }
    return "";
}

struct explanation explain(const cuimg_error *error, enum command command) {
    struct explanation explanation;
    snprintf(explanation.text, sizeof explanation.text, "%s%s", error->message,
             hint_for(error->remedy, command));
    return explanation;
}
