/* Sets text on standard output, for a terminal or as a man page. */
#pragma once

struct page_style {
    void (*heading)(const char *title);
    /* `indent` counts levels, as it does for an item. */
    void (*paragraph)(int indent, const char *text);
    void (*item)(int indent, const char *term, const char *text);
    /* A line to be typed, which is never wrapped. */
    void (*example)(int indent, const char *line);
};

extern const struct page_style terminal_style, roff_style;

/* A short text that is put together from pieces. All zero is empty. */
struct phrase {
    char text[1024];
};

void phrase_add(struct phrase *phrase, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
