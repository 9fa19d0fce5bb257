/* Runs files of vectors through the px_ interface, as a runner written for the C Core would.
 * That interface has nothing for the groups toolcall and plugin. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "praxo_core.h"

static PxArena arena;
static PxArena *const A = &arena;

static size_t length(const PxValue *list) { return list && list->type == PX_ARR ? list->as.array.len : 0; }
static PxValue *item(const PxValue *list, size_t i) { return list->as.array.items[i]; }
static int integer(const PxValue *object, const char *key) { return (int)px_get_num(object, key, 0); }
static bool operation_is(const PxValue *in, const char *name) { return !strcmp(px_get_str(in, "operation"), name); }

/* An absent list is NULL, and an empty one is not. */
static const char **strings(const PxValue *list) {
    if (!list) return NULL;
    const char **out = px_arena_alloc(A, (length(list) + 1) * sizeof *out);
    for (size_t i = 0; i < length(list); i++) out[i] = item(list, i)->as.string;
    return out;
}

static PxValue *list_of(const char **texts, size_t count) {
    PxValue *list = px_arr(A);
    for (size_t i = 0; i < count; i++) px_arr_push(A, list, px_str(A, texts[i]));
    return list;
}

static void set_code(PxValue *got, const char *code) {
    px_obj_set(A, got, "error", px_bool(A, code != NULL));
    if (code) px_obj_set(A, got, "errorCode", px_str(A, code));
}

typedef struct {
    PxValue *script, *events;
    size_t step;
    int invocations;
} Loop;

static PxValue *generate(PxArena *a, PxValue *messages, PxValue *tools, void *ctx) {
    Loop *loop = ctx;
    (void)a, (void)messages, (void)tools;
    return loop->step < length(loop->script) ? item(loop->script, loop->step++) : NULL;
}

static PxValue *invoke(PxArena *a, const char *name, PxValue *arguments, void *ctx) {
    (void)a, (void)name;
    ((Loop *)ctx)->invocations++;
    return arguments;
}

static void emit(const char *kind, void *ctx) { px_arr_push(A, ((Loop *)ctx)->events, px_str(A, kind)); }

static void agent_loop(const PxValue *in, PxValue *got) {
    Loop loop = {px_obj_get(in, "script"), px_arr(A), 0, 0};
    PxAgentOptions options = {generate, invoke, emit, &loop, integer(in, "maxSteps"), integer(in, "maxTokens")};
    PxAgentResult result;
    const char *code = px_agent_run(A, &options, NULL, px_get_str(in, "prompt"), &result);
    set_code(got, code);
    px_obj_set(A, got, "events", loop.events);
    px_obj_set(A, got, "toolInvocations", px_num(A, loop.invocations));
    if (code) return;
    px_obj_set(A, got, "output", px_str(A, result.output));
    px_obj_set(A, got, "steps", px_num(A, result.steps));
}

static void checkpoint(const PxValue *in, PxValue *got) {
    PxAllowlist allowlist;
    PxValue *registered = px_obj_get(in, "registered"), *value = px_obj_get(in, "value"), *read = NULL;
    const char *code = NULL;
    char *text = NULL;
    px_checkpoint_init(&allowlist);
    for (size_t i = 0; i < length(registered); i++)
        px_checkpoint_register(A, &allowlist, item(registered, i)->as.string);
    if (operation_is(in, "unmarshal")) {
        PxValue *envelope = px_obj(A);
        px_obj_set(A, envelope, "type", px_obj_get(in, "type"));
        px_obj_set(A, envelope, "data", value);
        text = px_stringify(A, envelope);
    } else {
        code = px_checkpoint_marshal(A, &allowlist, px_get_str(in, "type"), value, &text);
    }
    if (!code) code = px_checkpoint_unmarshal(A, &allowlist, text, &read);
    if (!code) px_obj_set(A, got, "value", read);
    set_code(got, code);
}

