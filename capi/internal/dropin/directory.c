/* Leads from the pairs of a large object to their index. px_obj_get is given no arena to ask, and a value built by
 * hand has no header, so the process has one table for this. It takes no lock, and so works after a fork.
 *
 * Only the arena that owns some pairs changes their entry, and that may not happen while they are being read. */
#include <stdatomic.h>

#include "dropin.h"

#define ENTRIES 4096
#define PLACES 8 /* where the entry of given pairs may be */

typedef struct entry {
    _Atomic(const void *) pairs;
    const prx_px_index *index;
} entry;

static entry directory[ENTRIES];

static entry *place(const void *pairs, size_t nth) {
    return &directory[(prx_px_mix((uintptr_t)pairs) + nth) % ENTRIES];
}

static entry *entry_of(const void *pairs) {
    for (size_t nth = 0; pairs && nth < PLACES; nth++)
        if (atomic_load(&place(pairs, nth)->pairs) == pairs) return place(pairs, nth);
    return NULL;
}

void prx_px_publish(const void *pairs, const prx_px_index *index) {
    entry *own = entry_of(pairs);
    for (size_t nth = 0; !own && nth < PLACES; nth++) {
        const void *vacant = NULL;
        if (atomic_compare_exchange_strong(&place(pairs, nth)->pairs, &vacant, pairs)) own = place(pairs, nth);
    }
    if (own) own->index = index;
}

void prx_px_unpublish(const void *pairs) {
    entry *own = entry_of(pairs);
    if (own) atomic_store(&own->pairs, NULL);
}

const prx_px_index *prx_px_published(const void *pairs) {
    const entry *own = entry_of(pairs);
    return own ? own->index : NULL;
}
