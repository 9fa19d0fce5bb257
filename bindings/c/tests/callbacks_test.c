/* Blocking runs: what each callback is shown, and what its answers do. */
#include "check.h"

/* What happened, as words. */
static char story[4096];

static void tell(const char *word) {
    size_t used = strlen(story);
    CHECK(on_main_thread());
    snprintf(story + used, sizeof story - used, "%s ", word);
}

#define CHECK_STORY(wanted) (CHECK_TEXT(story, wanted), story[0] = 0)

static praxo_status tell_event(void *user, const praxo_event *event, praxo_reply *reply) {
    (void)user, (void)reply;
    tell(event->type);
    CHECK_TEXT(at(praxo_event_json(event, NULL), "/type"), event->type);
    CHECK_INT(strlen(event->data), event->data_length);
    CHECK(event->at_unix_ns > 1700000000 * (int64_t)1000000000);
    return PRAXO_OK;
}

/* Answers as `user` says: by one of the words below, or with it as JSON. */
static praxo_status answer_as(const char *how, praxo_reply *reply) {
    if (same(how, "nothing")) return PRAXO_OK;
    if (same(how, "status")) return PRAXO_FAILED;
    if (same(how, "allow")) return praxo_reply_allow(reply);
    if (same(how, "deny")) return praxo_reply_deny(reply, "not today");
    if (same(how, "ask")) return praxo_reply_ask(reply, "it is large");
    if (same(how, "text")) return praxo_reply_text(reply, "a \"b\"");
    if (same(how, "bad text")) return praxo_reply_text(reply, "\xff");
    if (same(how, "null")) return praxo_reply_json(reply, NULL), PRAXO_OK;
    if (same(how, "error")) return praxo_reply_error(reply, "try again");
    if (same(how, "fail")) return praxo_reply_fail(reply, "it broke");
    if (same(how, "allow, status")) return praxo_reply_allow(reply), PRAXO_FAILED;
    if (same(how, "allow, deny")) return praxo_reply_allow(reply), praxo_reply_deny(reply, NULL), PRAXO_OK;
    return praxo_reply_json(reply, how);
}

static praxo_status model_as(void *how, const praxo_request *request, praxo_reply *reply) {
    return (void)request, answer_as(how, reply);
}
static praxo_status tool_as(void *how, const praxo_tool_call *call, praxo_reply *reply) {
    return (void)call, answer_as(how, reply);
}
static praxo_status policy_as(void *how, const praxo_action *action, praxo_reply *reply) {
    return answer_as(same(action->type, "tool.invoke") ? how : "allow", reply);
}
static praxo_status approver_as(void *how, const praxo_approval *approval, praxo_reply *reply) {
    CHECK_TEXT(approval->kind, "approval");
    CHECK_TEXT(approval->name, "add");
    CHECK_TEXT(approval->reason, "it is large");
    CHECK_TEXT(at(approval->arguments, "/b"), "3");
    return answer_as(how, reply);
}
static praxo_status sink_as(void *how, const praxo_event *event, praxo_reply *reply) {
    return (void)event, answer_as(how, reply);
}

static praxo_agent *echoing(const char *config) {
    praxo_agent *agent = agent_of(config);
    OK(praxo_agent_set_model(agent, call_then_echo, CALL_ADD, NULL, &error));
    return agent;
}

/* ---- What callbacks are shown ---- */

static praxo_status watched_model(void *user, const praxo_request *request, praxo_reply *reply) {
    const praxo_message *last = request->new_messages[0];
    size_t length = 0;
    const char *whole = praxo_request_json(request, 0, &length);
    (void)user;
    tell("model");
    CHECK_TEXT(request->run_id, "r");
    CHECK_INT(strlen(whole), length);
    CHECK_INT(request->message_count, 2 * request->step);
    CHECK_INT(length_at(whole, "/messages"), request->message_count);
    CHECK_INT(length_at(praxo_request_json(request, 1, NULL), "/messages"), request->message_count - 1);
    CHECK_INT(length_at(praxo_request_json(request, (size_t)-1, NULL), "/messages"), 0);
    CHECK_TEXT(at(whole, "/tools/0/name"), "add");
    CHECK_INT(request->tool_count, 1);
    CHECK_INT(request->new_count, 1);
    CHECK_INT(request->kept_count, request->step == 1 ? 0 : 2);
    CHECK_TEXT(last->role, request->step == 1 ? "user" : "tool");
    CHECK_TEXT(last->content, request->step == 1 ? "go" : "5");
    CHECK_TEXT(last->tool_id, request->step == 1 ? "" : "c1");
    return request->step == 1 ? praxo_reply_json(reply, CALL_ADD) : praxo_reply_text(reply, "five");
}

