/* `make demo`: an agent calls one tool, its policy stops another, and a sink shows the events.
 * The model is a script, unless $PRAXO_BASE_URL names a chat-completions server ($PRAXO_MODEL names its model). */
#include <praxo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char script[] =
    "{\"provider\": \"script\", \"responses\": ["
    " {\"toolCalls\": [{\"name\": \"add\", \"arguments\": {\"a\": 2, \"b\": 3}}]},"
    " {\"toolCalls\": [{\"name\": \"delete_file\", \"arguments\": {\"path\": \"notes.txt\"}}]},"
    " {\"content\": \"The sum is 5. I was not allowed to delete notes.txt.\"}]}";

static const char config_format[] =
    "{\"model\": %s, \"onToolError\": \"report\", \"policy\": {\"rules\": ["
    " {\"effect\": \"allow\", \"tool\": \"*\"},"
    " {\"effect\": \"deny\", \"tool\": \"delete_*\", \"name\": \"keep-files\"}]}}";

static const char add_spec[] =
    "{\"name\": \"add\", \"description\": \"Add two integers.\", \"parameters\": {\"type\": \"object\", \"properties\":"
    " {\"a\": {\"type\": \"integer\", \"minimum\": -1e18, \"maximum\": 1e18},"
    "  \"b\": {\"type\": \"integer\", \"minimum\": -1e18, \"maximum\": 1e18}}, \"required\": [\"a\", \"b\"]}}";

static const char delete_spec[] =
    "{\"name\": \"delete_file\", \"description\": \"Delete a file.\", \"parameters\": {\"type\": \"object\","
    " \"properties\": {\"path\": {\"type\": \"string\"}}, \"required\": [\"path\"]}}";

static praxo_status add(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    int64_t a, b;
    (void)user;
    if (praxo_json_int(call->arguments, "/a", &a) || praxo_json_int(call->arguments, "/b", &b))
        return praxo_reply_error(reply, "a and b must be integers");
    return praxo_reply_format(reply, "%" PRId64, a + b);
}

static praxo_status delete_file(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    (void)user, (void)call;
    return praxo_reply_fail(reply, "the policy should have stopped this call");
}

static praxo_status show(void *user, const praxo_event *event, praxo_reply *reply) {
    (void)user, (void)reply;
    if (strcmp(event->data, "{}") == 0)
        puts(event->type);
    else
        printf("%-16s %s\n", event->type, event->data);
    return PRAXO_OK;
}

/* Writes the model's configuration, and reports whether it could. */
static int choose_model(char *model, size_t size) {
    const char *url = getenv("PRAXO_BASE_URL"), *name = getenv("PRAXO_MODEL");
    praxo_text *quoted_url = NULL, *quoted_name = NULL;
    int length = -1;
    if (!name) name = "default";
    if (!url || !*url)
        length = snprintf(model, size, "%s", script);
    else if (!praxo_json_quote(url, strlen(url), &quoted_url) && !praxo_json_quote(name, strlen(name), &quoted_name))
        length = snprintf(model, size, "{\"provider\": \"openai\", \"name\": %s, \"baseUrl\": %s}",
                          praxo_text_data(quoted_name, NULL), praxo_text_data(quoted_url, NULL));
    praxo_text_free(quoted_url);
    praxo_text_free(quoted_name);
    return length >= 0 && (size_t)length < size;
}

int main(void) {
    char model[2048], config[sizeof model + sizeof config_format];
    if (!choose_model(model, sizeof model)) {
        fputs("PRAXO_BASE_URL or PRAXO_MODEL is too long, or not UTF-8\n", stderr);
        return 2;
    }
    snprintf(config, sizeof config, config_format, model);

    const char *events = "[\"run.started\", \"policy.decision\", \"tool.call\", \"run.completed\", \"run.failed\"]";
    praxo_agent *agent = NULL;
    praxo_result *result = NULL;
    praxo_error *error = NULL;
    int failed = praxo_agent_new(config, &agent, &error) ||
                 praxo_agent_add_tool(agent, add_spec, add, NULL, NULL, &error) ||
                 praxo_agent_add_tool(agent, delete_spec, delete_file, NULL, NULL, &error) ||
                 praxo_agent_add_sink(agent, events, show, NULL, NULL, &error) ||
                 praxo_agent_run(agent, NULL, "What is 2 + 3? Then delete notes.txt.", NULL, &result, &error);
    if (failed)
        fprintf(stderr, "%s: %s\n", praxo_error_code(error), praxo_error_message(error));
    else
        printf("\n%s\n", praxo_result_output(result, NULL));
    praxo_result_free(result);
    praxo_error_free(error);
    praxo_agent_free(agent);
    return failed;
}
