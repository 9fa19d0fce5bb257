/* A resume as a stream, messages to a running agent, and an answer that is read as it grows. */
#include "check.h"

static praxo_status collect(void *story, const praxo_part *part) {
    if (same(part->type, "text")) strncat(story, part->text, 63 - strlen(story));
    return PRAXO_OK;
}

static void a_resume_streams_and_takes_a_message(void) {
    char story[64] = "", decisions[128];
    int calls = 0;
    praxo_agent *agent = agent_of("{\"store\": \"sqlite:live.db\", " ADDER "}");
    praxo_result *result = NULL;
    OK(praxo_agent_add_tool(agent, JSON({"name": "add", "requiresApproval": true}), add, &calls, NULL, &error));
    CHECK_INT(praxo_agent_run(agent, NULL, "go", JSON({"runId": "r"}), &result, NULL), PRAXO_PAUSED);
    snprintf(decisions, sizeof decisions, "{\"%s\": \"approve\"}", at(praxo_result_pending(result, NULL), "/0/id"));
    praxo_result_free(result);
    CHECK_INT(praxo_agent_resume(agent, "r", NULL, JSON({"send": "and hurry"}), NULL, NULL), PRAXO_PAUSED);
    OK(praxo_agent_stream_resume(agent, "r", decisions, NULL, collect, story, &result, &error));
    CHECK(same(story, "done") && calls == 1);

    praxo_session *session = NULL;
    OK(praxo_result_session(result, &session, &error));
    CHECK_TEXT(at(praxo_session_json(session, NULL), "/messages/3/content"), "and hurry");
    praxo_session_free(session);
    praxo_result_free(result);
    praxo_agent_free(agent);
    remove_database("live.db");
}

static void a_message_gets_a_turn_or_is_given_back(void) {
    praxo_agent *agent = agent_of(NULL);
    praxo_run *run = NULL;
    praxo_result *result = NULL;
    const praxo_task *task = NULL;
    OK(praxo_agent_set_model(agent, NULL, NULL, NULL, &error));
    OK(praxo_run_start(agent, NULL, "go", NULL, &run, &task, &error));
    FAILS(praxo_run_send(run, "", 0, &error), PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT", "empty");
    OK(praxo_run_send(run, "one more", 3, &error));
    OK(praxo_run_reply(run, task->id, PRAXO_ANSWER_TEXT, "first", 5, &task, &error));
    CHECK_TEXT(at(praxo_request_json(task->as.request, 0, NULL), "/messages/2/content"), "one");
    OK(praxo_run_send(run, "two", 3, &error));
    OK(praxo_run_reply(run, task->id, PRAXO_ANSWER_FAIL, "down", 4, &task, &error));
    FAILS(praxo_run_send(run, "three", 5, &error), PRAXO_FAILED, "RUN_FINISHED", "has ended");
    CHECK_INT(praxo_run_result(run, &result, NULL), PRAXO_FAILED);
    CHECK_TEXT(at(praxo_result_json(result, NULL), "/unanswered"), "[\"one\",\"two\"]");
    praxo_result_free(result);
    praxo_run_free(run);
    praxo_agent_free(agent);
}

static void check_answer(praxo_run *run, const char *whole, const char *growth, int levels) {
    praxo_text *text = NULL;
    int given = -1;
    OK(praxo_run_partial(run, &text, &error));
    CHECK_TEXT(praxo_text_data(text, NULL), whole);
    praxo_text_free(text);
    OK(praxo_run_growth(run, &given, &text, &error));
    CHECK_TEXT(praxo_text_data(text, NULL), growth);
    CHECK_INT(given, levels);
    praxo_text_free(text);
}

static void say(praxo_run *run, uint64_t task_id, praxo_delta kind, const char *text) {
    const praxo_task *part = NULL;
    OK(praxo_run_delta(run, task_id, kind, text, strlen(text), &part, &error));
    OK(praxo_run_reply(run, part->id, PRAXO_ANSWER_NONE, NULL, 0, NULL, &error));
}

static void an_answer_is_read_as_it_grows(void) {
    praxo_agent *agent = agent_of(JSON({"structuredOutput": {"schema": {"type": "object"}}}));
    praxo_run *run = NULL;
    const praxo_task *task = NULL;
    OK(praxo_agent_set_model(agent, NULL, NULL, NULL, &error));
    OK(praxo_run_start(agent, NULL, "go", JSON({"stream": ["messages"]}), &run, &task, &error));
    check_answer(run, "null", "", 0);
    say(run, task->id, PRAXO_DELTA_TEXT, "{\"a\": [1, \"x");
    check_answer(run, "{\"a\":[1,\"x\"]}", "{\"a\":[1,\"x\"]}", 0);
    say(run, task->id, PRAXO_DELTA_TEXT, "y\", 2], \"b");
    check_answer(run, "{\"a\":[1,\"xy\",2]}", "{\"a\":[\"y\",2]}", 3);
    say(run, task->id, PRAXO_DELTA_DISCARD, "");
    check_answer(run, "null", "null", 0);
    praxo_run_free(run);
    praxo_agent_free(agent);
}

int main(int argc, char **argv) {
    CASE(a_resume_streams_and_takes_a_message);
    CASE(a_message_gets_a_turn_or_is_given_back);
    CASE(an_answer_is_read_as_it_grows);
    return 0;
}
