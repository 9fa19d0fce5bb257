/* praxo_ops.h: ownership, callbacks, threads and misuse. The vectors in spec/ cover what each operation decides. */
#include "check.h"

/* A string literal and its length, NULs inside it included. */
#define TEXT_OF(literal) literal, sizeof literal - 1

static praxo_text *out;

/* Frees the output of the last call, and gives a copy that lasts until the next. */
static const char *taken(void) {
    static char copy[1024];
    snprintf(copy, sizeof copy, "%s", praxo_text_data(out, NULL));
    praxo_text_free(out);
    out = NULL;
    return copy;
}

#define GIVES(call, wanted) (OK(call), CHECK_TEXT(taken(), wanted))
#define REFUSES(call, cause) (FAILS(call, PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT", cause), CHECK(!out))

static void json(void) {
    int equal = -1;
    OK(praxo_json_check("[1]]", 3, &error));
    FAILS(praxo_json_check(TEXT_OF("1\0"), &error), PRAXO_INVALID_ARGUMENT, "JSON_INVALID", "column 2");
    FAILS(praxo_json_check(NULL, 0, &error), PRAXO_INVALID_ARGUMENT, "JSON_INVALID", "");
    GIVES(praxo_json_compact(TEXT_OF(" [ 1.50, \"\\u0000 \" ] "), &out, &error), "[1.50,\"\\u0000 \"]");
    FAILS(praxo_json_equal(TEXT_OF("1"), TEXT_OF("\"\xff\""), &equal, &error), PRAXO_INVALID_ARGUMENT, "JSON_INVALID",
          "");
    CHECK_INT(equal, -1);
    OK(praxo_json_equal(TEXT_OF("100"), TEXT_OF("1e2"), &equal, &error));
    CHECK_INT(equal, 1);
    OK(praxo_json_equal(TEXT_OF("9007199254740992"), TEXT_OF("9007199254740993"), &equal, &error));
    CHECK_INT(equal, 0);
    REFUSES(praxo_json_compact(NULL, 1, &out, &error), "NULL");
    REFUSES(praxo_json_compact("1", (size_t)-1, &out, &error), "length");
    REFUSES(praxo_json_compact(TEXT_OF("1"), NULL, &error), "output");
}

static void tool_calls(void) {
    size_t length = 0;
    OK(praxo_toolcall_strip(TEXT_OF("a\0<fs.read>{}</fs.read>b"), &out, &error));
    CHECK(memcmp(praxo_text_data(out, &length), "a\0b", 4) == 0 && length == 3);
    taken();
    GIVES(praxo_toolcall_parse(NULL, 0, &out, &error), "null");
    GIVES(praxo_toolcall_parse_all(TEXT_OF("prose"), &out, &error), "[]");
    OK(praxo_toolcall_extract(TEXT_OF("[add(a=2, b=3)]"), "[" ADD_TOOL "]", &out, &error));
    CHECK_TEXT(at(taken(), "/calls/0/arguments/b"), "3");
    GIVES(praxo_toolcall_extract(TEXT_OF("prose"), NULL, &out, &error), "{\"calls\":[],\"text\":\"prose\"}");
    REFUSES(praxo_toolcall_extract(TEXT_OF("a"), JSON([{"Name": "a"}]), &out, &error), "Name");
    REFUSES(praxo_toolcall_parse(TEXT_OF("ab\xc3"), &out, &error), "byte 2");
}

/* Answers wrongly at first, and frees the schema in `user` meanwhile. */
static praxo_status repair_twice(void *user, const praxo_repair *repair, praxo_reply *reply) {
    praxo_schema_free(user);
    CHECK(!repair->run);
    CHECK_TEXT(repair->output, repair->attempt == 1 ? "{}" : "{ }");
    CHECK_TEXT(at(repair->errors, "/0/path"), "$.n");
    return repair->attempt == 1 ? praxo_reply_text(reply, "{ }") : praxo_reply_format(reply, "{\"n\":%d}", 7);
}

