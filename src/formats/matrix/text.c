#include "formats/matrix/text.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "core/number.h"
#include "formats/bytes.h"
#include "kernels/common/arithmetic.h"

enum { MAX_CELL_BYTES = 400 }; /* any double, written out in full */

/* Flags for what stands between the numbers of a line. */
enum separator {
    BLANKS = 1,
    SEMICOLON = 2,
    SPACED_COMMA = 4,
    BARE_COMMA = 8,
    IN_DIGITS = 16,       /* a bare comma that might as well be part of one number */
    TWO_BARE_COMMAS = 32, /* in a row, which cannot both be decimal */
};

struct reader {
    struct buffer matrix; /* a struct matrix, whose sides are set last */
    int64_t rows, columns;
    int64_t line, first_row_line;
    int64_t fraction_rows; /* that are like 0,5 */
};

static bool is_one_of(uint8_t c, const char *set) {
    return c && strchr(set, c);
}

static struct bytes take(struct bytes *text, size_t size) {
    const struct bytes taken = {text->data, size};
    *text = bytes_after(*text, size);
    return taken;
}

static struct bytes take_until(struct bytes *text, const char *stops) {
    size_t size = 0;
    while (size < text->size && !is_one_of(text->data[size], stops))
        size++;
    return take(text, size);
}

static void skip_blanks(struct bytes *text) {
    while (text->size && is_one_of(*text->data, " \t"))
        take(text, 1);
}

/* What a spreadsheet writes for a formula that failed looks like a comment, and is none. */
static bool is_error_cell(struct bytes text) {
    static const char *const cells[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                        "#NUM!", "#NAME?",  "#NULL!"};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        if (starts_with(text, (struct bytes){(const uint8_t *)cells[i], strlen(cells[i])}))
            return true;
    return false;
}

/* Without its comment, and without the empty cells that spreadsheets leave at its end. */
static struct bytes take_line(struct bytes *text) {
    struct bytes line = take_until(text, "#\r\n");
    const struct bytes comment = take_until(text, "\r\n");
    if (is_error_cell(comment))
        line.size += comment.size;
    if (!take_prefix(text, LITERAL_BYTES("\r\n")))
        take(text, 1);
    while (line.size && is_one_of(line.data[line.size - 1], " \t,;"))
        line.size--;
    skip_blanks(&line);
    return line;
}

static struct bytes take_cell(struct bytes *line) {
    if (!take_prefix(line, LITERAL_BYTES("\"")))
        return take_until(line, " \t,;");
    const struct bytes cell = take_until(line, "\"");
    take(line, 1);
    return cell;
}

/* Follows a cell that is not empty, and is followed by more of the line. */
static unsigned take_separator(struct bytes *line) {
    const uint8_t *start = line->data;
    skip_blanks(line);
    const bool comma = take_prefix(line, LITERAL_BYTES(","));
    const bool semicolon = !comma && take_prefix(line, LITERAL_BYTES(";"));
    skip_blanks(line);
    if (!comma)
        return semicolon ? SEMICOLON : BLANKS;
    if (line->data > start + 1)
        return SPACED_COMMA;
    return isdigit(start[-1]) && isdigit(start[1]) ? BARE_COMMA | IN_DIGITS : BARE_COMMA;
}

static bool fail_for_decimal_comma(cuimg_error *error) {
    return fail(error, CUIMG_ERROR_USAGE,
                "seems to have a decimal comma, or commas in thousands; write 0.5 and 1000, and "
                "separate all numbers in the same way");
}

static bool parse_cell(struct bytes cell, double *value, cuimg_error *error) {
    if (cell.size == 0)
        return fail(error, CUIMG_ERROR_USAGE, "has an empty cell; write 0 for zero");
    if (contains(cell, LITERAL_BYTES(",")))
        return fail_for_decimal_comma(error);
    char text[1 + MAX_CELL_BYTES + 1] = "-";
    const size_t sign = take_prefix(&cell, LITERAL_BYTES("\u2212")); /* the typeset minus */
    const size_t size = (size_t)min64((int64_t)cell.size, MAX_CELL_BYTES);
    memcpy(text + sign, cell.data, size);
    if (parse_number(text, value) == text + sign + cell.size && fabs(*value) <= FLT_MAX)
        return true;
    char *end;
    const bool too_large = !(fabs(strtod(text, &end)) <= FLT_MAX) && !*end;
    return fail(error, CUIMG_ERROR_USAGE, "has '%.40s', which is not a %s", text,
                too_large ? "finite number within the range of a float" : "number");
}

