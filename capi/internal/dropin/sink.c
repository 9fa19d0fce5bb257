/* The C Core's sinks as they lie in the arena. sink.go routes the events. */
#include <string.h>

#include "_cgo_export.h"

static PxSink *make(PxArena *arena, prx_px_sink_type type, PxSink **children, size_t count) {
    if (!children) count = 0;
    PxSink *sink = px_arena_alloc(arena, sizeof *sink);
    PxSink **copy = px_arena_alloc(arena, count * sizeof *copy);
    if (!sink || !copy) return NULL;
    if (count) memcpy(copy, children, count * sizeof *copy);
    *sink = (PxSink){.type = type, .arena = arena, .children = copy, .child_count = count};
    return sink;
}

PxSink *px_sink_new(PxArena *arena) { return make(arena, PRX_PX_RECORDER, NULL, 0); }

PxSink *px_sink_multi(PxArena *arena, PxSink **sinks, size_t count) { return make(arena, PRX_PX_MULTI, sinks, count); }

PxSink *px_sink_filter(PxArena *arena, PxSink *target, const char **kinds, size_t count) {
    PxSink *sink = make(arena, PRX_PX_FILTER, &target, 1);
    if (!sink || !kinds) return sink;
    if (!(sink->kinds = px_arena_alloc(arena, count * sizeof *kinds))) return NULL;
    for (size_t i = 0; i < count; i++)
        if (kinds[i] && !(sink->kinds[sink->kind_count++] = px_arena_strdup(arena, kinds[i]))) return NULL;
    return sink;
}

void px_sink_emit(PxSink *sink, const PxEvent *event) {
    if (event) PRX_VOID(prx_px_sink_emit(sink, event->kind));
}

size_t px_sink_kinds(const PxSink *sink, const char ***out) {
    while (sink && sink->type == PRX_PX_FILTER) sink = sink->children[0];
    if (out) *out = sink ? sink->kinds : NULL;
    return sink ? sink->kind_count : 0;
}

size_t px_sink_child_count(const PxSink *sink) { return sink && sink->type == PRX_PX_MULTI ? sink->child_count : 0; }

const PxSink *px_sink_child(const PxSink *sink, size_t index) {
    return index < px_sink_child_count(sink) ? sink->children[index] : NULL;
}