static praxo_status watched_policy(void *user, const praxo_action *action, praxo_reply *reply) {
    (void)user;
    tell(action->type);
    CHECK_TEXT(action->tenant_id, "t");
    CHECK_TEXT(at(action->attributes, "/role"), "clerk");
    CHECK_TEXT(at(action->arguments, "/a"), same(action->type, "tool.invoke") ? "2" : "");
    return praxo_reply_allow(reply);
}

static praxo_status watched_tool(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    tell(call->name);
    CHECK(same(call->id, "c1") && same(call->run_id, "r") && same(call->session_id, "s"));
    CHECK(same(call->tenant_id, "t") && same(call->workspace_id, "w") && *call->idempotency_key);
    CHECK_TEXT(call->traceparent, "");
    CHECK_INT(strlen(call->arguments), call->arguments_length);
    CHECK(!praxo_reply_cancelled(reply));
    return add(user, call, reply);
}

static void the_loop_in_order(void) {
    praxo_agent *agent = agent_of(JSON({"systemPrompt": "Be brief."}));
    praxo_session *session = NULL;
    OK(praxo_session_new(JSON({"id": "s", "tenantId": "t", "workspaceId": "w"}), &session, &error));
    OK(praxo_agent_set_model(agent, watched_model, NULL, NULL, &error));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, watched_tool, NULL, NULL, &error));
    OK(praxo_agent_add_policy(agent, watched_policy, NULL, NULL, &error));
    OK(praxo_agent_add_sink(agent, NULL, tell_event, NULL, NULL, &error));
    OK(praxo_agent_add_sink(agent, "[]", sink_as, "fail", NULL, &error));
    OK(praxo_agent_run(agent, session, "go", JSON({"runId": "r", "attributes": {"role": "clerk"}}), NULL, &error));
    CHECK_STORY("run.started model.generate model tool.invoke tool.call add model.generate model run.completed ");
    praxo_session_free(session);
    praxo_agent_free(agent);
}

/* ---- What answers do ---- */

/* An answer gives this output if there is no code, and else that failure. */
typedef struct outcome {
    char *how;
    const char *code, *text;
} outcome;

static void check_outcome(praxo_agent *agent, const outcome *wanted) {
    praxo_result *result = NULL;
    snprintf(current_case, sizeof current_case, "the answer <%s>", wanted->how);
    praxo_status status = praxo_agent_run(agent, NULL, "go", NULL, &result, &error);
    if (wanted->code) {
        FAILS(status, PRAXO_FAILED, wanted->code, wanted->text);
        CHECK_TEXT(at(praxo_result_json(result, NULL), "/error/code"), wanted->code);
    } else {
        OK(status);
        CHECK_HAS(praxo_result_output(result, NULL), wanted->text);
    }
    praxo_result_free(result);
    praxo_agent_free(agent);
}

static void answers_of_a_model(void) {
    const outcome outcomes[] = {
        {"text", NULL, "a \"b\""},
        {JSON({"content": "short"}), NULL, "short"},
        {JSON({"message": {"role": "assistant", "content": "wire"}}), NULL, "wire"},
        {JSON({"content": "x", "inputTokens": -1}), "AGENT_INVALID_USAGE", ""},
        {JSON({"toolCalls": [{"name": "nobody"}]}), "TOOL_NOT_FOUND", "nobody"},
        {"{", "MODEL_ERROR", "JSON"},
        {"nothing", "MODEL_ERROR", "no answer"},
        {"bad text", "MODEL_ERROR", "UTF-8"},
        {"allow", "MODEL_ERROR", "does not fit"},
        {"error", "MODEL_ERROR", "try again"},
        {"status", "MODEL_ERROR", "status 1"},
    };
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        praxo_agent *agent = agent_of(NULL);
        OK(praxo_agent_set_model(agent, model_as, outcomes[i].how, NULL, &error));
        check_outcome(agent, &outcomes[i]);
    }
}

