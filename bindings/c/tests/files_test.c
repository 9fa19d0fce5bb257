/* Files in a prompt and from a tool. */
#include "check.h"

static praxo_file *picture(void) {
    char bytes[] = "GIF89a";
    praxo_file *file = NULL;
    OK(praxo_file_new(bytes, sizeof bytes, "/home/a/dot.gif", "image/png", &file, &error));
    memset(bytes, 0, sizeof bytes);
    return file;
}

static void check_picture(praxo_result *result, const char *pointer) {
    praxo_session *session = NULL;
    praxo_text *block = NULL;
    OK(praxo_result_session(result, &session, &error));
    OK(praxo_json_raw(praxo_session_json(session, NULL), pointer, &block));
    CHECK_TEXT(praxo_text_data(block, NULL),
               JSON([{"type":"image","data":"R0lGODlhAA==","mimeType":"image/gif","name":"dot.gif"}]));
    praxo_text_free(block), praxo_session_free(session), praxo_result_free(result);
}

static void a_run_keeps_a_file_that_is_freed(void) {
    praxo_agent *agent = agent_of("{" SCRIPT(JSON({"content": "a dot"})) "}");
    praxo_file *file = picture();
    praxo_run *run = NULL;
    praxo_result *result = NULL;
    char options[64];
    snprintf(options, sizeof options, "{\"files\": [\"%s\"]}", praxo_file_id(file));
    OK(praxo_run_start(agent, NULL, NULL, options, &run, NULL, &error));
    praxo_file_free(file);
    OK(praxo_run_wait(run, NULL, NULL, &result, &error));
    check_picture(result, "/messages/0/contentBlocks");
    FAILS(praxo_agent_run(agent, NULL, "go", options, NULL, &error), PRAXO_INVALID_ARGUMENT, "AGENT_INVALID_OPTIONS",
          "files[0]");
    FAILS(praxo_agent_run(agent, NULL, "go", JSON({"files": ["dot.gif"]}), NULL, &error), PRAXO_INVALID_ARGUMENT,
          "AGENT_INVALID_OPTIONS", "neither a URL nor");
    praxo_run_free(run), praxo_agent_free(agent);
}

/* With a `user`, it frees the file too early. */
static praxo_status draw(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    (void)call;
    praxo_file *file = picture();
    if (user) praxo_file_free(file);
    praxo_reply_file(reply, file);
    praxo_file_free(file);
    praxo_reply_text(reply, "drawn");
    return PRAXO_OK;
}

static void a_tool_gives_one(void) {
    const char *specs[] = {ADD_TOOL, PARALLEL_ADD};
    for (size_t i = 0; i < COUNT(specs); i++) {
        praxo_agent *agent = agent_of("{" ADDER "}");
        praxo_result *result = NULL;
        OK(praxo_agent_add_tool(agent, specs[i], draw, NULL, NULL, &error));
        OK(praxo_agent_run(agent, NULL, "go", NULL, &result, &error));
        check_picture(result, "/messages/2/contentBlocks");
        praxo_agent_free(agent);
    }
}

static void a_result_never_goes_on_without_its_file(void) {
    praxo_agent *agent = agent_of("{" ADDER "}");
    OK(praxo_agent_add_tool(agent, ADD_TOOL, draw, agent, NULL, &error));
    FAILS(praxo_agent_run(agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, "TOOL_ERROR", "the file was freed");
    praxo_agent_free(agent);
}

int main(int argc, char **argv) {
    CASE(a_run_keeps_a_file_that_is_freed);
    CASE(a_tool_gives_one);
    CASE(a_result_never_goes_on_without_its_file);
    return 0;
}
