/* The value tree: making, changing, reading and comparing values. */
#include <string.h>

#include "dropin.h"

static PxValue *make(PxArena *arena, PxValue value) {
    PxValue *made = px_arena_alloc(arena, sizeof *made);
    if (made) *made = value;
    return made;
}

PxValue *px_null(PxArena *arena) { return make(arena, (PxValue){PX_NULL, {.array = {NULL, 0}}}); }

PxValue *px_bool(PxArena *arena, bool value) { return make(arena, (PxValue){PX_BOOL, {.boolean = value}}); }

PxValue *px_num(PxArena *arena, double value) { return make(arena, (PxValue){PX_NUM, {.number = value}}); }

PxValue *px_str(PxArena *arena, const char *text) {
    char *copy = px_arena_strdup(arena, text ? text : "");
    return copy ? make(arena, (PxValue){PX_STR, {.string = copy}}) : NULL;
}

PxValue *px_arr(PxArena *arena) { return make(arena, (PxValue){PX_ARR, {.array = {NULL, 0}}}); }

PxValue *px_obj(PxArena *arena) { return make(arena, (PxValue){PX_OBJ, {.object = {NULL, 0}}}); }

static bool is(const PxValue *value, PxType type) { return value && value->type == type; }

static const char *or_empty(const char *text) { return text ? text : ""; }

static bool same_text(const char *a, const char *b) { return strcmp(or_empty(a), or_empty(b)) == 0; }

void px_arr_push(PxArena *arena, PxValue *array, PxValue *item) {
    if (!is(array, PX_ARR)) return;
    PxValue **items = prx_px_reserve(arena, array, array->as.array.items, array->as.array.len, sizeof *items);
    if (!items) return;
    items[array->as.array.len++] = item;
    array->as.array.items = items;
}

/* ---- Finding a key -------------------------------------------------------------------------------- */

static PxPair *scan(const PxValue *object, const char *key) {
    for (size_t i = 0; i < object->as.object.len; i++)
        if (same_text(object->as.object.pairs[i].key, key)) return &object->as.object.pairs[i];
    return NULL;
}

struct prx_px_slot {
    const char *key; /* shows whether the program has moved the pair since */
    size_t place;    /* of the pair, from 1; 0 if the slot is empty */
};

/* The slot that holds a key, or the empty one where it belongs. NULL if the index is out of date. */
static struct prx_px_slot *probe(const prx_px_index *index, const PxPair *pairs, const char *key) {
    uint64_t hash = (uintptr_t)index->slots; /* a seed, so that no set of keys collides in every process */
    for (const char *c = or_empty(key); *c; c++) hash = prx_px_mix(hash ^ (unsigned char)*c);
    for (hash = prx_px_mix(hash);; hash++) {
        struct prx_px_slot *slot = &index->slots[hash & (index->size - 1)];
        if (slot->place && pairs[slot->place - 1].key != slot->key) return NULL;
        if (!slot->place || same_text(slot->key, key)) return slot;
    }
}

static bool build_index(PxArena *arena, prx_px_index *index, const PxValue *object) {
    const PxPair *pairs = object->as.object.pairs;
    size_t len = object->as.object.len, size = 1;
    while (size < 4 * len) size *= 2;
    if (size > index->size) {
        struct prx_px_slot *slots = px_arena_alloc(arena, size * sizeof *slots);
        if (!slots) return false;
        *index = (prx_px_index){.slots = slots, .size = size};
    } else {
        memset(index->slots, 0, index->size * sizeof *index->slots);
    }
    for (size_t i = len; i > 0; i--) *probe(index, pairs, pairs[i - 1].key) = (struct prx_px_slot){pairs[i - 1].key, i};
    index->len = len;
    return true;
}

/* As probe, but it brings the index up to date. NULL for lack of memory. */
static struct prx_px_slot *look_up(PxArena *arena, prx_px_index *index, const PxValue *object, const char *key) {
    const PxPair *pairs = object->as.object.pairs;
    bool current = index->len == object->as.object.len && 2 * index->len < index->size;
    struct prx_px_slot *slot = current ? probe(index, pairs, key) : NULL;
    return slot || !build_index(arena, index, object) ? slot : probe(index, pairs, key);
}

/* The index of a large object whose pairs the arena owns, new if need be and published; or NULL. */
static prx_px_index *index_of(PxArena *arena, const PxValue *object) {
    prx_px_growth *growth = prx_px_growth_of(arena, object);
    if (!growth->index) growth->index = px_arena_alloc(arena, sizeof *growth->index);
    if (growth->index) prx_px_publish(growth->items, growth->index);
    return growth->index;
}

void prx_px_index_new_object(PxArena *arena, const PxValue *object) {
    prx_px_growth *growth = prx_px_growth_of(arena, object);
    if (!growth) return;
    growth->items = object->as.object.pairs;
    growth->capacity = object->as.object.len;
    prx_px_index *index = index_of(arena, object);
    if (index) build_index(arena, index, object);
}

