/* Runs the agent that its argument configures, fills in a server's form, and prints the result. */
#include <praxo.h>
#include <stdio.h>
#include <string.h>

static praxo_status fill_in(void *user, const praxo_approval *approval, praxo_reply *reply) {
    (void)user;
    if (strcmp(approval->kind, "question") != 0 || !strstr(approval->arguments, "\"guests\""))
        return praxo_reply_deny(reply, "this is not the form");
    return praxo_reply_json(reply, "{\"decision\": \"respond\", \"result\": {\"name\": \"C\", \"guests\": 2}}");
}

int main(int argc, char **argv) {
    praxo_agent *agent = NULL;
    praxo_result *result = NULL;
    praxo_error *error = NULL;
    int failed = argc != 2 || praxo_agent_new(argv[1], &agent, &error) ||
                 praxo_agent_set_approver(agent, fill_in, NULL, NULL, &error) ||
                 praxo_agent_run(agent, NULL, "Go.", NULL, &result, &error);
    puts(failed ? praxo_error_message(error) : praxo_result_json(result, NULL));
    praxo_error_free(error);
    praxo_result_free(result);
    praxo_agent_free(agent);
    return failed;
}
