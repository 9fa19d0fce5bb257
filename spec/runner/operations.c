/* Every operation of the vectors but the agent loop. */
#include "driver.h"

static praxo_text *out;

/* ---- Checkpoints ---- */

static praxo_allowlist *allowlist_of(const char *given) {
    praxo_allowlist *allowlist = NULL;
    require(!praxo_allowlist_new(&allowlist, NULL), "no allowlist");
    for (size_t i = 0; !error && i < count_at(given, "/registered"); i++)
        praxo_allowlist_register(allowlist, string_at(item_at(given, "/registered", i), "", NULL), &error);
    return allowlist;
}

static praxo_status wrap(const praxo_allowlist *allowlist, const char *given) {
    return praxo_checkpoint_marshal(allowlist, string_at(given, "/type", NULL), raw_at(given, "/value"), &out, &error);
}

static void unwrap(const praxo_allowlist *allowlist, const char *envelope) {
    report_json("value", praxo_checkpoint_unmarshal(allowlist, envelope, NULL, &out, &error), &out);
}

static void marshal(const char *given) {
    praxo_allowlist *allowlist = allowlist_of(given);
    if (!error) report_json("envelope", wrap(allowlist, given), &out);
    praxo_allowlist_free(allowlist);
}

static void unmarshal(const char *given) {
    praxo_allowlist *allowlist = allowlist_of(given);
    if (!error) unwrap(allowlist, string_at(given, "/envelope", NULL));
    praxo_allowlist_free(allowlist);
}

static void roundtrip(const char *given) {
    praxo_allowlist *allowlist = allowlist_of(given);
    if (!error && !wrap(allowlist, given)) unwrap(allowlist, keep(out, NULL));
    praxo_allowlist_free(allowlist);
}

/* ---- Context ---- */

static void report_tokens(const char *messages) {
    int64_t tokens = 0;
    if (praxo_context_estimate(messages, &tokens, &error)) return;
    report("tokens", "");
    printf("%" PRId64, tokens);
}

static void estimate(const char *given) { report_tokens(raw_at(given, "/messages")); }

static void compact(const char *given) {
    int64_t max_tokens = int_at(given, "/maxTokens"), keep_recent = int_at(given, "/keepRecent");
    if (praxo_context_compact(raw_at(given, "/messages"), max_tokens, keep_recent, &out, &error)) return;
    const char *messages = keep(out, NULL);
    report("messages", messages);
    report_tokens(messages);
}

/* ---- Sinks ---- */

static praxo_sink *recording(void) {
    praxo_sink *sink = NULL;
    require(!praxo_sink_new_recording(&sink, NULL), "no recording sink");
    return sink;
}

static const char *recorded(praxo_sink *sink) {
    require(!praxo_sink_events(sink, &out, NULL), "no recorded events");
    return keep(out, NULL);
}

static void emit_all(praxo_sink *sink, const char *given) {
    for (size_t i = 0; !error && i < count_at(given, "/events"); i++) {
        char event[512];
        int length = snprintf(event, sizeof event, "{\"type\":%s,\"sessionId\":\"s\"}", item_at(given, "/events", i));
        require(length < (int)sizeof event, "an event's type is too long");
        praxo_sink_emit(sink, event, &error);
    }
}

static void filter(const char *given) {
    praxo_sink *target = recording(), *sink = NULL;
    if (!praxo_sink_new_filter(target, raw_at(given, "/predicateTypes"), &sink, &error)) emit_all(sink, given);
    report("events", recorded(target));
    praxo_sink_free(sink);
    praxo_sink_free(target);
}

static praxo_status refuse_event(void *user, const char *event_json, praxo_reply *reply) {
    (void)user, (void)event_json;
    return praxo_reply_fail(reply, "the vector asks for a failure");
}

