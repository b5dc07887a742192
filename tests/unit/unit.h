/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The project has a macro of this name. */
#undef fail
#undef fail_msg
#define fail_msg(format, ...) (print_error(format "\n", ##__VA_ARGS__), _fail(__FILE__, __LINE__))