static void answers_of_a_tool(void) {
    const outcome outcomes[] = {
        {"[9007199254740993]", NULL, "[9007199254740993]"},
        {"text", NULL, "\"a \\\"b\\\"\""},
        {"nothing", NULL, "null"},
        {"error", NULL, "try again"},
        {"fail", "TOOL_ERROR", "it broke"},
        {"status", "TOOL_ERROR", "status 1 (PRAXO_FAILED)"},
        {"{", "TOOL_ERROR", "JSON"},
        {"", "TOOL_ERROR", "empty"},
        {"\"\xff\"", NULL, "\"\xef\xbf\xbd\""}, /* U+FFFD */
        {"bad text", NULL, "\"\xef\xbf\xbd\""},
        {"null", "TOOL_ERROR", "NULL"},
        {"allow", "TOOL_ERROR", "takes JSON, text or an error"},
    };
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        praxo_agent *agent = echoing(NULL);
        OK(praxo_agent_add_tool(agent, ADD_TOOL, tool_as, outcomes[i].how, NULL, &error));
        check_outcome(agent, &outcomes[i]);
    }
}

static void only_a_clean_allow_runs_the_tool(void) {
    const outcome outcomes[] = {
        {"allow", NULL, "5"},
        {"deny", "AGENT_POLICY_DENIED", "not today"},
        {"nothing", "AGENT_POLICY_DENIED", "no answer"},
        {"ask", "AGENT_INTERRUPT_UNHANDLED", "add"},
        {"true", "POLICY_ERROR", "must be an object"},
        {"allow, status", "POLICY_ERROR", "status 1"},
        {"allow, deny", "POLICY_ERROR", "twice"},
    };
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        int calls = 0;
        praxo_agent *agent = echoing(JSON({"policy": {"rules": [{"effect": "allow"}]}}));
        OK(praxo_agent_add_tool(agent, ADD_TOOL, add, &calls, NULL, &error));
        OK(praxo_agent_add_policy(agent, policy_as, "allow", NULL, &error));
        OK(praxo_agent_add_policy(agent, policy_as, outcomes[i].how, NULL, &error));
        check_outcome(agent, &outcomes[i]);
        CHECK_INT(calls, !outcomes[i].code);
    }
}

static void answers_of_an_approver(void) {
    const outcome outcomes[] = {
        {"allow", NULL, "5"},
        {JSON({"decision": "edit", "arguments": {"a": 40, "b": 2}}), NULL, "42"},
        {JSON({"decision": "respond", "result": "by hand"}), NULL, "by hand"},
        {"deny", "AGENT_APPROVAL_DENIED", "not today"},
        {JSON({"decision": "reject", "DECISION": "approve"}), "AGENT_INTERRUPT_DECISION_INVALID", "DECISION"},
        {"nothing", "AGENT_INTERRUPT_DECISION_INVALID", ""},
        {"allow, deny", "APPROVER_ERROR", "twice"},
    };
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        int calls = 0;
        praxo_agent *agent = echoing(NULL);
        OK(praxo_agent_add_tool(agent, ADD_TOOL, add, &calls, NULL, &error));
        OK(praxo_agent_add_policy(agent, policy_as, "ask", NULL, &error));
        OK(praxo_agent_set_approver(agent, approver_as, outcomes[i].how, NULL, &error));
        check_outcome(agent, &outcomes[i]);
        CHECK_INT(calls, i < 2);
    }
}

