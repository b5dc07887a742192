#include "cli/page.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { PAGE_WIDTH = 80, INDENT_WIDTH = 2, TEXT_COLUMN = 28, TERM_GAP = 2 };

void phrase_add(struct phrase *phrase, const char *format, ...) {
    const size_t length = strlen(phrase->text);
    va_list args;
    va_start(args, format);
    vsnprintf(phrase->text + length, sizeof phrase->text - length, format, args);
    va_end(args);
}

/* Fills lines that start at `margin`, the first of which has been written up to `column`. */
static void wrap(const char *text, int column, int margin) {
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > PAGE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        const int gap = column <= margin ? margin - column : 1;
        column += printf("%*s%.*s", gap, "", length, text);
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}

static void terminal_heading(const char *title) {
    printf("\n%s:\n", title);
}

static void terminal_paragraph(int indent, const char *text) {
    wrap(text, 0, indent * INDENT_WIDTH);
}

static void terminal_item(int indent, const char *term, const char *text) {
    int column = printf("%*s%s", indent * INDENT_WIDTH, "", term);
    if (column + TERM_GAP > TEXT_COLUMN) {
        putchar('\n');
        column = 0;
    }
    wrap(text, column, TEXT_COLUMN);
}

static void terminal_example(int indent, const char *line) {
    printf("%*s%s\n", indent * INDENT_WIDTH, "", line);
}

const struct page_style terminal_style = {terminal_heading, terminal_paragraph, terminal_item,
                                          terminal_example};

/* A line of text, in which nothing is a request and a dash is the one that people type. */
static void roff_line(const char *font, const char *text) {
    printf("\\&%s", font);
    for (; *text; text++) {
        if (*text == '\\')
            fputs("\\e", stdout);
        else if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '|')
            fputs("|\\:", stdout); /* a long list of choices may break here */
        else
            putchar(*text);
    }
    puts(*font ? "\\fR" : "");
}

/* The body of a section is the first level. */
static void roff_block(int indent, const char *request) {
    printf("%s%s\n", indent > 1 ? ".RS\n" : "", request);
}

static void roff_end_block(int indent) {
    if (indent > 1)
        puts(".RE");
}

static void roff_heading(const char *title) {
    fputs(".SH ", stdout);
    for (; *title; title++)
        putchar(toupper((unsigned char)*title));
    putchar('\n');
}

static void roff_paragraph(int indent, const char *text) {
    roff_block(indent, ".PP");
    roff_line("", text);
    roff_end_block(indent);
}

static void roff_item(int indent, const char *term, const char *text) {
    roff_block(indent, ".TP");
    roff_line("\\fB", term);
    roff_line("", text);
    roff_end_block(indent);
}

static void roff_example(int indent, const char *line) {
    roff_block(indent, ".PP\n.EX");
    roff_line("", line);
    puts(".EE");
    roff_end_block(indent);
}

const struct page_style roff_style = {roff_heading, roff_paragraph, roff_item, roff_example};
