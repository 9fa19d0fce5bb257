/* The C Core's operations. Structs are filled by position, as its programs fill them. */
#include "praxo_core.h"
#include "px_check.h"

static void test_memory(PxArena *a) {
    PxMemoryStore store;
    PxMemoryRecord made, *found;
    char content[] = "Stra\xc3\x9f" "e one";
    px_memory_init(&store);
    CHECK(px_memory_put(a, &store, "s", "late", "note", content, "2026-03-01", NULL));
    content[0] = 'X';
    CHECK(px_memory_put(a, &store, "s", "early", "event", "STRASSE two", "2026-01-01", NULL));
    CHECK(px_memory_put(a, &store, "other", "apart", "event", "strasse", "2026-02-01", NULL));
    CHECK(px_memory_put(a, &store, "s", NULL, "event", "now", "", &made));
    CHECK(made.id[0] && made.created_at[0] && store.len == 4 && store.sequence == 4);
    CHECK_TEXT(store.records[3].id, made.id);

    CHECK(px_memory_search(a, &store, "s", "strasse", 0, &found) == 2);
    CHECK_TEXT(found[0].id, "late");
    CHECK_TEXT(found[0].frame, "note");
    CHECK_TEXT(found[0].created_at, "2026-03-01");
    CHECK_TEXT(found[1].content, "STRASSE two");
    CHECK(px_memory_search(a, &store, "s", "strasse", 1, &found) == 1 && !strcmp(found->id, "late"));
    CHECK(px_memory_search(a, &store, "s", NULL, -1, NULL) == 3 && !px_memory_search(a, &store, "s", "zzz", 5, &found));
    for (int i = 0; i < 1000; i++) CHECK(px_memory_put(a, &store, "many", NULL, NULL, "x", NULL, NULL));
    CHECK(px_memory_search(a, &store, "many", "", 0, &found) == 1000 && strcmp(found[0].id, found[1].id));

    PxMemoryRecord records[] = {{"s", "a", "event", "by hand", "1"}, {"s", "b", "event", "by hand", "2"}};
    PxMemoryStore by_hand = {records, 2, 0};
    CHECK(px_memory_search(a, &by_hand, "s", "HAND", 0, &found) == 2 && !strcmp(found->id, "b"));
    px_memory_init(NULL);
    CHECK(!px_memory_put(a, NULL, "s", "", "", "", "", NULL) && !px_memory_put(NULL, &by_hand, "s", "", "", "", "", NULL));
    CHECK(!px_memory_search(a, NULL, "s", "", 0, &found) && !found && by_hand.len == 2);
}

static void test_sinks(PxArena *a) {
    const char *wanted[] = {"run.started"}, **kinds;
    PxSink *all = px_sink_new(a), *some = px_sink_new(a), *none = px_sink_new(a);
    PxSink *children[] = {px_sink_filter(a, all, NULL, 0), px_sink_filter(a, some, wanted, 1), NULL,
                          px_sink_filter(a, none, wanted, 0)};
    PxSink *multi = px_sink_multi(a, children, COUNT(children));
    wanted[0] = "changed";
    for (int i = 0; i < 50; i++) {
        char kind[] = "run.started";
        PxEvent event = {i % 2 ? "custom" : kind, "session", "run", NULL};
        px_sink_emit(multi, &event);
        kind[0] = 'X';
    }
    CHECK(px_sink_kinds(all, &kinds) == 50);
    CHECK_TEXT(kinds[0], "run.started");
    CHECK_TEXT(kinds[49], "custom");
    CHECK(px_sink_kinds(children[1], &kinds) == 25 && !strcmp(kinds[24], "run.started"));
    CHECK(!px_sink_kinds(none, NULL) && !px_sink_kinds(multi, &kinds) && !px_sink_kinds(NULL, &kinds));
    CHECK(px_sink_child_count(multi) == 4 && px_sink_child(multi, 1) == children[1] && !px_sink_child(multi, 4));
    CHECK(!px_sink_child_count(all) && !px_sink_child_count(children[0]) && !px_sink_child(NULL, 0));
    px_sink_emit(all, NULL);
    px_sink_emit(NULL, &(PxEvent){"custom", NULL, NULL, NULL});
    CHECK(px_sink_kinds(all, NULL) == 50 && !px_sink_new(NULL));
}