static void schemas(void) {
    praxo_schema *schema = NULL;
    FAILS(praxo_schema_new(JSON({"type": 1}), NULL, NULL, &schema, &error), PRAXO_INVALID_ARGUMENT, "SCHEMA_INVALID",
          "");
    REFUSES(praxo_schema_new("{}", "loose", NULL, &schema, &error), "loose");
    REFUSES(praxo_schema_new("{}", NULL, JSON({"depth": -1}), &schema, &error), "negative");
    CHECK(!schema);
    OK(praxo_schema_new(JSON({"required": ["n"]}), NULL, JSON({"depth": 3}), &schema, &error));
    GIVES(praxo_schema_validate(schema, TEXT_OF("{\"n\":1}"), &out, &error), "[]");
    FAILS(praxo_schema_validate(schema, TEXT_OF("[[[[]]]]"), &out, &error), PRAXO_INVALID_ARGUMENT, "JSON_CAPACITY",
          "");
    FAILS(praxo_structured_apply(schema, TEXT_OF("{}"), 2, NULL, NULL, &out, &error), PRAXO_FAILED,
          "AGENT_STRUCTURED_OUTPUT", "$.n");
    GIVES(praxo_structured_apply(schema, TEXT_OF("{}"), 2, repair_twice, schema, &out, &error), "{\"n\":7}");
    FAILS(praxo_schema_validate(schema, TEXT_OF("1"), &out, &error), PRAXO_INVALID_HANDLE, "INVALID_HANDLE", "freed");
    GIVES(praxo_structured_extract(TEXT_OF("It is [1, 2]."), &out, &error), "[1, 2]");
}

static void context(void) {
    int64_t tokens = 0;
    OK(praxo_context_estimate(JSON([{"role": "user", "content": "abc\u0000"}]), &tokens, &error));
    CHECK_INT(tokens, 5);
    GIVES(praxo_context_compact("[]", 1, 0, &out, &error), "[]");
    REFUSES(praxo_context_compact(JSON([{"role": "robot"}]), 0, 0, &out, &error), "robot");
    REFUSES(praxo_context_estimate(NULL, &tokens, &error), "NULL");
}

static void redaction(void) {
    praxo_redactor *redactor = NULL;
    OK(praxo_redactor_new(0, JSON([{"name": "key", "pattern": "K[0-9]+"}]), &redactor, &error));
    GIVES(praxo_redact_text(redactor, TEXT_OF("K12 a@b.example"), &out, &error), "[REDACTED:key] a@b.example");
    GIVES(praxo_redact_json(NULL, TEXT_OF("[\"a\\u0040b.example\",1.0]"), &out, &error), "[\"[REDACTED:email]\",1.0]");
    FAILS(praxo_redact_json(NULL, TEXT_OF("[\"a@b.example"), &out, &error), PRAXO_INVALID_ARGUMENT, "JSON_INVALID", "");
    praxo_redactor_free(redactor);
    FAILS(praxo_redact_text(redactor, TEXT_OF("K1"), &out, &error), PRAXO_INVALID_HANDLE, "INVALID_HANDLE", "freed");
}

static praxo_status refuse_type(void *type, const char *event_json, praxo_reply *reply) {
    return same(at(event_json, "/type"), type) ? praxo_reply_fail(reply, "the disk is full") : PRAXO_OK;
}

