/* JSON getters, texts, sessions, results and the errors of bad input. */
#include "check.h"

static void pointers(void) {
    const char *json =
        JSON({"a": [10, {"b": true}], "x/y": 1, "m~n": 2, "": 3, "0": 4, "a.b": 5, "\u00e9": 6, "~1": 7});
    const char *found[][2] = {{"/a/0", "10"}, {"/a/1/b", "true"}, {"/x~1y", "1"},     {"/m~0n", "2"}, {"/", "3"},
                              {"/0", "4"},    {"/a.b", "5"},      {"/\xc3\xa9", "6"}, {"/~01", "7"}};
    for (size_t i = 0; i < COUNT(found); i++) CHECK_TEXT(at(json, found[i][0]), found[i][1]);
    const char *missing[] = {"/A", "/a/2", "/a/-", "/a/-1", "/a/01", "/a/#", "/a/", "/a/0/b", "/*", "/a/99999999999"};
    praxo_text *text = NULL;
    for (size_t i = 0; i < COUNT(missing); i++) CHECK_INT(praxo_json_raw(json, missing[i], &text), PRAXO_NOT_FOUND);
    CHECK_INT(praxo_json_raw(json, "a", &text), PRAXO_INVALID_ARGUMENT);
    CHECK(!text);
    CHECK_TEXT(at(" [1] ", ""), "[1]");
    CHECK_TEXT(at(JSON({"a": 1, "a": 2}), "/a"), "2");
}

static void integers(void) {
    const struct {
        const char *json;
        int64_t value;
    } exact[] = {{"2.0", 2},
                 {"2e0", 2},
                 {"-0", 0},
                 {"1500e-2", 15},
                 {"9007199254740993", 9007199254740993},
                 {"9007199254740993.0", 9007199254740993},
                 {"9223372036854775807", INT64_MAX},
                 {"-9223372036854775808", INT64_MIN}};
    int64_t value = 0;
    for (size_t i = 0; i < COUNT(exact); i++) {
        OK(praxo_json_int(exact[i].json, "", &value));
        CHECK_INT(value, exact[i].value);
    }
    const char *others[] = {"2.5", "9223372036854775808", "1e19", "1e1000000000", "\"2\"", "true", "null", "[2]"};
    for (size_t i = 0; i < COUNT(others); i++) CHECK_INT(praxo_json_int(others[i], "", &value), PRAXO_WRONG_TYPE);
    CHECK_INT(value, INT64_MIN);
}

static void other_types(void) {
    double number = 0;
    int truth = 7;
    size_t length = 9;
    praxo_text *text = NULL;
    OK(praxo_json_double("[-1.25e2]", "/0", &number));
    CHECK_INT(praxo_json_double("1e999", "", &number), PRAXO_WRONG_TYPE);
    CHECK_INT(praxo_json_double("\"1\"", "", &number), PRAXO_WRONG_TYPE);
    CHECK(number == -125);
    OK(praxo_json_bool("false", "", &truth));
    CHECK_INT(praxo_json_bool("1", "", &truth), PRAXO_WRONG_TYPE);
    CHECK_INT(truth, 0);
    CHECK_INT(praxo_json_string("1", "", &text), PRAXO_WRONG_TYPE);
    CHECK_INT(praxo_json_length("\"ab\"", "", &length), PRAXO_WRONG_TYPE);
    CHECK_INT(length_at(JSON([[], {"a": [1, 2]}, "]"]), ""), 3);
    CHECK_INT(length_at(JSON({"a": 1, "b": {}}), ""), 2);
    CHECK_INT(length_at("[ ]", ""), 0);

    const char items[] = "1\0\"\\u0000,\"\0[2, {}]\0";
    CHECK_INT(praxo_json_items("{}", "", &text), PRAXO_WRONG_TYPE);
    OK(praxo_json_items("{\"a\": [ 1 , \"\\u0000,\", [2, {}] ]}", "/a", &text));
    const char *data = praxo_text_data(text, &length);
    CHECK(length == sizeof items - 1 && memcmp(data, items, sizeof items) == 0);
    praxo_text_free(text);
}

static void bad_json_gives_no_value(void) {
    const char *bad[] = {"",
                         "{\"a\": 1",
                         "{\"a\": 1,}",
                         "{\"a\": 1} x",
                         "{\"a\": 01}",
                         "{\"a\": 1, \"b\": \"\xff\"}",
                         "{\"a\": 1, \"b\": \"\\ud800\"}"};
    int64_t value = 0;
    for (size_t i = 0; i < COUNT(bad); i++) CHECK_INT(praxo_json_int(bad[i], "/a", &value), PRAXO_INVALID_ARGUMENT);
    char *deep = calloc(1000001, 1);
    CHECK_INT(praxo_json_int(memset(deep, '[', 1000000), "", &value), PRAXO_INVALID_ARGUMENT);
    free(deep);
    CHECK_INT(value, 0);
}

static void quoting_round_trips(void) {
    const char original[] = "a\0\"\\\n\x1b<\xe2\x82\xac\xf0\x9f\x98\x80";
    praxo_text *quoted = NULL, *back = NULL;
    size_t length = 0;
    OK(praxo_json_quote(original, sizeof original - 1, &quoted));
    OK(praxo_json_string(praxo_text_data(quoted, NULL), "", &back));
    praxo_text_free(quoted);
    CHECK(memcmp(praxo_text_data(back, &length), original, sizeof original) == 0);
    CHECK_INT(length, sizeof original - 1);
    praxo_text_free(back);
    CHECK_INT(praxo_json_quote("\xe2\x82\xac", 2, &quoted), PRAXO_INVALID_ARGUMENT);
    CHECK_INT(praxo_json_quote("a", (size_t)-1, &quoted), PRAXO_INVALID_ARGUMENT);
    OK(praxo_json_quote(NULL, 0, &quoted));
    CHECK_TEXT(praxo_text_data(quoted, NULL), "\"\"");
    praxo_text_free(quoted);
}