static bool check_separators(unsigned separators, cuimg_error *error) {
    /* Commas are spaced unevenly where columns are padded to one width. */
    const unsigned rivals = BLANKS | SEMICOLON | (separators & TWO_BARE_COMMAS ? 0 : SPACED_COMMA);
    if ((separators & IN_DIGITS) && (separators & rivals))
        return fail_for_decimal_comma(error);
    if ((separators & SEMICOLON) && separators != SEMICOLON)
        return fail(error, CUIMG_ERROR_USAGE,
                    "mixes semicolons with other separators; give each row a line of its own");
    return true;
}

/* As in 0,05 or 1,000. */
static bool starts_with_padding_zero(struct bytes text) {
    return text.size >= 2 && text.data[0] == '0' && isdigit(text.data[1]);
}

/* Two numbers, or one with a decimal comma: only the other rows can tell. */
static bool is_like_fraction(struct bytes line) {
    take_prefix(&line, LITERAL_BYTES("-"));
    return take_prefix(&line, LITERAL_BYTES("0,")) && take_until(&line, " \t,;.-+\"").size > 0 &&
           line.size == 0;
}

static bool read_cells(struct reader *reader, struct bytes line, int64_t *count,
                       cuimg_error *error) {
    unsigned separators = 0, previous = 0;
    for (*count = 1; *count <= MAX_MATRIX_SIDE; ++*count) {
        double value;
        if (!parse_cell(take_cell(&line), &value, error) ||
            !buffer_append(&reader->matrix, &value, sizeof value, error))
            return false;
        if (line.size == 0)
            return check_separators(separators, error);
        const unsigned separator = take_separator(&line);
        if ((separator & IN_DIGITS) && starts_with_padding_zero(line))
            return fail_for_decimal_comma(error);
        separators |= separator | (separator & previous & BARE_COMMA ? TWO_BARE_COMMAS : 0);
        previous = separator;
    }
    return fail(error, CUIMG_ERROR_USAGE, "is over the limit of %d columns", MAX_MATRIX_SIDE);
}

static bool read_row(struct reader *reader, struct bytes line, cuimg_error *error) {
    int64_t count;
    if (reader->rows == MAX_MATRIX_SIDE)
        return fail(error, CUIMG_ERROR_USAGE, "is over the limit of %d rows", MAX_MATRIX_SIDE);
    if (!read_cells(reader, line, &count, error))
        return false;
    reader->fraction_rows += is_like_fraction(line);
    if (reader->rows++ == 0) {
        reader->columns = count;
        reader->first_row_line = reader->line;
    }
    return count == reader->columns ||
           fail(error, CUIMG_ERROR_USAGE,
                "has %" PRId64 " number%s, but line %" PRId64 " has %" PRId64, count,
                count == 1 ? "" : "s", reader->first_row_line, reader->columns);
}

static bool read_rows(struct reader *reader, struct bytes text, cuimg_error *error) {
    if (contains(text, LITERAL_BYTES("\0")))
        return fail(error, CUIMG_ERROR_USAGE,
                    "is neither .npy nor plain text; if it is UTF-16, save it as UTF-8");
    take_prefix(&text, LITERAL_BYTES("\uFEFF"));
    for (reader->line = 1; text.size; reader->line++) {
        const struct bytes line = take_line(&text);
        if (line.size && !read_row(reader, line, error)) {
            error_prefix(error, "line %" PRId64, reader->line);
            return false;
        }
    }
    if (reader->rows == 0)
        return fail(error, CUIMG_ERROR_USAGE, "has no numbers");
    return reader->fraction_rows < reader->rows ||
           fail(error, CUIMG_ERROR_USAGE,
                "line %" PRId64 ": seems to have a decimal comma; write 0.5 for one number, or "
                "0, 5 for two",
                reader->first_row_line);
}

struct matrix *matrix_parse_text(struct bytes text, cuimg_error *error) {
    struct reader reader = {0};
    const struct matrix header = {0};
    if (!buffer_append(&reader.matrix, &header, sizeof header, error) ||
        !read_rows(&reader, text, error)) {
        buffer_free(&reader.matrix);
        return NULL;
    }
    struct matrix *matrix = (struct matrix *)reader.matrix.data;
    matrix->rows = reader.rows;
    matrix->columns = reader.columns;
    return matrix;
}
