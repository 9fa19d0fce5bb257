/* The agent loop, on callbacks. Each notes its call in the trace, and answers as its user data, a JSON text, says. */
#include "driver.h"

#define FAILURE "the vector asks for a failure"

static const char *text_json(const char *text) { return quoted(text, strlen(text)); }

/* Begins a step of the trace. The caller prints its value, and the "}". */
static void note(const char *kind) {
    print_item();
    printf("{\"kind\":\"%s\",\"value\":", kind);
}

static void note_call(const char *kind, const char *name, const char *arguments) {
    note(kind);
    printf("{\"name\":%s,\"arguments\":%s}}", text_json(name), arguments);
}

static praxo_status model(void *script, const praxo_request *request, praxo_reply *reply) {
    note("model");
    printf("%s}", praxo_request_json(request, 0, NULL));
    const char *turn = item_at(script, "", (size_t)request->step - 1);
    if (!raw_at(turn, "/fail")) return praxo_reply_json(reply, turn); /* past the script's end, NULL fails too */
    char message[128];
    snprintf(message, sizeof message, "planned failure %s", raw_at(turn, "/fail"));
    return praxo_reply_fail(reply, message);
}

static praxo_status tool(void *told, const praxo_tool_call *call, praxo_reply *reply) {
    note_call("tool", call->name, call->arguments);
    const char *result = raw_at(told, "/result"), *message = string_at(told, "/error", NULL);
    if (message) return praxo_reply_error(reply, message);
    if (raw_at(told, "/fail")) return praxo_reply_fail(reply, FAILURE);
    return praxo_reply_json(reply, result ? result : call->arguments);
}

static praxo_status policy(void *answers, const praxo_action *action, praxo_reply *reply) {
    static size_t turn;
    note("policy");
    printf("{\"type\":%s,\"name\":%s,\"arguments\":%s,\"sessionId\":%s}}", text_json(action->type),
           text_json(action->name), action->arguments, text_json(action->session_id));
    const char *answer = item_at(answers, "", turn++);
    if (!answer || !strcmp(answer, "\"allow\"")) return praxo_reply_allow(reply);
    if (!strcmp(answer, "\"deny\"")) return praxo_reply_deny(reply, NULL);
    if (!strcmp(answer, "\"ask\"")) return praxo_reply_ask(reply, NULL);
    return strcmp(answer, "null") ? praxo_reply_fail(reply, FAILURE) : PRAXO_OK;
}

static praxo_status approver(void *decisions, const praxo_approval *approval, praxo_reply *reply) {
    static size_t turn;
    note_call("approver", approval->name, approval->arguments);
    return praxo_reply_json(reply, item_at(decisions, "", turn++));
}

static praxo_status repairer(void *repairs, const praxo_repair *repair, praxo_reply *reply) {
    static size_t turn;
    note("repairer");
    printf("{\"output\":%s,\"errors\":%s,\"attempt\":%" PRId64 "}}", quoted(repair->output, repair->output_length),
           repair->errors, repair->attempt);
    return praxo_reply_text(reply, string_at(item_at(repairs, "", turn++), "", NULL));
}

static praxo_status sink(void *fail_on, const praxo_event *event, praxo_reply *reply) {
    note("event");
    printf("%s}", praxo_event_json(event, NULL));
    return strcmp(text_json(event->type), fail_on) ? PRAXO_OK : praxo_reply_fail(reply, FAILURE);
}

/* Registers the callbacks that the vector has answers for, until one is refused. */
static void equip(praxo_agent *agent, const char *given) {
    void *answers = (void *)raw_at(given, "/policy"), *decisions = (void *)raw_at(given, "/approvals");
    void *repairs = (void *)raw_at(given, "/repairs");
    praxo_agent_add_sink(agent, NULL, sink, (void *)raw_at(given, "/failOn"), NULL, &error);
    if (!error) praxo_agent_set_model(agent, model, (void *)item_at(given, "/scripts", 0), NULL, &error);
    for (size_t i = 1; !error && i < count_at(given, "/scripts"); i++)
        praxo_agent_add_fallback(agent, NULL, model, (void *)item_at(given, "/scripts", i), NULL, &error);
    for (size_t i = 0; !error && i < count_at(given, "/tools"); i++) {
        const char *told = item_at(given, "/tools", i);
        praxo_agent_add_tool(agent, raw_at(told, "/spec"), tool, (void *)told, NULL, &error);
    }
    if (!error && answers) praxo_agent_add_policy(agent, policy, answers, NULL, &error);
    if (!error && decisions) praxo_agent_set_approver(agent, approver, decisions, NULL, &error);
    if (!error && repairs) praxo_agent_set_repairer(agent, repairer, repairs, NULL, &error);
}

/* Gives the agent's memory with the vector's records in it, or NULL if it has none. */
static praxo_memory *filled_memory(praxo_agent *agent, const char *session_id, const char *given) {
    praxo_memory *memory = NULL;
    praxo_agent_memory(agent, &memory, NULL);
    for (size_t i = 0; !error && i < count_at(given, "/memories"); i++)
        praxo_memory_put(memory, NULL, session_id, item_at(given, "/memories", i), NULL, &error);
    return memory;
}

static void report_result(const praxo_result *result) {
    praxo_session *after = NULL;
    require(!praxo_result_session(result, &after, NULL), "the result has no session");
    report("result", praxo_result_json(result, NULL));
    report("session", praxo_session_json(after, NULL));
    praxo_session_free(after);
}

void run_agent(const char *given) {
    praxo_session *session = NULL;
    praxo_agent *agent = NULL;
    praxo_result *result = NULL;
    require(!praxo_session_new(raw_at(given, "/session"), &session, NULL), "/session");
    const char *session_id = praxo_session_id(session), *request = raw_at(given, "/request");
    report("sessionBefore", praxo_session_json(session, NULL));
    if (!praxo_agent_new(raw_at(given, "/config"), &agent, &error)) equip(agent, given);
    praxo_memory *memory = filled_memory(agent, session_id, given);

    open_list("trace");
    if (!error && request) praxo_agent_generate(agent, request, NULL, &result, &error);
    for (int64_t left = int_at(given, "/runs"); !error && !request && left > 0; left--) {
        praxo_result_free(result);
        result = NULL;
        praxo_agent_run(agent, session, string_at(given, "/prompt", NULL), raw_at(given, "/options"), &result, &error);
    }
    putchar(']');

    if (request && !error) report("response", praxo_result_output(result, NULL));
    if (!request && result) report_result(result);
    praxo_text *records = NULL;
    if (memory)
        report_json("memory", praxo_memory_search(memory, NULL, session_id, NULL, 0, 0, &records, NULL), &records);
    report("sessionAfter", praxo_session_json(session, NULL));
    praxo_memory_free(memory);
    praxo_result_free(result);
    praxo_agent_free(agent);
    praxo_session_free(session);
}