static void answers_of_a_sink(void) {
    const outcome outcomes[] = {
        {"nothing", NULL, "5"}, {"fail", "SINK_ERROR", "it broke"}, {"deny", "SINK_ERROR", "does not fit"}};
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        int calls = 0;
        praxo_agent *agent = echoing(NULL);
        OK(praxo_agent_add_tool(agent, ADD_TOOL, add, &calls, NULL, &error));
        OK(praxo_agent_add_sink(agent, JSON(["tool.call"]), sink_as, outcomes[i].how, NULL, &error));
        check_outcome(agent, &outcomes[i]);
        CHECK_INT(calls, !outcomes[i].code);
    }
}

static praxo_status repair_with(void *text, const praxo_repair *repair, praxo_reply *reply) {
    CHECK_TEXT(repair->output, "5");
    CHECK_TEXT(at(repair->errors, "/0/path"), "$");
    CHECK_INT(repair->attempt, 1);
    return praxo_reply_text(reply, text);
}

static void answers_of_a_repairer(void) {
    const outcome outcomes[] = {{"[5]", NULL, "[5]"}, {"", "AGENT_STRUCTURED_OUTPUT", "gave up"}};
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        praxo_agent *agent = echoing(JSON({"structuredOutput": {"schema": {"type": "array"}}}));
        OK(praxo_agent_add_tool(agent, ADD_TOOL, add, NULL, NULL, &error));
        OK(praxo_agent_set_repairer(agent, repair_with, outcomes[i].how, NULL, &error));
        check_outcome(agent, &outcomes[i]);
    }
}

static praxo_status zeros(void *width, const praxo_tool_call *call, praxo_reply *reply) {
    return (void)call, praxo_reply_format(reply, "\"%0*d\"", *(int *)width, 0);
}

/* The sizes cross those of the reply's own room and of a task's block. */
static void answers_of_every_size(void) {
    int width = 0;
    praxo_agent *agent = echoing(NULL);
    OK(praxo_agent_add_tool(agent, ADD_TOOL, zeros, &width, NULL, &error));
    for (width = 1; width < 200000; width += width < 2100 ? 1 : 65536) {
        praxo_result *result = NULL;
        OK(praxo_agent_run(agent, NULL, "go", NULL, &result, &error));
        const char *output = praxo_result_output(result, NULL);
        CHECK_INT(strspn(output + 1, "0"), width);
        CHECK_TEXT(output + 1 + width, "\"");
        praxo_result_free(result);
    }
    praxo_agent_free(agent);
}

static void bad_arguments_never_reach_a_tool(void) {
    int calls = 0;
    const outcome told = {"", NULL, "integer"};
    praxo_agent *agent = agent_of(NULL);
    char *turn = JSON({"toolCalls": [{"name": "add", "arguments": {"a": "two", "b": 3}}]});
    OK(praxo_agent_set_model(agent, call_then_echo, turn, NULL, &error));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, add, &calls, NULL, &error));
    check_outcome(agent, &told);
    CHECK_INT(calls, 0);
}

