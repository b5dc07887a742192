#include "cli/json.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/utf8.h"

static void write_quoted(FILE *stream, const char *text) {
    putc_unlocked('"', stream);
    while (*text) {
        uint32_t character;
        const int length = utf8_decode(text, &character);
        if (length == 0)
            fprintf(stream, "\\udc%02x", (uint8_t)*text);
        else if (character == '"' || character == '\\')
            fprintf(stream, "\\%c", *text);
        else if (is_control_character(character))
            fprintf(stream, "\\u%04" PRIx32, character);
        else
            fwrite_unlocked(text, 1, (size_t)length, stream);
        text += length ? length : 1;
    }
    putc_unlocked('"', stream);
}

static void begin_value(struct json *json, const char *key) {
    if (json->needs_comma)
        fputs(", ", json->stream);
    json->needs_comma = true;
    if (key) {
        write_quoted(json->stream, key);
        fputs(": ", json->stream);
    }
}

static void begin_nest(struct json *json, const char *key, char bracket) {
    begin_value(json, key);
    fputc(bracket, json->stream);
    json->needs_comma = false;
}

static void end_nest(struct json *json, char bracket) {
    fputc(bracket, json->stream);
    json->needs_comma = true;
}

struct json json_begin_line(FILE *stream) {
    struct json json = {.stream = stream};
    flockfile(stream);
    begin_nest(&json, NULL, '{');
    return json;
}

void json_end_line(struct json *json) {
    fputs("}\n", json->stream);
    funlockfile(json->stream);
}

void json_begin_array(struct json *json, const char *key) {
    begin_nest(json, key, '[');
}

void json_end_array(struct json *json) {
    end_nest(json, ']');
}

void json_string(struct json *json, const char *key, const char *text) {
    begin_value(json, key);
    if (text)
        write_quoted(json->stream, text);
    else
        fputs("null", json->stream);
}

void json_number(struct json *json, const char *key, double number) {
    char text[32] = "null";
    for (int digits = DBL_DIG; isfinite(number) && digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    begin_value(json, key);
    fputs(text, json->stream);
}

void json_integer(struct json *json, const char *key, int64_t number) {
    begin_value(json, key);
    fprintf(json->stream, "%" PRId64, number);
}

void json_bool(struct json *json, const char *key, bool value) {
    begin_value(json, key);
    fputs(value ? "true" : "false", json->stream);
}

void json_numbers(struct json *json, const char *key, const double *numbers, int count) {
    json_begin_array(json, key);
    for (int i = 0; i < count; i++)
        json_number(json, NULL, numbers[i]);
    json_end_array(json);
}
