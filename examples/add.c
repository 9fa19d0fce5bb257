/* An agent with a tool, a policy and a sink, on the chat-completions server at $PRAXO_BASE_URL.
 *
 *     cc add.c $(pkg-config --cflags --libs praxo) -o add
 *     PRAXO_BASE_URL=http://127.0.0.1:8080/v1 ./add
 */
#include <praxo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char add_spec[] =
    "{\"name\": \"add\", \"description\": \"Add two integers.\", \"parameters\": {\"type\": \"object\","
    " \"properties\": {\"a\": {\"type\": \"integer\"}, \"b\": {\"type\": \"integer\"}}, \"required\": [\"a\", \"b\"]}}";

static praxo_status add(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    int64_t a, b;
    (void)user;
    if (praxo_json_int(call->arguments, "/a", &a) || praxo_json_int(call->arguments, "/b", &b))
        return praxo_reply_error(reply, "a and b must be integers");
    if (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) return praxo_reply_error(reply, "the sum is too large");
    fprintf(stderr, "add(%" PRId64 ", %" PRId64 ")\n", a, b);
    return praxo_reply_format(reply, "%" PRId64, a + b);
}

static praxo_status only_add(void *user, const praxo_action *action, praxo_reply *reply) {
    (void)user;
    if (strcmp(action->type, "tool.invoke") == 0 && strcmp(action->name, "add") != 0)
        return praxo_reply_deny(reply, "this agent only adds");
    return praxo_reply_allow(reply);
}

static praxo_status log_event(void *user, const praxo_event *event, praxo_reply *reply) {
    (void)user, (void)reply;
    fprintf(stderr, "%s\n", event->type);
    return PRAXO_OK;
}

int main(void) {
    const char *url = getenv("PRAXO_BASE_URL");
    praxo_text *quoted = NULL;
    char config[4096];
    if (!url || strlen(url) > 512 || praxo_json_quote(url, strlen(url), &quoted)) {
        fputs("set PRAXO_BASE_URL to a server's address, such as http://127.0.0.1:8080/v1\n", stderr);
        return 2;
    }
    snprintf(config, sizeof config, "{\"model\": {\"provider\": \"openai\", \"name\": \"qwen3\", \"baseUrl\": %s}}",
             praxo_text_data(quoted, NULL));
    praxo_text_free(quoted);

    praxo_agent *agent = NULL;
    praxo_result *result = NULL;
    praxo_error *error = NULL;
    int failed = praxo_agent_new(config, &agent, &error) ||
                 praxo_agent_add_tool(agent, add_spec, add, NULL, NULL, &error) ||
                 praxo_agent_add_policy(agent, only_add, NULL, NULL, &error) ||
                 praxo_agent_add_sink(agent, NULL, log_event, NULL, NULL, &error) ||
                 praxo_agent_run(agent, NULL, "What is 2 + 3?", NULL, &result, &error);
    if (failed)
        fprintf(stderr, "%s: %s\n", praxo_error_code(error), praxo_error_message(error));
    else
        puts(praxo_result_output(result, NULL));
    praxo_result_free(result);
    praxo_error_free(error);
    praxo_agent_free(agent);
    return failed;
}