static void fallbacks_and_the_catch_all_tool(void) {
    praxo_agent *agent = agent_of(NULL);
    OK(praxo_agent_set_model(agent, model_as, "fail", NULL, &error));
    OK(praxo_agent_add_fallback(agent, JSON({"provider": "script", "responses": []}), NULL, NULL, NULL, &error));
    FAILS(praxo_agent_run(agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, "MODEL_ERROR", "it broke");
    OK(praxo_agent_add_fallback(agent, NULL, call_then_echo, CALL_ADD, NULL, &error));
    OK(praxo_agent_add_tool(agent, JSON({"name": "*"}), add, NULL, NULL, &error));
    CHECK_RUN(agent, NULL, "5");
    praxo_agent_free(agent);
}

/* ---- Streams ---- */

static praxo_status streaming_model(void *user, const praxo_request *request, praxo_reply *reply) {
    (void)user;
    if (request->step == 1) return praxo_reply_json(reply, CALL_ADD);
    if (praxo_reply_delta(reply, PRAXO_DELTA_TEXT, "oops", 4) ||
        praxo_reply_delta(reply, PRAXO_DELTA_DISCARD, NULL, 0) ||
        praxo_reply_delta(reply, PRAXO_DELTA_REASONING, "hm", 2) || praxo_reply_delta(reply, PRAXO_DELTA_TEXT, "fi", 2))
        return PRAXO_FAILED;
    tell("(sent)");
    return praxo_reply_delta(reply, PRAXO_DELTA_TEXT, "ve", 2);
}

static praxo_status read_until(void *last_text, const praxo_part *part) {
    if (!same(part->kind, "debug")) tell(part->text_length ? part->text : part->type);
    if (part->text_length)
        CHECK(part->delta_count == 1 && part->delta_lengths[0] == part->text_length && part->step == 2);
    return same(part->text, last_text) ? PRAXO_FAILED : PRAXO_OK;
}

static void a_stream_arrives_as_it_is_sent(void) {
    praxo_agent *agent = agent_of(NULL);
    praxo_result *result = NULL;
    OK(praxo_agent_set_model(agent, streaming_model, NULL, NULL, &error));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, add, NULL, NULL, &error));
    OK(praxo_agent_stream(agent, NULL, "go", NULL, read_until, "never", &result, &error));
    CHECK_STORY("tool.started tool.finished oops discard hm fi (sent) ve ");
    CHECK_TEXT(praxo_result_output(result, NULL), "five");
    praxo_result_free(result);

    OK(praxo_agent_stream(agent, NULL, "go", JSON({"stream": ["values"]}), read_until, "never", NULL, &error));
    CHECK_STORY("state (sent) state ");

    FAILS(praxo_agent_stream(agent, NULL, "go", NULL, read_until, "fi", &result, &error), PRAXO_FAILED,
          "AGENT_CANCELLED", "");
    CHECK_STORY("tool.started tool.finished oops discard hm fi ");
    CHECK_TEXT(praxo_result_output(result, NULL), "fi");
    praxo_result_free(result);
    praxo_agent_free(agent);
}

static praxo_status careless_model(void *piece, const praxo_request *request, praxo_reply *reply) {
    (void)request;
    for (int i = 0; i < 1000; i++) praxo_reply_delta(reply, PRAXO_DELTA_TEXT, piece, strlen(piece));
    return PRAXO_OK;
}

static void a_refused_delta_fails_the_turn(void) {
    const outcome outcomes[] = {{"\xe2\x82", "MODEL_ERROR", "UTF-8"}, {"0123456789", "MODEL_ERROR", "4096 bytes"}};
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        praxo_agent *agent = agent_of(JSON({"limits": {"bytes": 4096}}));
        OK(praxo_agent_set_model(agent, careless_model, outcomes[i].how, NULL, &error));
        check_outcome(agent, &outcomes[i]);
    }
}

/* ---- Runs within runs ---- */

static void a_subagent_obeys_its_parent(void) {
    int calls = 0;
    praxo_agent *parent = agent_of(NULL), *child = echoing(NULL);
    OK(praxo_agent_set_model(parent, call_then_echo, ASK_HELPER, NULL, &error));
    OK(praxo_agent_add_tool(child, ADD_TOOL, add, &calls, NULL, &error));
    OK(praxo_agent_add_subagent(parent, JSON({"name": "helper"}), child, &error));
    praxo_agent_free(child);
    CHECK_RUN(parent, NULL, "\"5\"");
    FAILS(praxo_agent_run(parent, NULL, "go", JSON({"toolCallLimit": 1}), NULL, &error), PRAXO_FAILED,
          "AGENT_TOOL_CALL_LIMIT", "");
    CHECK_INT(calls, 1);
    praxo_agent_free(parent);
}

/* Answers first, so that the nested run's replies must leave this one alone. */
static praxo_status recurse(void *agent, const praxo_tool_call *call, praxo_reply *reply) {
    static int depth;
    char wanted[16];
    OK(praxo_reply_format(reply, "%d", ++depth));
    snprintf(wanted, sizeof wanted, "%d", depth + 1);
    if (depth < 20) CHECK_RUN(agent, NULL, wanted);
    CHECK_TEXT(call->name, "add");
    return PRAXO_OK;
}

