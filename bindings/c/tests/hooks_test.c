/* Hooks, and what labels, facts and prices show to C. */
#include "check.h"

static praxo_status watching(void *seen, const praxo_hook_call *hook, praxo_reply *reply) {
    const char *texts[] = {"go", "", "5", "5", "5"};
    ((int *)seen)[hook->point]++;
    CHECK_TEXT(hook->text, texts[hook->point]);
    CHECK_INT(hook->text_length, strlen(hook->text));
    CHECK(same(hook->run_id, "r") && same(hook->tenant_id, "t") && *hook->session_id && same(hook->agent, "desk"));
    CHECK(same(hook->labels, "[\"vip\"]") && same(at(hook->attributes, "/a"), "1"));
    CHECK_TEXT(at(hook->schema, "/type"), hook->point >= PRAXO_ON_OUTPUT ? "integer" : "");
    CHECK_INT(hook->request != NULL, hook->point == PRAXO_ON_STEP);
    if (hook->request) {
        CHECK_INT(hook->request->step, hook->step);
        CHECK_TEXT(hook->request->new_messages[0]->content, hook->step == 1 ? "go" : "5");
        CHECK_TEXT(at(praxo_request_json(hook->request, 0, NULL), "/tools/0/name"), "add");
    }
    if (hook->point == PRAXO_ON_RESULT)
        CHECK(same(hook->call_id, "c1") && same(hook->name, "add") && same(at(hook->arguments, "/b"), "3") &&
              !hook->is_error);
    return praxo_reply_allow(reply);
}

static praxo_agent *adder(const char *config) {
    praxo_agent *agent = agent_of(config);
    OK(praxo_agent_set_model(agent, call_then_echo, CALL_ADD, NULL, &error));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, add, NULL, NULL, &error));
    return agent;
}

#define INTEGER JSON({"name": "desk", "structuredOutput": {"schema": {"type": "integer"}}})

static void what_a_hook_is_shown(void) {
    int seen[5] = {0};
    praxo_agent *agent = adder(INTEGER);
    for (praxo_point point = PRAXO_ON_PROMPT; point <= PRAXO_ON_VALIDATE; point++)
        OK(praxo_agent_add_hook(agent, point, watching, seen, NULL, &error));
    FAILS(praxo_agent_add_hook(agent, (praxo_point)6, watching, NULL, NULL, &error), PRAXO_INVALID_ARGUMENT,
          "AGENT_INVALID_OPTIONS", "no point");
    CHECK_RUN(agent, JSON({"runId": "r", "tenantId": "t", "labels": ["vip"], "attributes": {"a": 1}}), "5");
    CHECK(seen[0] == 1 && seen[1] == 2 && seen[2] == 1 && seen[3] == 1 && seen[4] == 1);
    praxo_agent_free(agent);
}

/* Answers as `how` says: by one of the words below, with the text after a colon, or with it as JSON. */
static praxo_status answering(void *how, const praxo_hook_call *hook, praxo_reply *reply) {
    (void)hook;
    if (same(how, "nothing")) return PRAXO_OK;
    if (same(how, "ask")) return praxo_reply_ask(reply, NULL);
    if (same(how, "deny")) return praxo_reply_deny(reply, "not today");
    if (same(how, "error")) return praxo_reply_error(reply, "try again");
    if (same(how, "allow, status")) return praxo_reply_allow(reply), PRAXO_FAILED;
    if (same(how, "allow, deny")) return praxo_reply_allow(reply), praxo_reply_deny(reply, NULL), PRAXO_OK;
    return *(char *)how == ':' ? praxo_reply_text(reply, (char *)how + 1) : praxo_reply_json(reply, how);
}