static void test_checkpoints(PxArena *a) {
    PxAllowlist allowlist;
    PxValue *value = px_parse(a, "{\"n\":[1,\"x\"]}"), *back;
    char *text;
    px_checkpoint_init(&allowlist);
    CHECK_TEXT(px_checkpoint_marshal(a, &allowlist, "job", value, &text), "CHECKPOINT_TYPE_NOT_ALLOWED");
    CHECK(!text && !px_checkpoint_register(a, &allowlist, "") && !px_checkpoint_register(a, &allowlist, NULL));
    CHECK(px_checkpoint_register(a, &allowlist, "job") && px_checkpoint_register(a, &allowlist, "job"));
    CHECK(allowlist.len == 1 && !px_checkpoint_marshal(a, &allowlist, "job", value, &text));
    CHECK_TEXT(text, "{\"type\":\"job\",\"data\":{\"n\":[1,\"x\"]}}");

    const char *kinds[] = {"other", "job"};
    CHECK(!px_checkpoint_unmarshal(a, &(PxAllowlist){kinds, 2}, text, &back) && px_equals(back, value));
    CHECK_TEXT(px_checkpoint_unmarshal(a, &(PxAllowlist){kinds, 1}, text, &back), "CHECKPOINT_TYPE_NOT_ALLOWED");
    CHECK_TEXT(px_checkpoint_unmarshal(a, NULL, text, NULL), "CHECKPOINT_TYPE_NOT_ALLOWED");
    CHECK_TEXT(px_checkpoint_unmarshal(a, &allowlist, "[]", &back), "CHECKPOINT_ERROR");
    CHECK_TEXT(px_checkpoint_unmarshal(a, &allowlist, NULL, &back), "CHECKPOINT_ERROR");
    CHECK_TEXT(px_checkpoint_marshal(NULL, &allowlist, "job", value, &text), "INTERNAL");
}

static const char *reason_for(PxArena *a, const PxPathChecker *checker, const char *target, const char *need) {
    PxDecision decision;
    const char *code = "unset";
    CHECK(px_path_check(a, checker, target, need, &decision, &code) && !code);
    CHECK(decision.allowed == !strcmp(decision.reason, "allowed"));
    CHECK(decision.allowed == px_path_allowed(a, checker, target, need));
    return decision.reason;
}

static void test_paths(PxArena *a) {
    char *path;
    CHECK(!px_normalize_path(a, "C:\\work\\.\\a\\..\\b", &path));
    CHECK_TEXT(path, "C:/work/b");
    CHECK_TEXT(px_normalize_path(a, "", &path), "POLICY_ERROR");

    PxPathGrant grants[] = {{"/data/./in/", "read"}, {"/data/out", "readwrite"}};
    PxPathChecker checker;
    PxDecision decision;
    const char *code;
    CHECK(px_path_checker(a, grants, 2, &checker, &code) && !code && checker.len == 2);
    CHECK_TEXT(checker.grants[0].root, "/data/in");
    CHECK_TEXT(reason_for(a, &checker, "/data/in/a", "read"), "allowed");
    CHECK_TEXT(reason_for(a, &checker, "/data/in/a", "write"), "insufficient grant");
    CHECK_TEXT(reason_for(a, &checker, "/data/out-evil", "read"), "outside roots");
    CHECK_TEXT(reason_for(a, &checker, "/data/out/../x", "read"), "outside roots");
    CHECK_TEXT(reason_for(a, &(PxPathChecker){grants, 1}, "/data/in", "read"), "allowed");
    CHECK_TEXT(reason_for(a, NULL, "/data/in", "read"), "no allowed roots");
    CHECK(!px_path_check(a, &checker, "/data/out", "execute", &decision, &code) && !decision.allowed);
    CHECK_TEXT(code, "POLICY_ERROR");
    CHECK(!px_path_allowed(a, &checker, "/data/out", NULL) && !px_path_allowed(a, &checker, NULL, "read"));

    PxPathGrant bad[] = {{"", "read"}, {"/data", "all"}};
    for (size_t i = 0; i < COUNT(bad); i++) {
        CHECK(!px_path_checker(a, &bad[i], 1, &checker, &code));
        CHECK_TEXT(code, "POLICY_ERROR");
        CHECK_TEXT(reason_for(a, &checker, "/data/in", "read"), "no allowed roots");
    }
}

static void test_context(PxArena *a) {
    PxContextMessage messages[] = {{"system", "rules"}, {"user", repeated(a, 'x', 400)}, {"assistant", NULL}, {"user", "last"}};
    PxContextMessage *kept;
    size_t count;
    CHECK(px_estimate_tokens(messages, 4) == 5 + 104 + 4 + 5 && px_estimate_tokens(NULL, 0) == 0);
    CHECK(px_compact_context(a, &(PxContextBudget){40, 1}, messages, 4, &kept, &count) && count == 3);
    CHECK_TEXT(kept[0].content, "rules");
    CHECK_JSON(a, px_message_wire(a, &kept[1]), "{\"role\":\"system\",\"content\":\"[context compacted: 2 older messages omitted]\"}");
    CHECK_TEXT(kept[2].content, "last");
    CHECK(px_compact_context(a, &(PxContextBudget){0, 0}, messages, 4, &kept, &count) && count == 4);
    CHECK(!px_compact_context(a, &(PxContextBudget){2, 0}, messages, 4, &kept, &count) && !kept && !count);
    CHECK_JSON(a, px_message_wire(a, &messages[2]), "{\"role\":\"assistant\",\"content\":\"\"}");
    CHECK(!px_message_wire(a, NULL));
}

