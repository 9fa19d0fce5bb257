/* The pull interface and its queues. */
#include "check.h"

#ifndef _WIN32
#include <poll.h>
#endif

#define TWO_CALLS \
    JSON({"toolCalls": [{"id": "first", "name": "add", "arguments": {"a": 1, "b": 1}}, \
                        {"id": "second", "name": "add", "arguments": {"a": 2, "b": 2}}]})

static const praxo_task *take(praxo_run *run, praxo_task_kind kind) {
    const praxo_task *task = NULL;
    OK(praxo_run_next(run, 60000, &task, &error));
    CHECK(task && task->run == run);
    CHECK_INT(task->kind, kind);
    return task;
}

static void answer(const praxo_task *task, praxo_answer kind, const char *data) {
    OK(praxo_run_reply(task->run, task->id, kind, data, strlen(data), NULL, &error));
}

static praxo_run *start(praxo_agent *agent, const char *options) {
    praxo_run *run = NULL;
    OK(praxo_run_start(agent, NULL, "go", options, &run, NULL, &error));
    return run;
}

/* An agent whose model and tool are the host's to perform. */
static praxo_agent *pulled(const char *config) {
    praxo_agent *agent = agent_of(config);
    OK(praxo_agent_set_model(agent, NULL, (void *)1, NULL, &error));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, NULL, (void *)2, NULL, &error));
    return agent;
}