static void context(const PxValue *in, PxValue *got) {
    PxValue *given = px_obj_get(in, "messages"), *limits = px_obj_get(in, "budget"), *wire = px_arr(A);
    size_t count = length(given);
    PxContextMessage *messages = px_arena_alloc(A, (count + 1) * sizeof *messages);
    for (size_t i = 0; i < count; i++)
        messages[i] = (PxContextMessage){px_get_str(item(given, i), "role"), px_get_str(item(given, i), "content")};
    if (operation_is(in, "compact")) {
        PxContextBudget budget = {integer(limits, "maxTokens"), integer(limits, "keepRecent")};
        bool ok = px_compact_context(A, &budget, messages, count, &messages, &count);
        px_obj_set(A, got, "ok", px_bool(A, ok));
        if (!ok) return;
    }
    for (size_t i = 0; i < count; i++) px_arr_push(A, wire, px_message_wire(A, &messages[i]));
    px_obj_set(A, got, "messages", wire);
    px_obj_set(A, got, "tokens", px_num(A, px_estimate_tokens(messages, count)));
}

static PxValue *recorded(const PxSink *sink) {
    const char **kinds = NULL;
    size_t count = px_sink_kinds(sink, &kinds);
    return list_of(kinds, count);
}

static void event(const PxValue *in, PxValue *got) {
    PxValue *events = px_obj_get(in, "events"), *kinds = px_obj_get(in, "predicateTypes"), *each = px_arr(A);
    size_t count = (size_t)integer(in, "sinkCount");
    PxSink **children = px_arena_alloc(A, (count + 1) * sizeof *children);
    for (size_t i = 0; i < count; i++) children[i] = px_sink_new(A);
    PxSink *sink = strcmp(px_get_str(in, "sink"), "multi")
                       ? px_sink_filter(A, px_sink_new(A), strings(kinds), length(kinds))
                       : px_sink_multi(A, children, count);
    for (size_t i = 0; i < length(events); i++)
        px_sink_emit(sink, &(PxEvent){item(events, i)->as.string, "session", "run", NULL});
    for (size_t i = 0; i < px_sink_child_count(sink); i++) px_arr_push(A, each, recorded(px_sink_child(sink, i)));
    px_obj_set(A, got, "delivered", recorded(sink));
    px_obj_set(A, got, "perSink", each);
}

/* Only structured output validates. It extracts objects and arrays alone, so the data goes in a list. */
static void jsonschema(const PxValue *in, PxValue *got) {
    PxStructuredOutput config = {px_obj(A), 0, NULL, NULL};
    PxValue *data = px_arr(A);
    px_obj_set(A, config.schema, "items", px_obj_get(in, "schema"));
    px_arr_push(A, data, px_obj_get(in, "data"));
    px_obj_set(A, got, "valid", px_bool(A, px_apply_structured(A, &config, px_stringify(A, data)) != NULL));
}

static void memory(const PxValue *in, PxValue *got) {
    PxMemoryStore store;
    PxMemoryRecord *found = NULL;
    PxValue *puts = px_obj_get(in, "puts"), *ids = px_arr(A), *contents = px_arr(A);
    px_memory_init(&store);
    for (size_t i = 0; i < length(puts); i++) {
        PxValue *record = px_obj_get(item(puts, i), "record");
        px_memory_put(A, &store, px_get_str(item(puts, i), "session"), px_get_str(record, "id"),
                      px_get_str(record, "frame"), px_get_str(record, "content"), px_get_str(record, "createdAt"),
                      NULL);
    }
    size_t count =
        px_memory_search(A, &store, px_get_str(in, "session"), px_get_str(in, "query"), integer(in, "limit"), &found);
    for (size_t i = 0; i < count; i++) {
        px_arr_push(A, ids, px_str(A, found[i].id));
        px_arr_push(A, contents, px_str(A, found[i].content));
    }
    px_obj_set(A, got, "ids", count ? ids : px_null(A));
    px_obj_set(A, got, "contents", count ? contents : px_null(A));
}

static char *repair(PxArena *a, const char *text, void *repaired) {
    (void)text;
    return repaired ? px_arena_strdup(a, repaired) : NULL;
}

