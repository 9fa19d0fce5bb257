/* The C Core's arena and JSON values, version 0.2.0. praxo.h includes this.  SPDX-License-Identifier: MIT
 *
 * Memory    Results live in the arena, until px_arena_free. One thread at a time may use an arena. A function
 *           that runs out of memory gives NULL, or leaves its array or object as it was.
 * Values    may be built by hand and read directly. A NULL argument is harmless, and a NULL value is written
 *           as null. In a string or a key, the bytes C0 80 stand for U+0000.
 * Limits    A JSON text has at most 64 MiB, and a value nests at most 10,000 deep.
 * Fork      In a child forked after loading, px_parse, px_stringify and px_repo_root give NULL.
 */
#ifndef PRAXO_VALUE_H
#define PRAXO_VALUE_H

#include <stdbool.h>
#include <stddef.h>

#define PRAXO_SDK_VERSION "0.2.0"
#define PRAXO_CORE_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PxArenaBlock PxArenaBlock;

typedef struct PxArena {
    PxArenaBlock *head;
} PxArena;

typedef enum PxType { PX_NULL, PX_BOOL, PX_NUM, PX_STR, PX_ARR, PX_OBJ } PxType;

typedef struct PxValue PxValue;

typedef struct PxPair {
    char *key;
    PxValue *value;
} PxPair;

struct PxValue {
    PxType type;
    union {
        bool boolean;
        double number;
        char *string;
        struct {
            PxValue **items;
            size_t len;
        } array;
        struct {
            PxPair *pairs;
            size_t len;
        } object;
    } as;
};

void px_arena_init(PxArena *arena);
/* Frees all that is in the arena, and leaves it ready for use. */
void px_arena_free(PxArena *arena);
/* Zeroed memory, aligned to 16 bytes. */
void *px_arena_alloc(PxArena *arena, size_t size);
char *px_arena_strdup(PxArena *arena, const char *text);

PxValue *px_null(PxArena *arena);
PxValue *px_bool(PxArena *arena, bool value);
PxValue *px_num(PxArena *arena, double value);
/* Copies the text; NULL is "". */
PxValue *px_str(PxArena *arena, const char *text);
PxValue *px_arr(PxArena *arena);
PxValue *px_obj(PxArena *arena);

/* Both take amortised constant time, and may move the items or pairs. px_obj_set copies the key, and replaces
 * the value of a key that is there. It may not notice a key that was renamed in place since its last call. */
void px_arr_push(PxArena *arena, PxValue *array, PxValue *item);
void px_obj_set(PxArena *arena, PxValue *object, const char *key, PxValue *value);

/* A member that is absent, or of another type, gives NULL or the fallback. In a large object from px_parse or
 * px_obj_set, these find a member in constant time; for an absent one they go through the pairs. */
PxValue *px_obj_get(const PxValue *object, const char *key);
const char *px_get_str(const PxValue *object, const char *key);
double px_get_num(const PxValue *object, const char *key, double fallback);
bool px_get_bool(const PxValue *object, const char *key, bool fallback);

/* Deep equality, whatever the order of members. */
bool px_equals(const PxValue *a, const PxValue *b);

/* NULL for what is not strictly JSON, is past a limit, or has a number beyond a double's range.
 * Of duplicate keys, the last wins. */
PxValue *px_parse(PxArena *arena, const char *json);
/* Compact JSON, or NULL past a limit. Numbers read back exactly, in any locale; NaN and infinities are null.
 * Bad UTF-8 becomes U+FFFD. */
char *px_stringify(PxArena *arena, const PxValue *value);

/* The content of a file, for free(); or NULL. */
char *px_read_file(const char *path);
/* The nearest directory, from the current one upward, that holds spec/SPEC_VERSION, for free(); or NULL. */
char *px_repo_root(void);

#ifdef __cplusplus
}
#endif

#endif /* PRAXO_VALUE_H */