static void two_calls_answered_in_reverse(void) {
    praxo_agent *agent = pulled(NULL);
    praxo_run *run = NULL;
    praxo_result *result = NULL;
    const praxo_task *task = NULL, *first = NULL;
    OK(praxo_run_start(agent, NULL, "go", JSON({"runId": "r"}), &run, &task, &error));
    CHECK(task->kind == PRAXO_TASK_MODEL && task->user == (void *)1 && task->as.request->task_id == task->id);
    OK(praxo_run_reply(run, task->id, PRAXO_ANSWER_JSON, TWO_CALLS, strlen(TWO_CALLS), &first, &error));
    CHECK(first->kind == PRAXO_TASK_TOOL && first->user == (void *)2);
    const praxo_task *second = take(run, PRAXO_TASK_TOOL);
    CHECK(!same(first->as.call->idempotency_key, second->as.call->idempotency_key));
    OK(praxo_run_reply(run, second->id, PRAXO_ANSWER_JSON, "4 and more", 1, &task, &error));
    CHECK(!task);
    OK(praxo_run_next(run, 5, &task, &error));
    CHECK(!task);
    FAILS(praxo_run_result(run, &result, &error), PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT", "PRAXO_TASK_DONE");
    CHECK_TEXT(first->as.call->id, "first");
    answer(first, PRAXO_ANSWER_ERROR, "no");

    task = take(run, PRAXO_TASK_MODEL);
    const praxo_message *const *results = task->as.request->new_messages;
    CHECK_INT(task->as.request->new_count, 2);
    CHECK(same(results[0]->tool_id, "first") && results[0]->is_error);
    CHECK(same(results[1]->tool_id, "second") && !results[1]->is_error && same(results[1]->content, "4"));
    OK(praxo_run_reply(run, task->id, PRAXO_ANSWER_TEXT, "a\0b", 3, &task, &error));

    const praxo_outcome *outcome = task->as.outcome;
    CHECK(task == take(run, PRAXO_TASK_DONE) && task == take(run, PRAXO_TASK_DONE));
    CHECK(outcome->status == PRAXO_OK && same(outcome->run_id, "r") && outcome->steps == 2 && !outcome->failed_task);
    CHECK(outcome->output_length == 3 && memcmp(outcome->output, "a\0b", 4) == 0);
    OK(praxo_run_result(run, &result, &error));
    praxo_run_free(run);
    CHECK_INT(praxo_result_steps(result), 2);
    praxo_result_free(result);
    praxo_agent_free(agent);
}

static void an_answer_twice_late_or_to_nobody(void) {
    praxo_agent *agent = pulled(NULL);
    praxo_run *run = start(agent, NULL);
    const praxo_task *task = take(run, PRAXO_TASK_MODEL);
    uint64_t model = task->id;
    FAILS(praxo_run_reply(run, model, PRAXO_ANSWER_TEXT, NULL, 3, NULL, &error), PRAXO_INVALID_ARGUMENT,
          "INVALID_ARGUMENT", "NULL");
    FAILS(praxo_run_delta(run, model, (praxo_delta)3, "a", 1, NULL, &error), PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT",
          "kind");
    answer(task, PRAXO_ANSWER_JSON, TWO_CALLS);
    /* Those that follow include the calls, which are ready but not handed out. */
    for (uint64_t id = 0; id < model + 5; id++) {
        FAILS(praxo_run_reply(run, id, PRAXO_ANSWER_JSON, "1", 1, NULL, &error), PRAXO_INVALID_ARGUMENT,
              "INVALID_REPLY", "");
        FAILS(praxo_run_delta(run, id, PRAXO_DELTA_TEXT, "a", 1, NULL, &error), PRAXO_INVALID_ARGUMENT, "INVALID_REPLY",
              "");
        FAILS(praxo_run_perform(run, id, NULL, &error), PRAXO_INVALID_ARGUMENT, "INVALID_REPLY", "");
    }
    task = take(run, PRAXO_TASK_TOOL);
    uint64_t culprit = task->id;
    answer(task, (praxo_answer)99, "1");
    answer(take(run, PRAXO_TASK_TOOL), PRAXO_ANSWER_JSON, "4");
    CHECK_INT(take(run, PRAXO_TASK_DONE)->as.outcome->failed_task, culprit);
    FAILS(praxo_run_reply(run, culprit, PRAXO_ANSWER_JSON, "1", 1, NULL, &error), PRAXO_INVALID_ARGUMENT,
          "INVALID_REPLY", "");
    OK(praxo_run_cancel(run));
    FAILS(praxo_run_result(run, NULL, &error), PRAXO_FAILED, "TOOL_ERROR", "does not fit");
    praxo_run_free(run);
    praxo_agent_free(agent);
}

static void a_cancelled_tool_is_told_and_its_result_kept(void) {
    praxo_agent *agent = pulled(NULL);
    praxo_run *run = start(agent, NULL);
    praxo_result *result = NULL;
    praxo_session *session = NULL;
    answer(take(run, PRAXO_TASK_MODEL), PRAXO_ANSWER_JSON, CALL_ADD);
    const praxo_task *tool = take(run, PRAXO_TASK_TOOL);
    OK(praxo_run_cancel(run));
    const praxo_task *notice = take(run, PRAXO_TASK_CANCEL);
    CHECK_INT(notice->as.cancellation->task_id, tool->id);
    answer(notice, PRAXO_ANSWER_NONE, "");
    answer(tool, PRAXO_ANSWER_JSON, "5");
    CHECK_INT(take(run, PRAXO_TASK_DONE)->as.outcome->status, PRAXO_FAILED);
    FAILS(praxo_run_result(run, &result, &error), PRAXO_FAILED, "AGENT_CANCELLED", "");
    OK(praxo_result_session(result, &session, &error));
    CHECK_TEXT(at(praxo_session_json(session, NULL), "/messages/2/content"), "5");
    praxo_session_free(session);
    praxo_result_free(result);
    praxo_run_free(run);
    praxo_agent_free(agent);
}

static void a_task_outlives_the_deadline_of_its_run(void) {
    praxo_agent *agent = pulled(NULL);
    praxo_run *run = NULL;
    const praxo_task *model = NULL;
    OK(praxo_run_start(agent, NULL, "go", JSON({"timeoutMs": 300}), &run, &model, &error));
    answer(take(run, PRAXO_TASK_CANCEL), PRAXO_ANSWER_NONE, "");
    take(run, PRAXO_TASK_DONE);
    praxo_agent_free(agent);
    CHECK_TEXT(model->as.request->new_messages[0]->content, "go");
    FAILS(praxo_run_perform(run, model->id, NULL, &error), PRAXO_INVALID_ARGUMENT, "INVALID_REPLY", "over");
    FAILS(praxo_run_reply(run, model->id, PRAXO_ANSWER_TEXT, "late", 4, NULL, &error), PRAXO_INVALID_ARGUMENT,
          "INVALID_REPLY", "");
    FAILS(praxo_run_wait(run, NULL, NULL, NULL, &error), PRAXO_FAILED, "AGENT_TIMEOUT", "");
    praxo_run_free(run);
}

static void unread_deltas_travel_together(void) {
    praxo_agent *agent = pulled(NULL);
    praxo_run *run = start(agent, JSON({"stream": ["messages"]}));
    const praxo_task *model = take(run, PRAXO_TASK_MODEL), *task = NULL;
    OK(praxo_run_delta(run, model->id, PRAXO_DELTA_TEXT, "a\0", 2, NULL, &error));
    OK(praxo_run_delta(run, model->id, PRAXO_DELTA_TEXT, "\xe2\x82\xac", 3, &task, &error));
    const praxo_part *part = task->as.part;
    CHECK(task->kind == PRAXO_TASK_PART && same(part->kind, "messages") && same(part->type, "text"));
    CHECK(part->text_length == 5 && memcmp(part->text, "a\0\xe2\x82\xac", 6) == 0);
    CHECK(part->delta_count == 2 && part->delta_lengths[0] == 2 && part->delta_lengths[1] == 3);
    answer(task, PRAXO_ANSWER_NONE, "");
    answer(model, PRAXO_ANSWER_NONE, "");
    CHECK_INT(take(run, PRAXO_TASK_DONE)->as.outcome->output_length, 5);
    praxo_run_free(run);
    praxo_agent_free(agent);
}

static void a_blocking_run_cannot_do_the_hosts_tasks(void) {
    praxo_agent *agent = pulled(NULL);
    FAILS(praxo_agent_run(agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, "MODEL_ERROR", "pull interface");
    praxo_agent_free(agent);
}

static void registration_waits_for_the_next_run(void) {
    praxo_agent *agent = pulled(NULL);
    praxo_run *before = start(agent, NULL);
    OK(praxo_agent_add_policy(agent, NULL, NULL, NULL, &error));
    praxo_run *after = start(agent, NULL);
    answer(take(before, PRAXO_TASK_MODEL), PRAXO_ANSWER_JSON, CALL_ADD);
    take(before, PRAXO_TASK_TOOL);
    answer(take(after, PRAXO_TASK_POLICY), PRAXO_ANSWER_NONE, "");
    FAILS(praxo_run_wait(after, NULL, NULL, NULL, &error), PRAXO_FAILED, "AGENT_POLICY_DENIED", "");
    praxo_agent_free(agent);
    praxo_run_free(before);
    praxo_run_free(after);
}

static void wait_performs_the_tasks_already_taken(void) {
    int calls = 0;
    praxo_agent *agent = agent_of(NULL);
    OK(praxo_agent_set_model(agent, call_then_echo, THREE_CALLS, NULL, &error));
    OK(praxo_agent_add_tool(agent, PARALLEL_ADD, add, &calls, NULL, &error));
    /* However many of the parts and calls the host has taken, none is forgotten. */
    for (int taken = 0; taken <= 6; taken++) {
        praxo_run *run = start(agent, JSON({"stream": ["tasks"]}));
        const praxo_task *task = take(run, PRAXO_TASK_MODEL);
        OK(praxo_run_perform(run, task->id, NULL, &error));
        for (int i = 0; i < taken; i++) OK(praxo_run_next(run, 0, &task, &error));
        OK(praxo_run_wait(run, NULL, NULL, NULL, &error));
        CHECK_INT(calls, 3 * (taken + 1));
        praxo_run_free(run);
    }
    praxo_agent_free(agent);
}

static void a_freed_run_resumes_at_once(void) {
    remove_database("pull.db");
    praxo_agent *agent = pulled(JSON({"store": "sqlite:pull.db"}));
    praxo_run *run = start(agent, JSON({"runId": "r"}));
    answer(take(run, PRAXO_TASK_MODEL), PRAXO_ANSWER_JSON, CALL_ADD);
    take(run, PRAXO_TASK_TOOL);
    praxo_run_free(run);

    OK(praxo_agent_set_approver(agent, NULL, NULL, NULL, &error));
    OK(praxo_run_resume(agent, "r", NULL, NULL, &run, NULL, &error));
    const praxo_task *task = take(run, PRAXO_TASK_APPROVAL);
    CHECK_TEXT(task->as.approval->kind, "outcome_unknown");
    answer(task, PRAXO_ANSWER_JSON, JSON({"decision": "respond", "result": 5}));
    task = take(run, PRAXO_TASK_MODEL);
    CHECK_TEXT(task->as.request->new_messages[0]->content, "5");
    answer(task, PRAXO_ANSWER_TEXT, "five");
    CHECK_TEXT(take(run, PRAXO_TASK_DONE)->as.outcome->output, "five");
    praxo_run_free(run);

    OK(praxo_run_replay(agent, "r", NULL, &run, NULL, &error));
    CHECK_TEXT(at(take(run, PRAXO_TASK_DONE)->as.outcome->output, "/same"), "true");
    praxo_run_free(run);

    OK(praxo_run_generate(agent, JSON({"messages": [{"role": "user", "content": "hi"}]}), NULL, &run, NULL, &error));
    answer(take(run, PRAXO_TASK_MODEL), PRAXO_ANSWER_TEXT, "hello");
    CHECK_TEXT(at(take(run, PRAXO_TASK_DONE)->as.outcome->output, "/message/content"), "hello");
    praxo_run_free(run);
    praxo_agent_free(agent);
    remove_database("pull.db");
}

/* ---- Queues ---- */

typedef struct alarm_clock {
    int rings, heard, freed;
} alarm_clock;

static void ring(void *clock) {
    CHECK(!peek(&((alarm_clock *)clock)->freed));
    bump(&((alarm_clock *)clock)->rings);
}

static void free_clock(void *clock) {
    CHECK(on_main_thread());
    bump(&((alarm_clock *)clock)->freed);
}

static void sleep_until_rung(praxo_queue *queue, alarm_clock *clock) {
    (void)queue;
    AWAIT(peek(&clock->rings) > clock->heard);
    clock->heard = peek(&clock->rings);
}

/* Serves many runs, whose tools finish in the background. */
static void serve(void (*sleep_until_ready)(praxo_queue *, alarm_clock *)) {
    enum { RUNS = 200 };
    int calls = 0, left = RUNS;
    praxo_run *runs[RUNS], *run = NULL;
    alarm_clock clock = {0, 0, 0};
    praxo_queue *queue = NULL;
    praxo_agent *agent = agent_of("{" ADDER "}");
    OK(praxo_agent_add_tool(agent, PARALLEL_ADD, add, &calls, NULL, &error));
    OK(praxo_queue_new(ring, &clock, free_clock, &queue, &error));
    for (int i = 0; i < RUNS; i++) {
        runs[i] = start(agent, NULL);
        OK(praxo_queue_add(queue, runs[i], &runs[i], &error));
    }
    while (left) {
        void *tag = NULL;
        sleep_until_ready(queue, &clock);
        while (OK(praxo_queue_next(queue, 0, &run, &tag, &error)), run) {
            const praxo_task *task = NULL;
            CHECK(*(praxo_run **)tag == run);
            OK(praxo_run_next(run, 0, &task, &error));
            while (task && task->kind != PRAXO_TASK_DONE) OK(praxo_run_perform(run, task->id, &task, &error));
            if (!task) continue;
            CHECK_TEXT(task->as.outcome->output, "done");
            praxo_run_free(run);
            left--;
        }
    }
    praxo_queue_free(queue);
    praxo_agent_free(agent);
    CHECK(calls == RUNS && clock.freed == 1);
}

static void a_queue_by_wake_up(void) { serve(sleep_until_rung); }

#ifndef _WIN32
static int readable(praxo_queue *queue, int timeout_ms) {
    struct pollfd watch = {praxo_queue_fd(queue), POLLIN, 0};
    int ready;
    while ((ready = poll(&watch, 1, timeout_ms)) < 0) {
    }
    return ready;
}

static void sleep_until_readable(praxo_queue *queue, alarm_clock *clock) { (void)clock, CHECK(readable(queue, 60000)); }

static void a_queue_by_descriptor(void) { serve(sleep_until_readable); }

static void the_descriptor_follows_the_queue(void) {
    int descriptors = open_descriptors();
    praxo_agent *agent = pulled(NULL);
    praxo_queue *queue = NULL;
    praxo_run *run = start(agent, NULL), *reported = NULL;
    OK(praxo_queue_new(NULL, NULL, NULL, &queue, &error));
    CHECK(!readable(queue, 0) && fcntl(praxo_queue_fd(queue), F_GETFD) & FD_CLOEXEC);
    OK(praxo_queue_add(queue, run, NULL, &error));
    CHECK(readable(queue, 0));
    praxo_run_free(run);
    OK(praxo_queue_next(queue, 5, &reported, NULL, &error));
    CHECK(!reported && !readable(queue, 0));
    praxo_queue_free(queue);
    praxo_agent_free(agent);
    CHECK_INT(open_descriptors(), descriptors);
}
#endif

static void runs_outlive_their_queue(void) {
    praxo_agent *agent = pulled(NULL);
    praxo_queue *queue = NULL;
    praxo_run *run = start(agent, NULL), *reported = NULL;
    alarm_clock clock = {0, 0, 0};
    OK(praxo_queue_new(ring, &clock, free_clock, &queue, &error));
    OK(praxo_queue_add(queue, run, NULL, &error));
    OK(praxo_queue_next(queue, -1, &reported, NULL, &error));
    CHECK(reported == run);
    praxo_queue_free(queue);
    answer(take(run, PRAXO_TASK_MODEL), PRAXO_ANSWER_TEXT, "alone");
    CHECK_TEXT(take(run, PRAXO_TASK_DONE)->as.outcome->output, "alone");
    CHECK(clock.rings == 1 && clock.freed == 1);
    praxo_run_free(run);
    praxo_agent_free(agent);
}

int main(int argc, char **argv) {
    CASE(two_calls_answered_in_reverse);
    CASE(an_answer_twice_late_or_to_nobody);
    CASE(a_cancelled_tool_is_told_and_its_result_kept);
    CASE(a_task_outlives_the_deadline_of_its_run);
    CASE(unread_deltas_travel_together);
    CASE(a_blocking_run_cannot_do_the_hosts_tasks);
    CASE(registration_waits_for_the_next_run);
    CASE(wait_performs_the_tasks_already_taken);
    CASE(a_freed_run_resumes_at_once);
    CASE(a_queue_by_wake_up);
#ifndef _WIN32
    CASE(a_queue_by_descriptor);
    CASE(the_descriptor_follows_the_queue);
#endif
    CASE(runs_outlive_their_queue);
    return 0;
}
