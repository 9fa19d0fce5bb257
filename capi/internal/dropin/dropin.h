/* What the C and Go halves of the px_ functions share. Not installed.
 *
 * All their state lives in the caller's arena, because the C Core's interface has nothing else to free. So Go keeps
 * nothing between calls: it reads the caller's structs, asks a core package, and writes the answer to the arena. */
#ifndef PRAXO_DROPIN_H
#define PRAXO_DROPIN_H

#include "bridge.h"
#include "praxo_core.h"

#define PRX_PX_MAX_DEPTH 10000

/* Calls an export that gives a code. */
#define PRX_CODE(call) (prx_forked ? "FORKED" : (const char *)(call))

/* Finds the pairs of a large object by key. */
typedef struct prx_px_index {
    struct prx_px_slot *slots;
    size_t size; /* a power of two, or 0 */
    size_t len;  /* of the object, when it was last indexed */
} prx_px_index;

/* What an arena knows about a list that it has grown. The public structs have no field for it, and a hand-built
 * list has no header to hide it in. */
typedef struct prx_px_growth {
    const void *owner;
    void *items;
    size_t capacity;
    prx_px_index *index; /* of an object, or NULL */
} prx_px_growth;

/* Lists shorter than this are copied to grow. */
#define PRX_PX_SHORT 8

/* Gives the `len` items that the struct at `owner` holds, with room for one more, or NULL. They may have moved. */
void *prx_px_reserve(PxArena *arena, const void *owner, void *items, size_t len, size_t item_size);
/* The record of an owner, new if need be, or NULL. It is valid until another owner's is asked for. */
prx_px_growth *prx_px_growth_of(PxArena *arena, const void *owner);

/* From this many pairs on, an object is searched by an index. */
#define PRX_PX_LARGE 128

/* Indexes a large object whose pairs the arena has just allocated. Without memory it stays as it is. */
void prx_px_index_new_object(PxArena *arena, const PxValue *object);
/* Offers the index of an arena's pairs to px_obj_get until prx_px_unpublish, if the directory has room. */
void prx_px_publish(const void *pairs, const prx_px_index *index);
void prx_px_unpublish(const void *pairs);
const prx_px_index *prx_px_published(const void *pairs);

static inline uint64_t prx_px_mix(uint64_t bits) {
    bits *= UINT64_C(0x9e3779b97f4a7c15);
    return bits ^ (bits >> 32);
}

typedef enum prx_px_sink_type { PRX_PX_RECORDER, PRX_PX_FILTER, PRX_PX_MULTI } prx_px_sink_type;

struct PxSink {
    prx_px_sink_type type;
    PxArena *arena;
    const char **kinds; /* recorded, or forwarded */
    size_t kind_count;
    PxSink **children; /* a filter's one is its target */
    size_t child_count;
};

/* Room for the codes, reasons and kinds that are given out as static strings: far more than all of them need. It is
 * not allocated, so a code can be given when memory has run out. */
extern char prx_px_statics[4096];
extern const char *prx_px_stream_kind_list[16];

char *prx_px_repair(PxArena *arena, const PxStructuredOutput *config, const char *text);

/* What px_agent_run is to do next. */
typedef struct prx_px_task {
    praxo_task_kind kind;
    const char *text; /* a tool's name, or an event's kind */
    PxValue *value;   /* the messages, or a tool's arguments */
} prx_px_task;

#endif
