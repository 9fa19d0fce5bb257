/* A model reads every message of its request as structs. */
#include "check.h"

enum { STEPS = 150, LONG_BYTES = 5000 };

static char long_text[LONG_BYTES + 1];

/* The structs must say what the request's JSON does. */
static void check_message(const praxo_request *request, size_t i) {
    const praxo_message *message = praxo_request_messages(request)[i];
    const char *json = praxo_request_messages_json(request, i, NULL);
    praxo_text *content = NULL;
    CHECK_INT(length_at(json, ""), request->message_count - i);
    CHECK_TEXT(message->role, at(json, "/0/role"));
    CHECK_TEXT(message->tool_id, at(json, "/0/toolId"));
    CHECK_TEXT(message->content, praxo_json_string(json, "/0/content", &content) ? "" : praxo_text_data(content, NULL));
    CHECK_INT(message->content_length, strlen(message->content));
    praxo_text_free(content);
    CHECK_INT(message->call_count, same(message->role, "assistant"));
    if (!message->call_count) return;
    CHECK_TEXT(message->calls[0]->id, at(json, "/0/toolCalls/0/id"));
    CHECK_TEXT(message->calls[0]->name, "echo");
    CHECK_TEXT(at(message->calls[0]->arguments, "/n"), at(json, "/0/toolCalls/0/arguments/n"));
    CHECK_INT(message->calls[0]->arguments_length, strlen(message->calls[0]->arguments));
}

static praxo_status model(void *prompt, const praxo_request *request, praxo_reply *reply) {
    int step = (int)request->step;
    if (step % 7 != 3) { /* a request that is not read leaves more for the next */
        const praxo_message *const *messages = praxo_request_messages(request);
        CHECK(messages == praxo_request_messages(request));
        if (request->kept_count == 0) *(const char **)prompt = messages[1]->content;
        CHECK_TEXT(*(const char **)prompt, "go"); /* what is kept is not copied again */
        check_message(request, 0);
        for (size_t i = step == STEPS ? 1 : request->message_count - 1; i < request->message_count; i++) check_message(request, i);
    }
    if (step == STEPS) return praxo_reply_text(reply, "done");
    return praxo_reply_format(reply, "{\"toolCalls\":[{\"name\":\"echo\",\"arguments\":{\"n\":%d}}]}", step);
}

static praxo_status echo(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    (void)user;
    return praxo_reply_text(reply, same(at(call->arguments, "/n"), "5") ? long_text : call->arguments);
}

static praxo_status changing_system(void *user, const praxo_hook_call *hook, praxo_reply *reply) {
    (void)user;
    return praxo_reply_text(reply, hook->step < 20 ? "early" : "late");
}

int main(void) {
    const char *prompt = NULL;
    praxo_result *result = NULL;
    praxo_agent *agent = agent_of("{\"systemPrompt\":\"none\",\"maxSteps\":1000}");
    memset(long_text, 'x', LONG_BYTES);
    OK(praxo_agent_set_model(agent, model, &prompt, NULL, &error));
    OK(praxo_agent_add_tool(agent, "{\"name\":\"echo\"}", echo, NULL, NULL, &error));
    OK(praxo_agent_add_hook(agent, PRAXO_ON_SYSTEM, changing_system, NULL, NULL, &error));
    OK(praxo_agent_run(agent, NULL, "go", NULL, &result, &error));
    CHECK_INT(praxo_result_steps(result), STEPS);
    CHECK(!praxo_request_messages(NULL));
    praxo_result_free(result);
    praxo_agent_free(agent);
    return 0;
}
