/* What the C code of every package shares. Not installed.
 *
 * Every public function is a C wrapper: it refuses to enter Go in a forked child, and passes handles as numbers,
 * which is what they are. Go's exports are named prx_* and stay hidden. */
#ifndef PRAXO_BRIDGE_H
#define PRAXO_BRIDGE_H

#include <stdlib.h>

#include "praxo.h"

typedef const char prx_str;
typedef uintptr_t prx_handle;
typedef uintptr_t prx_address; /* of C memory; as a number, Go's collector never looks at it */

#define H(handle) ((prx_handle)(handle))
#define OUT(pointer) ((uintptr_t *)(pointer))

extern int prx_forked;
praxo_status prx_refuse_forked(praxo_error **error);

/* Calls an export that gives a status, a value, or nothing. */
#define PRX_STATUS(error, call) (prx_forked ? prx_refuse_forked(error) : (call))
#define PRX_VALUE(type, call) (prx_forked ? (type)0 : (type)(call))
#define PRX_VOID(call) \
    if (!prx_forked) (call)

/* Each defines praxo_NAME, which only forwards to prx_NAME. PRX_WRAP adds the last parameter, the error. */
#define PRX_LIST(...) __VA_ARGS__
#define PRX_WRAP(name, parameters, arguments)                                 \
    praxo_status praxo_##name(PRX_LIST parameters, praxo_error **error) {     \
        return PRX_STATUS(error, prx_##name(PRX_LIST arguments, OUT(error))); \
    }
#define PRX_WRAP_GETTER(type, name, parameters, arguments) \
    type praxo_##name parameters { return PRX_VALUE(type, prx_##name arguments); }
#define PRX_WRAP_FREE(type)                                 \
    void praxo_##type##_free(praxo_##type *handle) {        \
        if (handle) PRX_VOID(prx_##type##_free(H(handle))); \
    }

/* The handle table's spare entries are listed here for a host's leak checker, which cannot look into Go's heap. */
extern void *prx_spare_entries[32];

#endif
