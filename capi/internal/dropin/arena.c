/* The arena, and lists that grow in it. */
#include <string.h>

#include "dropin.h"

#define ALIGNMENT 16
#define FIRST_CHUNK 4096
#define LARGEST_CHUNK (1 << 20)

typedef struct chunk {
    struct chunk *next;
    _Alignas(ALIGNMENT) char memory[];
} chunk;

struct PxArenaBlock {
    chunk *chunks;
    char *unused;
    size_t unused_size;
    size_t chunk_size; /* of the last one that is shared */

    prx_px_growth *growths; /* a hash table by owner, at most half full */
    size_t growth_slots, growth_count;
};

void px_arena_init(PxArena *arena) {
    if (arena) arena->head = NULL;
}

void px_arena_free(PxArena *arena) {
    if (!arena || !arena->head) return;
    for (size_t i = 0; i < arena->head->growth_slots; i++) prx_px_unpublish(arena->head->growths[i].items);
    for (chunk *each = arena->head->chunks, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    free(arena->head);
    arena->head = NULL;
}

static PxArenaBlock *head_of(PxArena *arena) {
    if (arena && !arena->head) arena->head = calloc(1, sizeof *arena->head);
    return arena ? arena->head : NULL;
}

static char *add_chunk(PxArenaBlock *head, size_t size) {
    chunk *added = malloc(sizeof *added + size);
    if (!added) return NULL;
    added->next = head->chunks;
    head->chunks = added;
    return added->memory;
}

static char *take(PxArenaBlock *head, size_t size) {
    if (size > head->unused_size) {
        size_t next_size = head->chunk_size ? 2 * head->chunk_size : FIRST_CHUNK;
        if (next_size > LARGEST_CHUNK) next_size = LARGEST_CHUNK;
        if (size > next_size / 4) return add_chunk(head, size); /* the shared chunk stays in use */
        char *memory = add_chunk(head, next_size);
        if (!memory) return NULL;
        head->unused = memory;
        head->unused_size = head->chunk_size = next_size;
    }
    head->unused += size;
    head->unused_size -= size;
    return head->unused - size;
}

void *px_arena_alloc(PxArena *arena, size_t size) {
    PxArenaBlock *head = head_of(arena);
    if (!head || size > SIZE_MAX / 4) return NULL;
    size = size ? (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    char *memory = take(head, size);
    return memory ? memset(memory, 0, size) : NULL;
}

char *px_arena_strdup(PxArena *arena, const char *text) {
    if (!text) return NULL;
    size_t size = strlen(text) + 1;
    char *copy = px_arena_alloc(arena, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

static prx_px_growth *slot_of(prx_px_growth *table, size_t slots, const void *owner) {
    size_t at = prx_px_mix((uintptr_t)owner) & (slots - 1);
    while (table[at].owner && table[at].owner != owner) at = (at + 1) & (slots - 1);
    return &table[at];
}

static bool enlarge_growths(PxArena *arena) {
    PxArenaBlock *head = arena->head;
    size_t slots = head->growth_slots ? 2 * head->growth_slots : 8;
    prx_px_growth *table = px_arena_alloc(arena, slots * sizeof *table);
    if (!table) return false;
    for (size_t i = 0; i < head->growth_slots; i++)
        if (head->growths[i].owner) *slot_of(table, slots, head->growths[i].owner) = head->growths[i];
    head->growths = table;
    head->growth_slots = slots;
    return true;
}

prx_px_growth *prx_px_growth_of(PxArena *arena, const void *owner) {
    PxArenaBlock *head = head_of(arena);
    if (!head) return NULL;
    prx_px_growth *growth = head->growths ? slot_of(head->growths, head->growth_slots, owner) : NULL;
    if (growth && growth->owner) return growth;
    if (2 * head->growth_count >= head->growth_slots && !enlarge_growths(arena)) return NULL;
    growth = slot_of(head->growths, head->growth_slots, owner);
    growth->owner = owner;
    head->growth_count++;
    return growth;
}

static void *copy_of(PxArena *arena, const void *items, size_t len, size_t capacity, size_t item_size) {
    void *copy = px_arena_alloc(arena, capacity * item_size);
    return copy && len ? memcpy(copy, items, len * item_size) : copy;
}

void *prx_px_reserve(PxArena *arena, const void *owner, void *items, size_t len, size_t item_size) {
    if (len > SIZE_MAX / 2 / item_size || (len && !items)) return NULL;
    if (len < PRX_PX_SHORT) return copy_of(arena, items, len, len + 1, item_size);
    prx_px_growth *growth = prx_px_growth_of(arena, owner);
    if (!growth) return NULL;
    if (growth->items == items && len < growth->capacity) return items;
    void *copy = copy_of(arena, items, len, 2 * len, item_size);
    if (!copy) return NULL;
    prx_px_unpublish(growth->items);
    *growth = (prx_px_growth){.owner = owner, .items = copy, .capacity = 2 * len};
    return copy;
}