static void test_redaction(PxArena *a) {
    CHECK_TEXT(px_pii_redact(a, "ann@example.com, 123-45-6789, 4111 1111 1111 1111, (555) 123-4567"),
               "[REDACTED:email], [REDACTED:ssn], [REDACTED:credit_card], [REDACTED:phone]");
    CHECK_TEXT(px_pii_redact(a, NULL), "");
    const char *text = "{\"to\":[{\"x\":\"ann@example.com\"},5551234567,true]}";
    PxValue *value = px_parse(a, text);
    CHECK_JSON(a, px_redact_value(a, value), "{\"to\":[{\"x\":\"[REDACTED:email]\"},5551234567,true]}");
    CHECK_JSON(a, value, text);
}

/* `ctx` is a small number, which is no address: the repair to give. */
static int repairs;
static char *repair(PxArena *a, const char *text, void *ctx) {
    const char *answers[] = {NULL, "", "{\"n\":\"still\"}", "Here: {\"n\":-2}"};
    CHECK(strstr(text, repairs++ ? "still" : "wrong"));
    return px_arena_strdup(a, answers[(uintptr_t)ctx]);
}

static void test_structured_output(PxArena *a) {
    CHECK_JSON(a, px_extract_json(a, "Sure:\n```json\n{\"a\":\"}\"}\n``` or [1,2,3,4,5,6,7]"), "{\"a\":\"}\"}");
    CHECK_JSON(a, px_extract_json(a, "[]"), "[]");
    const char *without[] = {NULL, "42", "no JSON", "{\"cut\":[1]", "[\"open", "{"};
    for (size_t i = 0; i < COUNT(without); i++) CHECK(!px_extract_json(a, without[i]));

    /* In the contract's dialect, a bound of 0 is absent. */
    PxValue *schema = px_parse(a, "{\"properties\":{\"n\":{\"type\":\"integer\",\"minimum\":0}},\"required\":[\"n\"]}");
    PxStructuredOutput config = {schema, 3, repair, (void *)3};
    CHECK_TEXT(px_apply_structured(a, &config, "So {\"n\": -5}"), "So {\"n\": -5}");
    CHECK_TEXT(px_apply_structured(a, &config, "wrong"), "Here: {\"n\":-2}");
    for (uintptr_t answer = 0; answer < 3; answer++) {
        repairs = 0, config.ctx = (void *)answer;
        CHECK(!px_apply_structured(a, &config, "wrong") && repairs == (answer == 2 ? 3 : 1));
    }
    CHECK(!px_apply_structured(a, &(PxStructuredOutput){schema, 3, NULL, NULL}, "{}") && !px_apply_structured(a, NULL, "{}"));
    CHECK_TEXT(px_apply_structured(a, &(PxStructuredOutput){NULL, 0, NULL, NULL}, "{}"), "{}");
}

static void test_limits_and_selection(PxArena *a) {
    PxCallLimit limit;
    px_call_limit_init(&limit, 2, 0);
    CHECK(!px_call_limit_model(&limit) && !px_call_limit_model(&limit));
    CHECK_TEXT(px_call_limit_model(&limit), "AGENT_MODEL_CALL_LIMIT");
    CHECK(!px_call_limit_tool(&limit) && limit.models == 2 && limit.tools == 1);
    CHECK_TEXT(px_call_limit_tool(&(PxCallLimit){0, 3, 0, 3}), "AGENT_TOOL_CALL_LIMIT");

    const char *tools[] = {"a", "b", "c"}, *selection[] = {"c", "a", "z"}, **names;
    CHECK(px_select_tools(a, selection, 3, tools, 3, &names) == 2 && !strcmp(names[0], "a") && !strcmp(names[1], "c"));
    CHECK(px_select_tools(a, NULL, 0, tools, 3, &names) == 3 && px_select_tools(a, selection, 0, tools, 3, &names) == 0);
    CHECK(!px_check_tool_selected(selection, 3, "a") && !px_check_tool_selected(NULL, 0, "b"));
    CHECK_TEXT(px_check_tool_selected(selection, 3, "b"), "AGENT_TOOL_NOT_SELECTED");
    CHECK_TEXT(px_check_tool_selected(selection, 0, "c"), "AGENT_TOOL_NOT_SELECTED");

    CHECK_TEXT(px_fallback("first", "second", false), "first");
    CHECK_TEXT(px_fallback("first", "second", true), "second");
    const char *kinds[] = {"values", "updates", "messages", "tasks", "debug", "checkpoint"};
    CHECK(px_stream_kinds(&names) == COUNT(kinds));
    for (size_t i = 0; i < COUNT(kinds); i++) CHECK_TEXT(names[i], kinds[i]);
}

int main(void) {
    PxArena arena = {NULL};
    test_memory(&arena);
    test_sinks(&arena);
    test_checkpoints(&arena);
    test_paths(&arena);
    test_context(&arena);
    test_redaction(&arena);
    test_structured_output(&arena);
    test_limits_and_selection(&arena);
    const char *code = px_normalize_path(&arena, NULL, NULL);
    px_arena_free(&arena);
    CHECK_TEXT(code, "POLICY_ERROR"); /* it outlives the arena */
    return 0;
}
