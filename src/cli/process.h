/* What the command does to its process, and the library never would. */
#pragma once

#include "cli/commands.h"

/* Before any other thread starts. */
void prepare_process(void);

/* From now on, a signal that ends the process first removes its unfinished files. Threads that
 * exist already would get round that, so there must be none. */
void clean_up_on_signals(void);

/* Flushes standard output. Returns `code`, or a worse one if that fails. */
enum exit_code finish_standard_output(enum exit_code code);

/* Leaves without waiting for other threads or for any library's teardown. */
_Noreturn void exit_at_once(enum exit_code code);