static void multi(const char *given) {
    enum { MOST = 256 };
    int64_t count = int_at(given, "/sinkCount"), failing = int_at(given, "/failingSink");
    require(0 <= count && count <= MOST, "sinkCount is out of range");
    praxo_sink *recordings[MOST], *targets[MOST] = {0}, *refuser = NULL, *sink = NULL;
    require(!praxo_sink_new_callback(refuse_event, NULL, &refuser, NULL), "no callback sink");
    for (int64_t i = 0; i < count; i++) {
        recordings[i] = recording();
        targets[i] = i == failing ? refuser : recordings[i];
    }
    if (!praxo_sink_new_multi(targets, (size_t)count, &sink, &error)) emit_all(sink, given);
    open_list("sinks");
    for (int64_t i = 0; i < count; i++) {
        print_item();
        fputs(recorded(recordings[i]), stdout);
        praxo_sink_free(recordings[i]);
    }
    putchar(']');
    praxo_sink_free(sink);
    praxo_sink_free(refuser);
}

/* ---- Schemas ---- */

static praxo_schema *schema_of(const char *given) {
    praxo_schema *schema = NULL;
    praxo_schema_new(raw_at(given, "/schema"), string_at(given, "/dialect", NULL), NULL, &schema, &error);
    return schema;
}

static void validate(const char *given) {
    praxo_schema *schema = schema_of(given);
    const char *data = raw_at(given, "/data");
    require(data != NULL, "/data");
    if (schema) report_json("errors", praxo_schema_validate(schema, data, strlen(data), &out, &error), &out);
    praxo_schema_free(schema);
}

static praxo_status repair_as_told(void *user, const praxo_repair *repair, praxo_reply *reply) {
    (void)repair;
    return praxo_reply_text(reply, user);
}

static void structured(const char *given) {
    praxo_schema *schema = schema_of(given);
    if (!schema) return;
    size_t length = 0;
    const char *output = string_at(given, "/output", &length), *repaired = string_at(given, "/repairOutput", NULL);
    praxo_status status = praxo_structured_apply(schema, output, length, int_at(given, "/maxRepairs"),
                                                 repaired ? repair_as_told : NULL, (void *)repaired, &out, &error);
    report_text("output", status, &out);
    praxo_schema_free(schema);
}

/* ---- Memory ---- */

static void search(const char *given) {
    praxo_memory *memory = NULL;
    require(!praxo_memory_new(0, &memory, NULL), "no memory");
    for (size_t i = 0; !error && i < count_at(given, "/puts"); i++) {
        const char *put = item_at(given, "/puts", i);
        praxo_memory_put(memory, NULL, string_at(put, "/session", NULL), raw_at(put, "/record"), NULL, &error);
    }
    size_t length = 0;
    const char *query = string_at(given, "/query", &length), *session = string_at(given, "/session", NULL);
    int64_t limit = int_at(given, "/limit");
    if (!error)
        report_json("records", praxo_memory_search(memory, NULL, session, query, length, limit, &out, &error), &out);
    praxo_memory_free(memory);
}

/* ---- Middleware ---- */

static praxo_redactor *contract_redactor(void) {
    praxo_redactor *redactor = NULL;
    require(!praxo_redactor_new(1, "{\"dialect\":\"contract\"}", &redactor, NULL), "the contract's redactor");
    return redactor;
}

static void redact_text(const char *given) {
    size_t length = 0;
    const char *text = string_at(given, "/text", &length);
    praxo_redactor *redactor = contract_redactor();
    report_text("text", praxo_redact_text(redactor, text, length, &out, &error), &out);
    praxo_redactor_free(redactor);
}

static void redact_value(const char *given) {
    const char *value = raw_at(given, "/value");
    require(value != NULL, "/value");
    praxo_redactor *redactor = contract_redactor();
    report_json("value", praxo_redact_json(redactor, value, strlen(value), &out, &error), &out);
    praxo_redactor_free(redactor);
}

/* Prints the code of a refusal, or `success`. */
static void print_outcome(praxo_error *refusal, const char *success) {
    printf("\"%s\"", refusal ? praxo_error_code(refusal) : success);
    praxo_error_free(refusal);
}