/* The answer gives this output if there is no code, and else that failure. */
static void check_answer(const char *config, praxo_point point, char *how, const char *code, const char *text) {
    snprintf(current_case, sizeof current_case, "the answer <%s> at point %d", how, (int)point);
    praxo_agent *agent = adder(config);
    OK(praxo_agent_add_hook(agent, point, answering, how, NULL, &error));
    if (code)
        FAILS(praxo_agent_run(agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, code, text);
    else
        CHECK_RUN(agent, NULL, text);
    praxo_agent_free(agent);
}

static void a_wrong_answer_never_passes(void) {
    char *wrong[] = {"nothing", "ask", "allow, status", "allow, deny", "{", "", ":\xff"};
    for (praxo_point point = PRAXO_ON_PROMPT; point <= PRAXO_ON_VALIDATE; point++) {
        for (size_t i = 0; i < COUNT(wrong); i++) check_answer(INTEGER, point, wrong[i], "HOOK_ERROR", "hook failed");
        check_answer(INTEGER, point, "deny", "AGENT_BLOCKED", "not today");
    }
    check_answer(NULL, PRAXO_ON_PROMPT, "true", "HOOK_ERROR", "no text");
    check_answer(NULL, PRAXO_ON_PROMPT, "error", "HOOK_ERROR", "nothing to try again");
    check_answer(NULL, PRAXO_ON_SYSTEM, "true", "HOOK_ERROR", "no text");
    check_answer(NULL, PRAXO_ON_SYSTEM, "error", "HOOK_ERROR", "nothing to try again");
    check_answer(NULL, PRAXO_ON_STEP, ":Be brief.", "HOOK_ERROR", "no object");
    check_answer(NULL, PRAXO_ON_STEP, JSON({"model": "callback"}), "HOOK_ERROR", "cannot make the model");
    check_answer(NULL, PRAXO_ON_OUTPUT, "1", "HOOK_ERROR", "no text");
    check_answer(INTEGER, PRAXO_ON_OUTPUT, "[]", "HOOK_ERROR", "schema");
    check_answer(INTEGER, PRAXO_ON_VALIDATE, "6", "HOOK_ERROR", "no answer for it");
}

static praxo_status naming(void *user, const praxo_hook_call *hook, praxo_reply *reply) {
    (void)user;
    CHECK(hook->point == PRAXO_ON_SYSTEM && !hook->request && same(hook->text, "Be kind."));
    return praxo_reply_text(reply, hook->agent);
}

/* Answers with its system prompt, which the user's message follows. */
static praxo_status introducing(void *user, const praxo_request *request, praxo_reply *reply) {
    (void)user;
    CHECK_TEXT(request->new_messages[0]->content, "go");
    return praxo_reply_text(reply, at(praxo_request_json(request, 0, NULL), "/messages/0/content"));
}

static void a_final_tool_and_a_handoff_with_a_system_prompt_from_a_hook(void) {
    praxo_agent *agent = agent_of(JSON({"maxSteps": 1}));
    OK(praxo_agent_set_model(agent, call_then_echo, CALL_ADD, NULL, &error));
    OK(praxo_agent_add_tool(agent, JSON({"name": "add", "final": true}), add, NULL, NULL, &error));
    CHECK_RUN(agent, NULL, "5");

    praxo_agent *child = agent_of(JSON({"name": "billing", "systemPrompt": "Be kind."}));
    OK(praxo_agent_set_model(child, introducing, NULL, NULL, &error));
    OK(praxo_agent_add_hook(child, PRAXO_ON_SYSTEM, naming, NULL, NULL, &error));
    OK(praxo_agent_set_model(agent, call_then_echo, JSON({"toolCalls": [{"name": "desk"}]}), NULL, &error));
    OK(praxo_agent_add_subagent(agent, JSON({"name": "desk", "history": true, "final": true}), child, &error));
    CHECK_RUN(agent, NULL, "billing");
    praxo_agent_free(agent), praxo_agent_free(child);
}

static void replacing_and_retrying(void) {
    check_answer(NULL, PRAXO_ON_STEP, "{" SCRIPT(JSON({"content": "other"})) "}", NULL, "other");
    check_answer(NULL, PRAXO_ON_RESULT, "[6]", NULL, "[6]");
    check_answer(NULL, PRAXO_ON_RESULT, ":six", NULL, "\"six\"");
    check_answer(NULL, PRAXO_ON_RESULT, "error", NULL, "{\"error\":\"try again\"}");
    check_answer(NULL, PRAXO_ON_OUTPUT, ":six", NULL, "six");
    check_answer(NULL, PRAXO_ON_OUTPUT, ":", NULL, "");
    check_answer(NULL, PRAXO_ON_OUTPUT, "error", "AGENT_BLOCKED", "try again");
    check_answer(INTEGER, PRAXO_ON_OUTPUT, "6", NULL, "6");
    check_answer(INTEGER, PRAXO_ON_OUTPUT, ":6", NULL, "6");
}

static void a_large_step_by_the_pull_interface(void) {
    static char prompt[10000];
    memset(prompt, 'x', sizeof prompt - 1);
    praxo_agent *agent = agent_of("{" SCRIPT(JSON({"content": "done"})) "}");
    praxo_run *run = NULL;
    const praxo_task *task = NULL;
    OK(praxo_agent_add_hook(agent, PRAXO_ON_STEP, NULL, prompt, NULL, &error));
    OK(praxo_run_start(agent, NULL, prompt, NULL, &run, &task, &error));
    CHECK(task->kind == PRAXO_TASK_HOOK && task->user == prompt);
    CHECK_TEXT(task->as.hook->request->new_messages[0]->content, prompt);
    CHECK_HAS(praxo_request_json(task->as.hook->request, 0, NULL), prompt);
    OK(praxo_run_reply(run, task->id, PRAXO_ANSWER_ALLOW, NULL, 0, NULL, &error));
    OK(praxo_run_wait(run, NULL, NULL, NULL, &error));
    praxo_run_free(run);
    praxo_agent_free(agent);
}

/* It allows one sum in a session, and then gives the JSON in `refusal`. */
static praxo_status once(void *refusal, const praxo_action *action, praxo_reply *reply) {
    CHECK_TEXT(action->model, same(action->type, "tool.invoke") ? "" : "callback:");
    if (*action->model || !length_at(praxo_action_facts(action, NULL), "/sums")) return praxo_reply_allow(reply);
    CHECK_TEXT(action->labels, "[\"summed\"]");
    return praxo_reply_json(reply, *(char **)refusal);
}

static void a_session_keeps_labels_and_facts_through_its_json(void) {
    char *refusal = JSON({"effect": "deny", "hint": "You have it."});
    praxo_agent *agent = adder(JSON({"policy": {"rules": [{"effect": "allow"}], "labels": [{"tool": "add",
                                    "add": ["summed"]}],
                                                "facts": {"sums": {"tool": "add", "value": "result"}}}}));
    praxo_result *first = NULL, *second = NULL;
    praxo_session *session = NULL, *copy = NULL;
    OK(praxo_agent_add_policy(agent, once, &refusal, NULL, &error));
    OK(praxo_agent_run(agent, NULL, "go", NULL, &first, &error));
    CHECK(same(praxo_result_labels(first, NULL), "[\"summed\"]") && !praxo_result_cost(first));
    OK(praxo_result_session(first, &session, &error));
    OK(praxo_session_new(praxo_session_json(session, NULL), &copy, &error));
    CHECK_TEXT(praxo_session_labels(copy, NULL), "[\"summed\"]");
    OK(praxo_agent_run(agent, copy, "go", NULL, &second, &error));
    CHECK_HAS(praxo_result_output(second, NULL), "You have it.");

    char *wrong[] = {"{}", JSON({"effect": "yes"}), JSON({"effect": "deny", "effect": "allow"}),
        JSON({"effect": "allow", "if": 0})};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        refusal = wrong[i];
        FAILS(praxo_agent_run(agent, copy, "go", NULL, NULL, &error), PRAXO_FAILED, "POLICY_ERROR", "its answer");
    }
    praxo_session_free(session), praxo_session_free(copy);
    praxo_result_free(first), praxo_result_free(second);
    praxo_agent_free(agent);
}

