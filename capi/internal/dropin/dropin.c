/* Wrappers for the C Core's operations. Each clears its outputs first, so that a failure leaves none unset. */
#include "_cgo_export.h"

char prx_px_statics[4096];
const char *prx_px_stream_kind_list[16];

/* Clears an output, and points it at a local stand-in if the caller has none. Go then need not ask. */
#define OUTPUT(type, out)            \
    type out##_unwanted;             \
    if (!out) out = &out##_unwanted; \
    *out = (type){0}

/* Gives a code to a caller who takes it as an output, and says whether all went well. */
static bool succeeded(const char *code, const char **out) {
    if (out) *out = code;
    return !code;
}

PxValue *px_parse(PxArena *arena, const char *json) { return PRX_VALUE(PxValue *, prx_px_parse(arena, json)); }

char *px_stringify(PxArena *arena, const PxValue *value) {
    return PRX_VALUE(char *, prx_px_stringify(arena, (PxValue *)value));
}

void px_memory_init(PxMemoryStore *store) {
    if (store) *store = (PxMemoryStore){NULL, 0, 0};
}

bool px_memory_put(PxArena *arena, PxMemoryStore *store, const char *session, const char *id, const char *frame,
                   const char *content, const char *created_at, PxMemoryRecord *out) {
    PxMemoryRecord record = {session, id, frame, content, created_at};
    if (!store || PRX_CODE(prx_px_memory_complete(arena, &record))) return false;
    PxMemoryRecord *records = prx_px_reserve(arena, store, store->records, store->len, sizeof *records);
    if (!records) return false;
    records[store->len++] = record;
    store->records = records;
    if (store->sequence < INT32_MAX) store->sequence++;
    if (out) *out = record;
    return true;
}

size_t px_memory_search(PxArena *arena, const PxMemoryStore *store, const char *session, const char *query, int limit,
                        PxMemoryRecord **out) {
    OUTPUT(PxMemoryRecord *, out);
    if (!store) return 0;
    return PRX_VALUE(size_t, prx_px_memory_search(arena, store->records, store->len, session, query, limit, out));
}

void px_checkpoint_init(PxAllowlist *allowlist) {
    if (allowlist) *allowlist = (PxAllowlist){NULL, 0};
}

bool px_checkpoint_register(PxArena *arena, PxAllowlist *allowlist, const char *kind) {
    return allowlist && !PRX_CODE(prx_px_checkpoint_register(arena, allowlist, kind));
}

const char *px_checkpoint_marshal(PxArena *arena, const PxAllowlist *allowlist, const char *kind, PxValue *value,
                                  char **out) {
    OUTPUT(char *, out);
    return PRX_CODE(prx_px_checkpoint_marshal(arena, (PxAllowlist *)allowlist, kind, value, out));
}

const char *px_checkpoint_unmarshal(PxArena *arena, const PxAllowlist *allowlist, const char *data, PxValue **out) {
    OUTPUT(PxValue *, out);
    return PRX_CODE(prx_px_checkpoint_unmarshal(arena, (PxAllowlist *)allowlist, data, out));
}

const char *px_normalize_path(PxArena *arena, const char *path, char **out) {
    OUTPUT(char *, out);
    return PRX_CODE(prx_px_normalize_path(arena, path, out));
}

bool px_path_checker(PxArena *arena, const PxPathGrant *grants, size_t count, PxPathChecker *out, const char **code) {
    OUTPUT(PxPathChecker, out);
    return succeeded(PRX_CODE(prx_px_path_checker(arena, (PxPathGrant *)grants, count, out)), code);
}

bool px_path_check(PxArena *arena, const PxPathChecker *checker, const char *target, const char *need, PxDecision *out,
                   const char **code) {
    OUTPUT(PxDecision, out);
    PxPathChecker given = checker ? *checker : (PxPathChecker){NULL, 0};
    const char *failure = PRX_CODE(prx_px_path_check(given.grants, given.len, target, need, out));
    if (failure) out->reason = failure;
    return succeeded(failure, code);
}

bool px_path_allowed(PxArena *arena, const PxPathChecker *checker, const char *target, const char *need) {
    PxDecision decision;
    return px_path_check(arena, checker, target, need, &decision, NULL) && decision.allowed;
}

int px_estimate_tokens(const PxContextMessage *messages, size_t count) {
    return PRX_VALUE(int, prx_px_estimate_tokens((PxContextMessage *)messages, count));
}

bool px_compact_context(PxArena *arena, const PxContextBudget *budget, const PxContextMessage *messages, size_t count,
                        PxContextMessage **out, size_t *out_count) {
    OUTPUT(PxContextMessage *, out);
    OUTPUT(size_t, out_count);
    PxContextBudget given = budget ? *budget : (PxContextBudget){0, 0};
    return !PRX_CODE(prx_px_compact_context(arena, &given, (PxContextMessage *)messages, count, out, out_count));
}

PxValue *px_message_wire(PxArena *arena, const PxContextMessage *message) {
    PxValue *wire = message ? px_obj(arena) : NULL;
    if (!wire) return NULL;
    px_obj_set(arena, wire, "role", px_str(arena, message->role));
    px_obj_set(arena, wire, "content", px_str(arena, message->content));
    return px_obj_get(wire, "role") && px_obj_get(wire, "content") ? wire : NULL;
}

char *px_pii_redact(PxArena *arena, const char *text) { return PRX_VALUE(char *, prx_px_pii_redact(arena, text)); }

PxValue *px_redact_value(PxArena *arena, PxValue *value) {
    return PRX_VALUE(PxValue *, prx_px_redact_value(arena, value));
}

PxValue *px_extract_json(PxArena *arena, const char *text) {
    return PRX_VALUE(PxValue *, prx_px_extract_json(arena, text));
}

/* Go never touches `ctx`: it may be any number, and Go's runtime aborts on a pointer that is none. */
char *prx_px_repair(PxArena *arena, const PxStructuredOutput *config, const char *text) {
    return config->repairer ? config->repairer(arena, text, config->ctx) : NULL;
}

char *px_apply_structured(PxArena *arena, const PxStructuredOutput *config, const char *text) {
    if (!config) return NULL;
    return PRX_VALUE(char *, prx_px_apply_structured(arena, (PxStructuredOutput *)config, text));
}

void px_call_limit_init(PxCallLimit *limit, int model_limit, int tool_limit) {
    if (limit) *limit = (PxCallLimit){model_limit, tool_limit, 0, 0};
}

const char *px_call_limit_model(PxCallLimit *limit) {
    if (!limit) return NULL;
    return PRX_CODE(prx_px_count_model(&limit->models, limit->model_limit));
}

const char *px_call_limit_tool(PxCallLimit *limit) {
    if (!limit) return NULL;
    return PRX_CODE(prx_px_count_tool(&limit->tools, limit->tool_limit));
}

size_t px_stream_kinds(const char ***out) {
    if (out) *out = prx_px_stream_kind_list;
    return PRX_VALUE(size_t, prx_px_stream_kinds());
}

const char *px_fallback(const char *primary, const char *fallback, bool primary_failed) {
    return primary_failed ? fallback : primary;
}

size_t px_select_tools(PxArena *arena, const char **selection, size_t selection_count, const char **tools,
                       size_t tool_count, const char ***out) {
    OUTPUT(const char **, out);
    return PRX_VALUE(size_t, prx_px_select_tools(arena, selection, selection_count, tools, tool_count, out));
}

const char *px_check_tool_selected(const char **selection, size_t count, const char *name) {
    return PRX_CODE(prx_px_check_tool_selected(selection, count, name));
}
