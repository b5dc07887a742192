/* Writes JSON Lines. A line holds its stream's lock, so threads may share the stream. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *stream;
    bool needs_comma;
};

/* Each line is one object. */
struct json json_begin_line(FILE *stream);
void json_end_line(struct json *json);

/* Everywhere, `key` is NULL inside an array. */
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL is null. A byte that is not UTF-8 becomes \udcNN, which Python's os.fsencode() undoes. */
void json_string(struct json *json, const char *key, const char *text);
/* With the digits to read it back exactly; null unless it is finite. */
void json_number(struct json *json, const char *key, double number);
void json_integer(struct json *json, const char *key, int64_t number);
void json_bool(struct json *json, const char *key, bool value);
void json_numbers(struct json *json, const char *key, const double *numbers, int count);