static void a_callback_runs_its_own_agent(void) {
    praxo_agent *agent = echoing(NULL);
    OK(praxo_agent_add_tool(agent, ADD_TOOL, recurse, agent, NULL, &error));
    CHECK_RUN(agent, NULL, "1");
    praxo_agent_free(agent);
}

static void generate_runs_no_tool(void) {
    int calls = 0;
    praxo_result *result = NULL;
    praxo_agent *agent = echoing(NULL);
    OK(praxo_agent_add_tool(agent, ADD_TOOL, add, &calls, NULL, &error));
    OK(praxo_agent_generate(agent, JSON({"messages": [{"role": "user", "content": "go"}]}), NULL, &result, &error));
    CHECK_TEXT(at(praxo_result_output(result, NULL), "/message/toolCalls/0/arguments/b"), "3");
    CHECK_INT(calls, 0);
    praxo_result_free(result);
    praxo_agent_free(agent);
}

/* ---- Stored runs ---- */

static praxo_agent *stored(int *calls, char *policy) {
    praxo_agent *agent = echoing(JSON({"store": "sqlite:callbacks.db"}));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, add, calls, NULL, &error));
    OK(praxo_agent_add_policy(agent, policy_as, policy, NULL, &error));
    return agent;
}

static void pause_resume_and_replay(void) {
    int calls = 0;
    char decisions[1200];
    praxo_result *result = NULL;
    remove_database("callbacks.db");
    praxo_agent *agent = stored(&calls, "ask");
    FAILS(praxo_agent_run(agent, NULL, "go", JSON({"runId": "r"}), &result, &error), PRAXO_PAUSED, "AGENT_PAUSED", "");
    CHECK_TEXT(at(praxo_result_pending(result, NULL), "/0/name"), "add");
    snprintf(decisions, sizeof decisions, JSON({"%s": {"decision": "approve"}}),
             at(praxo_result_pending(result, NULL), "/0/id"));
    praxo_result_free(result);
    praxo_agent_free(agent);

    agent = stored(&calls, "ask");
    FAILS(praxo_agent_resume(agent, "r", NULL, NULL, NULL, &error), PRAXO_PAUSED, "AGENT_PAUSED", "");
    FAILS(praxo_agent_resume(agent, "r", decisions, JSON({"tenantId": "other"}), NULL, &error), PRAXO_FAILED,
          "RUN_NOT_FOUND", "");
    CHECK_INT(calls, 0);
    OK(praxo_agent_resume(agent, "r", decisions, NULL, &result, &error));
    CHECK_TEXT(praxo_result_output(result, NULL), "5");
    praxo_result_free(result);
    FAILS(praxo_agent_resume(agent, "r", decisions, NULL, NULL, &error), PRAXO_FAILED, "RUN_FINISHED", "");
    praxo_agent_free(agent);

    for (int strict = 0; strict < 2; strict++) {
        agent = stored(&calls, strict ? "deny" : "ask");
        OK(praxo_agent_replay(agent, "r", NULL, &result, &error));
        CHECK_TEXT(at(praxo_result_output(result, NULL), "/same"), strict ? "false" : "true");
        praxo_result_free(result);
        praxo_agent_free(agent);
    }
    CHECK_INT(calls, 1);
    remove_database("callbacks.db");
}

int main(int argc, char **argv) {
    CASE(the_loop_in_order);
    CASE(answers_of_a_model);
    CASE(answers_of_a_tool);
    CASE(only_a_clean_allow_runs_the_tool);
    CASE(answers_of_an_approver);
    CASE(answers_of_a_sink);
    CASE(answers_of_a_repairer);
    CASE(answers_of_every_size);
    CASE(bad_arguments_never_reach_a_tool);
    CASE(fallbacks_and_the_catch_all_tool);
    CASE(a_stream_arrives_as_it_is_sent);
    CASE(a_refused_delta_fails_the_turn);
    CASE(a_subagent_obeys_its_parent);
    CASE(a_callback_runs_its_own_agent);
    CASE(generate_runs_no_tool);
    CASE(pause_resume_and_replay);
    return 0;
}