static void middleware(const PxValue *in, PxValue *got) {
    if (operation_is(in, "pii")) {
        px_obj_set(A, got, "text", px_str(A, px_pii_redact(A, px_get_str(in, "text"))));
    } else if (operation_is(in, "pii-value")) {
        px_obj_set(A, got, "value", px_redact_value(A, px_obj_get(in, "value")));
    } else if (operation_is(in, "structured")) {
        PxStructuredOutput config = {px_obj_get(in, "schema"), integer(in, "maxRepairs"), repair,
                                     (void *)px_get_str(in, "repairOutput")};
        char *output = px_apply_structured(A, &config, px_get_str(in, "output"));
        px_obj_set(A, got, "ok", px_bool(A, output != NULL));
        if (output) px_obj_set(A, got, "output", px_str(A, output));
        set_code(got, output ? NULL : "AGENT_STRUCTURED_OUTPUT");
    } else if (operation_is(in, "call-limit")) {
        PxCallLimit limit;
        PxValue *calls = px_obj_get(in, "calls"), *outcomes = px_arr(A);
        px_call_limit_init(&limit, integer(in, "modelLimit"), integer(in, "toolLimit"));
        for (size_t i = 0; i < length(calls); i++) {
            bool tool = !strcmp(item(calls, i)->as.string, "tool");
            const char *code = tool ? px_call_limit_tool(&limit) : px_call_limit_model(&limit);
            px_arr_push(A, outcomes, px_str(A, code ? code : "ok"));
        }
        px_obj_set(A, got, "outcomes", outcomes);
    } else if (operation_is(in, "tool-selection")) {
        PxValue *selected = px_obj_get(in, "selected"), *tools = px_obj_get(in, "tools");
        const char **advertised = NULL;
        size_t count =
            px_select_tools(A, strings(selected), length(selected), strings(tools), length(tools), &advertised);
        const char *code = px_check_tool_selected(strings(selected), length(selected), px_get_str(in, "requested"));
        px_obj_set(A, got, "advertised", list_of(advertised, count));
        if (code) px_obj_set(A, got, "reject", px_str(A, code));
    } else if (operation_is(in, "fallback")) {
        px_obj_set(A, got, "output", px_str(A, px_fallback("primary", px_get_str(in, "fallbackContent"), true)));
    }
}

/* The check compares text, so makeDirs needs no directories. */
static void policy(const PxValue *in, PxValue *got) {
    PxValue *given = px_obj_get(in, "grants");
    PxPathGrant *grants = px_arena_alloc(A, (length(given) + 1) * sizeof *grants);
    PxPathChecker checker;
    PxDecision decision;
    const char *code = NULL;
    for (size_t i = 0; i < length(given); i++)
        grants[i] = (PxPathGrant){px_get_str(item(given, i), "root"), px_get_str(item(given, i), "access")};
    if (px_path_checker(A, grants, length(given), &checker, &code) &&
        px_path_check(A, &checker, px_get_str(in, "target"), px_get_str(in, "need"), &decision, &code))
        px_obj_set(A, got, "allowed", px_bool(A, decision.allowed));
    set_code(got, code);
}

static void stream(const PxValue *in, PxValue *got) {
    const char **kinds = NULL;
    size_t count = px_stream_kinds(&kinds);
    (void)in;
    px_obj_set(A, got, "kinds", list_of(kinds, count));
}

static const struct {
    const char *name;
    void (*run)(const PxValue *in, PxValue *got);
} groups[] = {{"agent-loop", agent_loop}, {"checkpoint", checkpoint}, {"context", context},
              {"event", event},           {"jsonschema", jsonschema}, {"memory", memory},
              {"middleware", middleware}, {"policy", policy},         {"stream", stream}};

/* No px_ function reports error paths. */
static bool meets(const PxValue *got, const PxValue *expect) {
    for (size_t i = 0; i < expect->as.object.len; i++) {
        PxPair pair = expect->as.object.pairs[i];
        if (strcmp(pair.key, "errorPaths") && !px_equals(pair.value, px_obj_get(got, pair.key))) return false;
    }
    return true;
}

int main(int argc, char **argv) {
    int passed = 0, failed = 0;
    px_arena_init(A);
    for (int file = 1; file < argc; file++) {
        char *text = px_read_file(argv[file]);
        PxValue *document = px_parse(A, text), *vectors = px_obj_get(document, "vectors");
        free(text);
        if (!vectors) return 2;
        for (size_t g = 0; g < sizeof groups / sizeof *groups; g++) {
            if (strcmp(groups[g].name, px_get_str(document, "group"))) continue;
            for (size_t i = 0; i < length(vectors); i++) {
                PxValue *vector = item(vectors, i), *got = px_obj(A);
                groups[g].run(px_obj_get(vector, "input"), got);
                if (meets(got, px_obj_get(vector, "expect"))) {
                    passed++;
                } else {
                    failed++;
                    printf("FAIL %s: got %s\n", px_get_str(vector, "id"), px_stringify(A, got));
                }
            }
        }
    }
    px_arena_free(A);
    printf("%d passed, %d failed\n", passed, failed);
    return failed != 0;
}