static void sinks_of_an_agent(void) {
    praxo_sink *recording = NULL, *parts[2] = {NULL, NULL}, *multi = NULL;
    OK(praxo_sink_new_recording(&recording, &error));
    OK(praxo_sink_new_callback(refuse_type, "run.completed", &parts[0], &error));
    OK(praxo_sink_new_filter(recording, JSON(["tool.call", "run.completed"]), &parts[1], &error));
    OK(praxo_sink_new_multi(parts, 2, &multi, &error));
    praxo_sink_free(parts[0]);
    praxo_sink_free(parts[1]);

    praxo_agent *agent = agent_of("{" ADDER "}");
    OK(praxo_agent_add_tool(agent, ADD_TOOL, add, NULL, NULL, &error));
    OK(praxo_agent_add_sink(agent, NULL, praxo_sink_receive, multi, NULL, &error));
    FAILS(praxo_agent_run(agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, "SINK_ERROR", "the disk is full");
    OK(praxo_sink_events(recording, &out, &error));
    const char *events = taken();
    CHECK_INT(length_at(events, ""), 1);
    CHECK_TEXT(at(events, "/0/data/arguments/b"), "3");

    REFUSES(praxo_sink_events(multi, &out, &error), "recording");
    REFUSES(praxo_sink_emit(multi, "{}", &error), "type");
    REFUSES(praxo_sink_new_multi(NULL, 1, &multi, &error), "NULL");
    REFUSES(praxo_sink_new_multi(parts, (size_t)-1, &multi, &error), "at most");
    REFUSES(praxo_sink_new_callback(NULL, NULL, &multi, &error), "NULL");
    FAILS(praxo_sink_new_multi(parts, 2, &multi, &error), PRAXO_INVALID_HANDLE, "INVALID_HANDLE", "freed");
    praxo_sink_free(multi);
    FAILS(praxo_agent_run(agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, "SINK_ERROR", "freed");
    praxo_agent_free(agent);
    praxo_sink_free(recording);
}

static void memory(void) {
    praxo_memory *memory = NULL;
    const char *record = "{\"id\":\"m\",\"frame\":\"note\",\"content\":\"a\\u0000B\",\"createdAt\":\"2026-01-01\"}";
    OK(praxo_memory_new(1, &memory, &error));
    GIVES(praxo_memory_put(memory, "t", "s", record, &out, &error), record);
    OK(praxo_memory_search(memory, "t", "s", TEXT_OF("\0b"), 0, &out, &error));
    CHECK_TEXT(at(taken(), "/0/id"), "m");
    GIVES(praxo_memory_search(memory, NULL, "s", NULL, 0, 0, &out, &error), "[]");
    REFUSES(praxo_memory_put(memory, NULL, NULL, record, &out, &error), "session");
    praxo_memory_free(memory);
    OK(praxo_memory_new(0, &memory, &error));
    REFUSES(praxo_memory_put(memory, NULL, "s", record, &out, &error), "note");
    praxo_memory_free(memory);
}

static void checkpoints(void) {
    praxo_allowlist *allowlist = NULL;
    praxo_text *type = NULL;
    OK(praxo_allowlist_new(&allowlist, &error));
    FAILS(praxo_allowlist_register(allowlist, "", &error), PRAXO_FAILED, "CHECKPOINT_ERROR", "");
    FAILS(praxo_checkpoint_unmarshal(allowlist, JSON({"type": "t", "data": 1}), &type, &out, &error), PRAXO_FAILED,
          "CHECKPOINT_TYPE_NOT_ALLOWED", "");
    CHECK(!type && !out);
    OK(praxo_allowlist_register(allowlist, "t", &error));
    OK(praxo_checkpoint_marshal(allowlist, "t", "[ 1.10 ]", &out, &error));
    GIVES(praxo_checkpoint_unmarshal(allowlist, taken(), &type, &out, &error), "[1.10]");
    CHECK_TEXT(praxo_text_data(type, NULL), "t");
    praxo_text_free(type);
    praxo_allowlist_free(allowlist);
}

static void grants(void) {
    praxo_grants *grants = NULL;
    int allowed = -1;
    REFUSES(praxo_grants_new("[]", (praxo_path_mode)2, &grants, &error), "praxo_path_mode");
    OK(praxo_grants_new(JSON([{"root": "work", "access": "read"}]), PRAXO_PATHS_RESOLVED, &grants, &error));
    FAILS(praxo_grants_check(grants, "work/a", "run", &allowed, &out, &error), PRAXO_FAILED, "POLICY_ERROR", "run");
    CHECK(allowed == -1 && !out);
    OK(praxo_grants_check(grants, "work/a", "read", &allowed, NULL, &error));
    CHECK_INT(allowed, 1);
    GIVES(praxo_grants_check(grants, "work/../a", "read", &allowed, &out, &error), "outside roots");
    CHECK_INT(allowed, 0);
    praxo_grants_free(grants);
    GIVES(praxo_path_normalize("C:\\a\\.\\..\\b", &out, &error), "C:/b");
}

typedef struct race {
    praxo_call_limit *limit;
    praxo_sink *sink;
} race;

static void use_up(void *shared) {
    race *r = shared;
    for (int i = 0; i < 100; i++)
        if (praxo_call_limit_tool(r->limit, NULL) == PRAXO_OK)
            OK(praxo_sink_emit(r->sink, JSON({"type": "won"}), &error));
}

static void threads_share_handles(void) {
    race r = {NULL, NULL};
    thread threads[8];
    int64_t models = -1, tools = -1;
    OK(praxo_call_limit_new(1, 250, &r.limit, &error));
    OK(praxo_sink_new_recording(&r.sink, &error));
    for (size_t i = 0; i < COUNT(threads); i++) thread_start(&threads[i], use_up, &r);
    for (size_t i = 0; i < COUNT(threads); i++) thread_join(&threads[i]);
    OK(praxo_call_limit_model(r.limit, &error));
    FAILS(praxo_call_limit_model(r.limit, &error), PRAXO_FAILED, "AGENT_MODEL_CALL_LIMIT", "");
    OK(praxo_call_limit_used(r.limit, &models, &tools, &error));
    CHECK(models == 1 && tools == 250);
    OK(praxo_sink_events(r.sink, &out, &error));
    CHECK_INT(length_at(praxo_text_data(out, NULL), ""), 250);
    taken();

    praxo_sink_free((praxo_sink *)r.limit); /* of another type, so it does nothing */
    FAILS(praxo_call_limit_tool((praxo_call_limit *)r.sink, &error), PRAXO_INVALID_HANDLE, "INVALID_HANDLE", "type");
    OK(praxo_call_limit_used(r.limit, NULL, NULL, &error));
    praxo_call_limit_free(r.limit);
    praxo_call_limit_free(r.limit);
    praxo_sink_free(r.sink);
}

static void selection(void) {
    GIVES(praxo_selection_filter("[\"b\"]", "[\"a\",{\"name\":\"b\"}]", &out, &error), "[{\"name\":\"b\"}]");
    OK(praxo_selection_check(NULL, "a", &error));
    FAILS(praxo_selection_check("[]", "a", &error), PRAXO_FAILED, "AGENT_TOOL_NOT_SELECTED", "");
    FAILS(praxo_selection_check("", "a", &error), PRAXO_INVALID_ARGUMENT, "JSON_INVALID", "selection");
    REFUSES(praxo_selection_check("{}", "a", &error), "array");
}

/* Fails in every way that a callback can, and then gives the text in `user`. */
static praxo_status attempt(void *user, size_t index, praxo_reply *reply) {
    if (index == 0) return praxo_reply_fail(reply, "first down");
    if (index == 1) return PRAXO_FAILED;
    if (index == 2) return praxo_reply_json(reply, "{");
    if (index == 3) return praxo_reply_text(reply, "\xff");
    return index == 4 ? praxo_reply_allow(reply) : praxo_reply_text(reply, user);
}

static void fallback(void) {
    static char long_answer[5000];
    memset(long_answer, 'a', sizeof long_answer - 1);
    OK(praxo_fallback(7, attempt, long_answer, &out, &error));
    CHECK_TEXT(praxo_text_data(out, NULL), long_answer);
    taken();
    FAILS(praxo_fallback(5, attempt, NULL, &out, &error), PRAXO_FAILED, "MODEL_ERROR", "first down");
    FAILS(praxo_fallback(0, attempt, NULL, &out, &error), PRAXO_INVALID_ARGUMENT, "AGENT_INVALID_OPTIONS", "candidate");
    REFUSES(praxo_fallback((size_t)-1, attempt, NULL, &out, &error), "at most");
    REFUSES(praxo_fallback(1, NULL, NULL, &out, &error), "NULL");
}

static void manifests(void) {
    const char *manifest = JSON({"schemaVersion": 1, "id": "org.acme.a", "version": "1.0.0", "kind": "tool.provider.v1",
                                 "protocol": "jsonrpc-2", "entrypoint": {"type": "process", "command": "a"},
                                 "isolation": "process", "capabilities": [], "permissions": {}, "limits": {},
                                 "health": {}});
    OK(praxo_plugin_validate(manifest, strlen(manifest), NULL, NULL, &error));
    OK(praxo_plugin_validate(manifest, strlen(manifest), "unsigned", &out, &error));
    const char *as_read = taken();
    OK(praxo_plugin_validate(as_read, strlen(as_read), NULL, NULL, &error));
    FAILS(praxo_plugin_validate(manifest, strlen(manifest) + 1, NULL, &out, &error), PRAXO_FAILED,
          "PLUGIN_INVALID_MANIFEST", "");
    REFUSES(praxo_plugin_validate(manifest, strlen(manifest), "blind", &out, &error), "blind");
}

int main(int argc, char **argv) {
    CASE(json);
    CASE(tool_calls);
    CASE(schemas);
    CASE(context);
    CASE(redaction);
    CASE(sinks_of_an_agent);
    CASE(memory);
    CASE(checkpoints);
    CASE(grants);
    CASE(threads_share_handles);
    CASE(selection);
    CASE(fallback);
    CASE(manifests);
    return 0;
}