static void sessions_round_trip_and_pair_their_calls(void) {
    praxo_session *session = NULL, *copy = NULL;
    size_t length = 0;
    OK(praxo_session_new(JSON({"id": "s", "tenantId": "t", "messages": [
        {"role": "user", "content": "a\u0000b"},
        {"role": "assistant", "toolCalls": [{"id": "c", "name": "add", "arguments": {"a": 9007199254740993}}]}]}),
                         &session, &error));
    const char *json = praxo_session_json(session, &length);
    CHECK_INT(strlen(json), length);
    CHECK_TEXT(praxo_session_id(session), "s");
    CHECK_HAS(json, "a\\u0000b");
    CHECK_HAS(json, "9007199254740993");
    CHECK_TEXT(at(json, "/messages/2/toolId"), "c");
    OK(praxo_session_new(json, &copy, &error));
    CHECK_TEXT(praxo_session_json(copy, NULL), json);
    praxo_session_free(copy);
    praxo_session_free(session);
}

static void a_result_outlives_its_agent_and_session(void) {
    praxo_agent *agent = agent_of("{" SCRIPT(JSON({"content": "a\u0000b", "inputTokens": 7, "outputTokens": 2})) "}");
    praxo_session *before = NULL, *after = NULL;
    praxo_result *result = NULL;
    size_t length = 0;
    OK(praxo_session_new(JSON({"id": "s", "messages": [{"role": "user", "content": "earlier"}]}), &before, &error));
    OK(praxo_agent_run(agent, before, NULL, JSON({"runId": "r", "prompt": "x\u0000y"}), &result, &error));
    CHECK_INT(length_at(praxo_session_json(before, NULL), "/messages"), 1);
    praxo_session_free(before);
    praxo_agent_free(agent);

    CHECK(memcmp(praxo_result_output(result, &length), "a\0b", 4) == 0);
    CHECK_INT(length, 3);
    CHECK_TEXT(praxo_result_run_id(result), "r");
    CHECK_INT(praxo_result_steps(result), 1);
    CHECK_INT(praxo_result_input_tokens(result), 7);
    CHECK_INT(praxo_result_output_tokens(result), 2);
    CHECK_TEXT(praxo_result_pending(result, NULL), "[]");
    CHECK_TEXT(at(praxo_result_json(result, NULL), "/status"), "completed");
    CHECK_TEXT(at(praxo_result_json(result, NULL), "/sessionId"), "s");
    OK(praxo_result_session(result, &after, &error));
    praxo_result_free(result);
    CHECK_INT(length_at(praxo_session_json(after, NULL), "/messages"), 3);
    CHECK_HAS(praxo_session_json(after, NULL), "x\\u0000y");
    praxo_session_free(after);
}

static void errors_name_the_cause(void) {
    praxo_agent *agent = NULL;
    praxo_result *result = NULL;
    FAILS(praxo_agent_new("{\n\"a\" 1}", &agent, &error), PRAXO_INVALID_ARGUMENT, "JSON_INVALID", "line 2");
    FAILS(praxo_agent_new(JSON({"maxStep": 1}), &agent, &error), PRAXO_INVALID_ARGUMENT, "AGENT_INVALID_OPTIONS",
          "maxSteps");
    CHECK(!agent);
    agent = agent_of(NULL);
    FAILS(praxo_agent_run(agent, NULL, "go", NULL, &result, &error), PRAXO_INVALID_ARGUMENT, "AGENT_INVALID_OPTIONS",
          "model");
    FAILS(praxo_agent_run(agent, NULL, "ab\xff", NULL, &result, &error), PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT",
          "byte 2");
    FAILS(praxo_agent_run(agent, NULL, NULL, NULL, &result, &error), PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT",
          "prompt");
    FAILS(praxo_agent_run(agent, NULL, "go", JSON({"runid": "r"}), &result, &error), PRAXO_INVALID_ARGUMENT,
          "AGENT_INVALID_OPTIONS", "runId");
    FAILS(praxo_agent_run(agent, (praxo_session *)agent, "go", NULL, &result, &error), PRAXO_INVALID_HANDLE,
          "INVALID_HANDLE", "session");
    FAILS(praxo_agent_add_tool(agent, JSON({"name": "t", "parameters": {"type": 1}}), add, NULL, NULL, &error),
          PRAXO_INVALID_ARGUMENT, "SCHEMA_INVALID", "type");
    FAILS(praxo_agent_add_sink(agent, JSON(["run.begun"]), NULL, NULL, NULL, &error), PRAXO_INVALID_ARGUMENT,
          "AGENT_INVALID_OPTIONS", "run.begun");
    FAILS(praxo_agent_add_subagent(agent, JSON({"name": "me"}), agent, &error), PRAXO_INVALID_ARGUMENT,
          "AGENT_INVALID_OPTIONS", "ancestor");
    CHECK(!result);
    praxo_agent_free(agent);
}

int main(int argc, char **argv) {
    CASE(pointers);
    CASE(integers);
    CASE(other_types);
    CASE(bad_json_gives_no_value);
    CASE(quoting_round_trips);
    CASE(sessions_round_trip_and_pair_their_calls);
    CASE(a_result_outlives_its_agent_and_session);
    CASE(errors_name_the_cause);
    return 0;
}