/* The pair of a key, if a published index has it. NULL proves nothing: the program may have changed the pairs. */
static PxPair *indexed(const PxValue *object, const char *key) {
    PxPair *pairs = object->as.object.pairs;
    const prx_px_index *index = object->as.object.len >= PRX_PX_LARGE ? prx_px_published(pairs) : NULL;
    const struct prx_px_slot *slot = index && index->len == object->as.object.len ? probe(index, pairs, key) : NULL;
    return slot && slot->place ? &pairs[slot->place - 1] : NULL;
}

void px_obj_set(PxArena *arena, PxValue *object, const char *key, PxValue *value) {
    if (!is(object, PX_OBJ) || !key) return;
    size_t len = object->as.object.len;
    PxPair *found = len <= PRX_PX_LARGE ? scan(object, key) : indexed(object, key);
    if (found) {
        found->value = value;
        return;
    }
    /* Room comes before the look-up, because only pairs that the arena owns can be trusted to match an index. */
    PxPair *pairs = prx_px_reserve(arena, object, object->as.object.pairs, len, sizeof *pairs);
    if (!pairs) return;
    object->as.object.pairs = pairs;
    prx_px_index *index = len < PRX_PX_LARGE ? NULL : index_of(arena, object);
    struct prx_px_slot *slot = index ? look_up(arena, index, object, key) : NULL;
    if (len >= PRX_PX_LARGE && !slot) return;
    if (slot && slot->place) {
        pairs[slot->place - 1].value = value;
        return;
    }
    char *copy = px_arena_strdup(arena, key);
    if (!copy) return;
    pairs[object->as.object.len++] = (PxPair){copy, value};
    if (slot) *slot = (struct prx_px_slot){copy, ++index->len};
}

PxValue *px_obj_get(const PxValue *object, const char *key) {
    if (!is(object, PX_OBJ) || !key) return NULL;
    const PxPair *pair = indexed(object, key);
    if (!pair) pair = scan(object, key);
    return pair ? pair->value : NULL;
}

const char *px_get_str(const PxValue *object, const char *key) {
    const PxValue *value = px_obj_get(object, key);
    return is(value, PX_STR) ? value->as.string : NULL;
}

double px_get_num(const PxValue *object, const char *key, double fallback) {
    const PxValue *value = px_obj_get(object, key);
    return is(value, PX_NUM) ? value->as.number : fallback;
}

bool px_get_bool(const PxValue *object, const char *key, bool fallback) {
    const PxValue *value = px_obj_get(object, key);
    return is(value, PX_BOOL) ? value->as.boolean : fallback;
}

/* ---- Equality ------------------------------------------------------------------------------------- */

static size_t child_count(const PxValue *value) {
    return is(value, PX_ARR) ? value->as.array.len : is(value, PX_OBJ) ? value->as.object.len : 0;
}

/* Whether two values are equal, apart from their children. */
static bool alike(const PxValue *a, const PxValue *b) {
    if (!a || !b) return a == b;
    if (a->type != b->type) return false;
    switch (a->type) {
    case PX_BOOL: return a->as.boolean == b->as.boolean;
    case PX_NUM: return a->as.number == b->as.number;
    case PX_STR: return same_text(a->as.string, b->as.string);
    default: return child_count(a) == child_count(b);
    }
}

/* Two containers whose children are being compared. The stack of them is on the heap, as a thread's may be small. */
typedef struct comparison {
    const PxValue *a, *b;
    size_t done;
    prx_px_index index; /* of b, once its members turn out to be in another order */
} comparison;

/* Gives the next two children. False if b lacks a member. */
static bool next_children(PxArena *scratch, comparison *open, const PxValue **a, const PxValue **b) {
    size_t at = open->done++;
    if (open->a->type == PX_ARR) {
        *a = open->a->as.array.items[at];
        *b = open->b->as.array.items[at];
        return true;
    }
    const PxPair *pair = &open->a->as.object.pairs[at], *others = open->b->as.object.pairs;
    if (!same_text(pair->key, others[at].key)) {
        const struct prx_px_slot *slot = look_up(scratch, &open->index, open->b, pair->key);
        if (!slot || !slot->place) return false;
        at = slot->place - 1;
    }
    *a = pair->value;
    *b = others[at].value;
    return true;
}

static bool equals(PxArena *scratch, const PxValue *a, const PxValue *b) {
    comparison *stack = NULL;
    for (size_t depth = 0, deepest = 0; alike(a, b);) {
        if (child_count(a)) {
            if (depth == deepest) stack = prx_px_reserve(scratch, &stack, stack, deepest++, sizeof *stack);
            if (!stack || depth == PRX_PX_MAX_DEPTH) return false; /* the limit also ends a cycle */
            stack[depth++] = (comparison){.a = a, .b = b};
        }
        while (depth && stack[depth - 1].done == child_count(stack[depth - 1].a)) depth--;
        if (!depth) return true;
        if (!next_children(scratch, &stack[depth - 1], &a, &b)) return false;
    }
    return false;
}

bool px_equals(const PxValue *a, const PxValue *b) {
    PxArena scratch = {NULL};
    bool equal = equals(&scratch, a, b);
    px_arena_free(&scratch);
    return equal;
}