static void call_limit(const char *given) {
    praxo_call_limit *limit = NULL;
    if (praxo_call_limit_new(int_at(given, "/modelLimit"), int_at(given, "/toolLimit"), &limit, &error)) return;
    open_list("outcomes");
    for (size_t i = 0; i < count_at(given, "/calls"); i++) {
        const char *kind = item_at(given, "/calls", i);
        int is_model = !strcmp(kind, "\"model\"");
        require(is_model || !strcmp(kind, "\"tool\""), "a call is a model's or a tool's");
        praxo_error *refusal = NULL;
        (is_model ? praxo_call_limit_model : praxo_call_limit_tool)(limit, &refusal);
        print_item();
        print_outcome(refusal, "ok");
    }
    putchar(']');
    praxo_call_limit_free(limit);
}

static void select_tools(const char *given) {
    const char *selection = raw_at(given, "/selected");
    report_json("advertised", praxo_selection_filter(selection, raw_at(given, "/tools"), &out, &error), &out);
    praxo_error *refusal = NULL;
    praxo_selection_check(selection, string_at(given, "/requested", NULL), &refusal);
    report("reject", "");
    print_outcome(refusal, "");
}

static praxo_status attempt(void *given, size_t index, praxo_reply *reply) {
    const char *text = string_at(item_at(given, "/answers", index), "", NULL);
    return text ? praxo_reply_text(reply, text) : praxo_reply_fail(reply, "the vector asks for a failure");
}

static void fallback(const char *given) {
    report_text("output", praxo_fallback(count_at(given, "/answers"), attempt, (void *)given, &out, &error), &out);
}

/* ---- Manifests, grants and stream kinds ---- */

static void manifest(const char *given) {
    size_t length = 0;
    const char *text = string_at(given, "/text", &length);
    report_json("manifest", praxo_plugin_validate(text, length, string_at(given, "/trust", NULL), &out, &error), &out);
}

static void grants(const char *given) {
    praxo_grants *granted = NULL;
    int text_only = 0, allowed = 0;
    require(!praxo_json_bool(given, "/textOnly", &text_only), "/textOnly");
    praxo_path_mode mode = text_only ? PRAXO_PATHS_TEXT_ONLY : PRAXO_PATHS_RESOLVED;
    if (praxo_grants_new(raw_at(given, "/grants"), mode, &granted, &error)) return;
    const char *target = string_at(given, "/target", NULL), *need = string_at(given, "/need", NULL);
    report_text("reason", praxo_grants_check(granted, target, need, &allowed, &out, &error), &out);
    if (!error) report("allowed", allowed ? "true" : "false");
    praxo_grants_free(granted);
}

static void kinds(const char *given) {
    (void)given;
    report_json("kinds", praxo_stream_kinds(&out, &error), &out);
}

/* ---- Tool calls in text ---- */

static praxo_status on_content(praxo_status (*read)(const char *, size_t, praxo_text **, praxo_error **),
                               const char *given) {
    size_t length = 0;
    const char *content = string_at(given, "/content", &length);
    require(content != NULL, "/content");
    return read(content, length, &out, &error);
}

static void parse(const char *given) { report_json("call", on_content(praxo_toolcall_parse, given), &out); }

static void parse_all(const char *given) { report_json("calls", on_content(praxo_toolcall_parse_all, given), &out); }

static void strip(const char *given) { report_text("text", on_content(praxo_toolcall_strip, given), &out); }

const operation operations[] = {
    {"run", run_agent},
    {"marshal", marshal},
    {"unmarshal", unmarshal},
    {"roundtrip", roundtrip},
    {"estimate", estimate},
    {"compact", compact},
    {"filter", filter},
    {"multi", multi},
    {"validate", validate},
    {"structured", structured},
    {"search", search},
    {"redact-text", redact_text},
    {"redact-value", redact_value},
    {"call-limit", call_limit},
    {"select", select_tools},
    {"fallback", fallback},
    {"manifest", manifest},
    {"grants", grants},
    {"kinds", kinds},
    {"parse", parse},
    {"parse-all", parse_all},
    {"strip", strip},
    {NULL, NULL},
};
