/* What the px_ tests share. */
#ifndef PX_CHECK_H
#define PX_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "praxo.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)
#define CHECK_TEXT(got, want) check_text(got, want, __FILE__, __LINE__)
#define CHECK_JSON(arena, value, want) CHECK_TEXT(px_stringify(arena, value), want)

static inline void check_that(bool holds, const char *condition, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    exit(1);
}

static inline void check_text(const char *got, const char *want, const char *file, int line) {
    if (got && strcmp(got, want) == 0) return;
    fprintf(stderr, "%s:%d: got %.2000s, want %.2000s\n", file, line, got ? got : "NULL", want);
    exit(1);
}

static inline char *repeated(PxArena *arena, char letter, size_t count) {
    return (char *)memset(px_arena_alloc(arena, count + 1), letter, count);
}

#endif
