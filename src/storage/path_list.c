#include "storage/path_list.h"

#include <iconv.h>
#include <string.h>
#include <unistd.h>

#include "core/input.h"
#include "core/path.h"
#include "formats/bytes.h"
#include "storage/selection.h"

/* Windows PowerShell redirects into UTF-16. */
static bool convert_from_utf16(struct buffer *text, cuimg_error *error) {
    struct buffer converted = {0};
    if (!buffer_reserve(&converted, 2 * text->size, error))
        return false;
    char *from = (char *)text->data, *to = (char *)converted.data;
    size_t left = text->size, room = converted.capacity;
    iconv_t conversion = iconv_open("UTF-8", "UTF-16");
    const bool ok = iconv(conversion, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(conversion);
    converted.size = converted.capacity - room;
    buffer_free(text);
    *text = converted;
    return ok || fail(error, CUIMG_ERROR_USAGE, "not valid UTF-16; save the list as UTF-8");
}

/* Takes off the spaces and quotes that editors and spreadsheets add, and turns Windows' slashes. */
static void tidy(const char *line, char path[PATH_MAX]) {
    static const char PADDING[] = " \t\x1a";
    line += strspn(line, PADDING);
    size_t length = strlen(line);
    while (length > 0 && strchr(PADDING, line[length - 1]))
        length--;
    const bool quoted = length >= 2 && line[0] == '"' && line[length - 1] == '"';
    for (size_t i = quoted; i < length - quoted; i++) {
        i += quoted && line[i] == '"' && line[i + 1] == '"' && i + 2 < length;
        *path++ = (char)(line[i] == '\\' ? '/' : line[i]);
    }
    *path = '\0';
}

static bool add_path(struct names *names, char *path, cuimg_error *error) {
    return !*path ||
           names_add(names, is_standard_stream(path) ? "./-" : squeeze_slashes(path), error);
}

/* A line is taken as it stands wherever that names a file. */
static bool add_line(struct names *names, char *line, cuimg_error *error) {
    char tidied[PATH_MAX];
    if (strlen(line) >= PATH_MAX)
        return fail(error, CUIMG_ERROR_USAGE, "a line is longer than any path");
    tidy(line, tidied);
    const bool literal = strcmp(tidied, line) == 0 || access(line, F_OK) == 0;
    return add_path(names, literal ? line : tidied, error);
}

static bool add_lines(struct names *names, struct buffer *text, cuimg_error *error) {
    if ((starts_with(buffer_bytes(text), LITERAL_BYTES("\xff\xfe")) ||
         starts_with(buffer_bytes(text), LITERAL_BYTES("\xfe\xff"))) &&
        !convert_from_utf16(text, error))
        return false;
    if (memchr(text->data, '\0', text->size))
        return fail_with_remedy(error, CUIMG_REMEDY_NUL_SEPARATED, CUIMG_ERROR_USAGE,
                                "the list holds NUL bytes");
    if (!buffer_append(text, "", 1, error))
        return false;
    struct bytes lines = buffer_bytes(text);
    take_prefix(&lines, LITERAL_BYTES("\uFEFF"));
    char *rest = (char *)lines.data;
    bool ok = true;
    while (ok && rest)
        ok = add_line(names, strsep(&rest, "\r\n"), error);
    return ok;
}

static bool add_nul_separated(struct names *names, struct buffer *text, cuimg_error *error) {
    bool ok = buffer_append(text, "", 1, error);
    for (size_t at = 0; ok && at < text->size;) {
        char *path = (char *)text->data + at;
        at += strlen(path) + 1;
        ok = add_path(names, path, error);
    }
    return ok;
}

static bool point_at_paths(struct path_list *result, char *const *named, int named_count,
                           cuimg_error *error) {
    const int64_t count = named_count + names_count(&result->names);
    if (count > INT_MAX)
        return fail(error, CUIMG_ERROR_USAGE, "a run takes at most %d files", INT_MAX);
    result->paths = (char **)allocate((size_t)count, sizeof(char *), error);
    if (!result->paths)
        return false;
    for (int i = 0; i < count; i++)
        result->paths[i] =
            i < named_count ? named[i] : (char *)name_at(&result->names, i - named_count);
    result->count = (int)count;
    return true;
}

bool path_list_read(struct path_list *result, char *const *named, int named_count, const char *list,
                    bool nul_separated, cuimg_error *error) {
    *result = (struct path_list){0};
    struct buffer text = {0};
    const bool ok = read_file(unless_standard(list), &text, error) &&
                    (nul_separated ? add_nul_separated : add_lines)(&result->names, &text, error) &&
                    point_at_paths(result, named, named_count, error);
    buffer_free(&text);
    if (!ok)
        error_prefix(error, "%s", list);
    return ok;
}

void path_list_free(struct path_list *result) {
    names_free(&result->names);
    free((void *)result->paths);
}
