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

/* The body of a wrapper: one that gives a status, a value, or nothing. */
#define PRX_STATUS(error, call) return prx_forked ? prx_refuse_forked(error) : (call)
#define PRX_VALUE(type, call) return prx_forked ? (type)0 : (type)(call)
#define PRX_VOID(call) \
    if (!prx_forked) (call)

/* The handle table's spare entries are listed here for a host's leak checker, which cannot look into Go's heap. */
extern void *prx_spare_entries[32];

#endif
