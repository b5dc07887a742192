/* Numbers in text. */
#pragma once

/* Reads a decimal number with a point, whatever the process's locale. Returns what follows it, or
 * NULL if the text does not start with a finite one. */
const char *parse_number(const char *text, double *number);