static void a_budget_on_cost_needs_a_price(void) {
#define SPEND JSON("policy": {"rules": [{"effect": "allow"}], \
                              "budgets": {"spend": {"model": "*", "add": "cost", "max": 1}}})
    praxo_agent *unpriced = adder("{" SPEND "}"), *priced = agent_of("{" SPEND JSON(, "callbackPrice": {"input": 0.1,
                                                                                    "output": 3}) "}");
    praxo_result *result = NULL;
    FAILS(praxo_agent_check(unpriced, &error), PRAXO_INVALID_ARGUMENT, "AGENT_INVALID_OPTIONS", "callbackPrice");
    FAILS(praxo_agent_run(unpriced, NULL, "go", NULL, NULL, &error), PRAXO_INVALID_ARGUMENT, "AGENT_INVALID_OPTIONS",
          "callbackPrice");
    OK(praxo_agent_set_model(priced, call_then_echo, JSON({"content": "ok", "inputTokens": 3, "outputTokens": 1}),
                             NULL, &error));
    OK(praxo_agent_run(priced, NULL, "go", NULL, &result, &error));
    CHECK_TEXT(praxo_result_cost(result), "0.0000033");
    CHECK_TEXT(praxo_result_model(result), "callback:");
    praxo_result_free(result);
    praxo_agent_free(priced), praxo_agent_free(unpriced);
}

static void a_draft_with_a_subagent_that_sheds(void) {
    const char *config = JSON({"policy": {"rules": [{"effect": "allow",
                              "when": "!('far' in labels) || agent == 'helper'"}]}});
    const char *spec = JSON({"name": "helper", "sheds": ["far"]});
    praxo_agent *parent = NULL, *talkative = adder(NULL), *child = adder(JSON({
        "policy": {"rules": [{"effect": "allow"}], "labels": [{"tool": "add", "add": ["far"]}]},
        "structuredOutput": {"schema": {"type": "integer", "minimum": 0, "maximum": 9}}}));
    FAILS(praxo_agent_new(config, &parent, &error), PRAXO_INVALID_ARGUMENT, "AGENT_INVALID_OPTIONS", "nothing adds");
    OK(praxo_agent_draft(config, &parent, &error));
    OK(praxo_agent_set_model(parent, call_then_echo, ASK_HELPER, NULL, &error));
    FAILS(praxo_agent_add_subagent(parent, spec, talkative, &error), PRAXO_INVALID_ARGUMENT, "AGENT_INVALID_OPTIONS",
          "any text");
    OK(praxo_agent_add_subagent(parent, spec, child, &error));
    OK(praxo_agent_check(parent, &error));
    CHECK_RUN(parent, NULL, "5");
    praxo_agent_free(parent), praxo_agent_free(talkative), praxo_agent_free(child);
}

int main(int argc, char **argv) {
    CASE(what_a_hook_is_shown);
    CASE(a_wrong_answer_never_passes);
    CASE(replacing_and_retrying);
    CASE(a_final_tool_and_a_handoff_with_a_system_prompt_from_a_hook);
    CASE(a_large_step_by_the_pull_interface);
    CASE(a_session_keeps_labels_and_facts_through_its_json);
    CASE(a_budget_on_cost_needs_a_price);
    CASE(a_draft_with_a_subagent_that_sheds);
    return 0;
}
