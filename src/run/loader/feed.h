/* The source that gives a loader's tickets to its runner. */
#pragma once

#include "run/loader/loader.h"

struct source feed_source(void);

/* The loader's lock is held for these. */

/* Frees the tickets, but for those that run, which are freed when they end. */
void feed_drop(struct loader *loader, struct ticket_list *tickets);

/* After any change to the epochs or the tickets: wakes whoever has something to do now. */
void feed_update(struct loader *loader);
