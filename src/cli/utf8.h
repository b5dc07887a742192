/* File names are bytes, which may or may not be UTF-8. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The length of the well-formed character that starts `text`, or 0 if there is none. */
int utf8_decode(const char *text, uint32_t *character);

/* Whether a terminal or a reader of lines would act on the character, rather than show it. */
bool is_control_character(uint32_t character);
