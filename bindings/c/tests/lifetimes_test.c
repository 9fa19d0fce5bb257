/* Destructors, frees at awkward moments, parallel tools and racing threads. */
#include "check.h"

/* The user data of a callback. */
typedef struct probe {
    int entered, left, destroyed, released;
    praxo_agent *agent;
    praxo_run *run;
    praxo_reply *reply;
} probe;

static void destroy(void *user) {
    probe *p = user;
    CHECK(on_main_thread());
    CHECK_INT(peek(&p->left), peek(&p->entered));
    CHECK_INT(bump(&p->destroyed), 1);
    CHECK_INT(length_at("[1]", ""), 1); /* it may call the library */
}

static praxo_status leave(probe *p, praxo_reply *reply) {
    praxo_status status = praxo_reply_json(reply, "5");
    CHECK(!peek(&p->destroyed));
    bump(&p->left);
    return status;
}

static praxo_agent *adder(const char *spec, praxo_tool_fn fn, probe *p) {
    p->agent = agent_of("{" ADDER "}");
    OK(praxo_agent_add_tool(p->agent, spec, fn, p, destroy, &error));
    return p->agent;
}

static praxo_run *start(praxo_agent *agent) {
    praxo_run *run = NULL;
    OK(praxo_run_start(agent, NULL, "go", NULL, &run, NULL, &error));
    return run;
}

static praxo_status plain(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    return (void)call, bump(&((probe *)user)->entered), leave(user, reply);
}

/* ---- Destructors and frees ---- */

static void destructors_wait_for_the_last_holder(void) {
    probe tool = {0}, twin = {0}, replaced = {0};
    praxo_agent *child = adder(ADD_TOOL, plain, &tool), *parent = agent_of(NULL);
    FAILS(praxo_agent_add_tool(child, ADD_TOOL, plain, &twin, destroy, &error), PRAXO_INVALID_ARGUMENT,
          "AGENT_INVALID_OPTIONS", "already");
    CHECK(twin.destroyed);
    OK(praxo_agent_set_approver(child, NULL, &replaced, destroy, &error));
    OK(praxo_agent_set_approver(child, NULL, NULL, NULL, &error));
    OK(praxo_agent_set_model(parent, call_then_echo, ASK_HELPER, NULL, &error));
    OK(praxo_agent_add_subagent(parent, JSON({"name": "helper"}), child, &error));
    praxo_run *run = start(parent);
    praxo_agent_free(child);
    praxo_agent_free(parent);
    CHECK(!tool.destroyed);
    OK(praxo_run_wait(run, NULL, NULL, NULL, &error));
    praxo_run_free(run);
    CHECK(tool.left == 1 && tool.destroyed && replaced.destroyed);
}

static praxo_status await_own_run(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    CHECK_INT(praxo_run_wait(call->run, NULL, NULL, NULL, NULL), PRAXO_INVALID_ARGUMENT);
    return plain(user, call, reply);
}

static void a_callback_cannot_wait_for_its_run(void) {
    probe here = {0}, parallel = {0};
    CHECK_RUN(adder(ADD_TOOL, await_own_run, &here), NULL, "done");
    CHECK_RUN(adder(PARALLEL_ADD, await_own_run, &parallel), NULL, "done");
    praxo_agent_free(here.agent);
    praxo_agent_free(parallel.agent);
}

static praxo_status free_agent(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    praxo_agent_free(((probe *)user)->agent);
    return plain(user, call, reply);
}

static praxo_status free_both(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    bump(&((probe *)user)->entered);
    praxo_agent_free(((probe *)user)->agent);
    praxo_run_free(call->run);
    praxo_run_free(call->run);
    CHECK(praxo_reply_cancelled(reply));
    CHECK_TEXT(at(call->arguments, "/b"), "3");
    return leave(user, reply);
}

static void a_callback_frees_its_agent_or_its_run(void) {
    for (int parallel = 0; parallel < 2; parallel++) {
        const char *spec = parallel ? PARALLEL_ADD : ADD_TOOL;
        probe first = {0}, second = {0}, third = {0};
        CHECK_RUN(adder(spec, free_agent, &first), NULL, "done");
        FAILS(praxo_agent_run(adder(spec, free_both, &second), NULL, "go", NULL, NULL, &error), PRAXO_INVALID_HANDLE,
              "INVALID_HANDLE", "run");
        FAILS(praxo_run_wait(start(adder(spec, free_both, &third)), NULL, NULL, NULL, &error), PRAXO_INVALID_HANDLE,
              "INVALID_HANDLE", "run");
        /* On a library thread, the callback may have been the last to let go. */
        AWAIT((praxo_agent_free(agent_of(NULL)), first.destroyed && second.destroyed && third.destroyed));
    }
}

static praxo_status use_another_agent(void *inner, const praxo_tool_call *call, praxo_reply *reply) {
    praxo_agent *agent = adder(ADD_TOOL, plain, inner);
    CHECK_RUN(agent, NULL, "done");
    praxo_agent_free(agent);
    return add(NULL, call, reply);
}

static void an_agent_that_ends_in_a_parallel_callback(void) {
    probe inner = {0};
    praxo_agent *agent = agent_of("{" ADDER "}");
    OK(praxo_agent_add_tool(agent, PARALLEL_ADD, use_another_agent, &inner, NULL, &error));
    praxo_run *run = start(agent);
    praxo_agent_free(agent);
    OK(praxo_run_wait(run, NULL, NULL, NULL, &error));
    praxo_run_free(run);
    CHECK(inner.left == 1 && inner.destroyed);
}

static void answer_from_elsewhere(void *reply) { CHECK_INT(praxo_reply_json(reply, "1"), PRAXO_INVALID_ARGUMENT); }

static praxo_status meddle(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    probe *p = user;
    thread other;
    (void)call;
    CHECK_INT(praxo_reply_json(p->reply, "2"), PRAXO_INVALID_ARGUMENT);
    thread_start(&other, answer_from_elsewhere, p->reply = reply);
    thread_join(&other);
    for (uint64_t id = 0; id < 20; id++)
        CHECK_INT(praxo_run_reply(call->run, id, PRAXO_ANSWER_JSON, "3", 1, NULL, NULL), PRAXO_INVALID_ARGUMENT);
    OK(praxo_reply_json(reply, "5"));
    CHECK_INT(praxo_reply_json(reply, "4"), PRAXO_INVALID_ARGUMENT);
    return PRAXO_OK;
}

static void only_a_callbacks_own_first_reply_counts(void) {
    probe p = {0};
    praxo_agent *agent = adder(ADD_TOOL, meddle, &p);
    OK(praxo_agent_set_model(agent, call_then_echo, CALL_ADD, NULL, &error));
    CHECK_RUN(agent, NULL, "5");
    CHECK_RUN(agent, NULL, "5");
    CHECK_INT(praxo_reply_text(p.reply, "late"), PRAXO_INVALID_ARGUMENT);
    praxo_agent_free(agent);
}

/* ---- Parallel tools, timeouts and cancellation ---- */

static praxo_status meet(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    probe *p = user;
    CHECK(!on_main_thread());
    bump(&p->entered);
    AWAIT(peek(&p->entered) == 3);
    bump(&p->left);
    return add(NULL, call, reply);
}

static void parallel_calls_overlap(void) {
    probe p = {0};
    praxo_agent *agent = adder(PARALLEL_ADD, meet, &p);
    OK(praxo_agent_set_model(agent, call_then_echo, THREE_CALLS, NULL, &error));
    CHECK_RUN(agent, NULL, "4");
    praxo_agent_free(agent);
    CHECK(p.destroyed);
}

static praxo_status until_cancelled(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    bump(&((probe *)user)->entered);
    AWAIT(praxo_reply_cancelled(reply));
    CHECK_TEXT(call->name, "add");
    return leave(user, reply);
}

static praxo_status until_released(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    AWAIT(peek(&((probe *)user)->released));
    return until_cancelled(user, call, reply);
}

static void a_tool_runs_out_of_time(void) {
    probe serial = {0}, parallel = {0};
    adder(JSON({"name": "add", "timeoutMs": 20}), until_cancelled, &serial);
    FAILS(praxo_agent_run(serial.agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, "TOOL_TIMEOUT", "add");
    praxo_agent_free(serial.agent);

    /* The run does not wait for a parallel one, but the agent does. */
    adder(JSON({"name": "add", "timeoutMs": 20, "parallel": true}), until_released, &parallel);
    FAILS(praxo_agent_run(parallel.agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, "TOOL_TIMEOUT", "add");
    bump(&parallel.released);
    praxo_agent_free(parallel.agent);
    CHECK(serial.destroyed && parallel.left == 1 && parallel.destroyed);
}

static void cancel_once_entered(void *user) {
    AWAIT(peek(&((probe *)user)->entered));
    OK(praxo_run_cancel(((probe *)user)->run));
}

static void another_thread_cancels(void) {
    for (int parallel = 0; parallel < 2; parallel++) {
        probe p = {0};
        thread other;
        praxo_result *result = NULL;
        praxo_session *session = NULL;
        p.run = start(adder(parallel ? PARALLEL_ADD : ADD_TOOL, until_cancelled, &p));
        thread_start(&other, cancel_once_entered, &p);
        FAILS(praxo_run_wait(p.run, NULL, NULL, &result, &error), PRAXO_FAILED, "AGENT_CANCELLED", "");
        thread_join(&other);
        OK(praxo_result_session(result, &session, &error));
        CHECK_TEXT(at(praxo_session_json(session, NULL), "/messages/2/content"), "5");
        praxo_session_free(session);
        praxo_result_free(result);
        praxo_run_free(p.run);
        praxo_agent_free(p.agent);
    }
}

static void wait_for_a_task(void *run) {
    const praxo_task *task = NULL;
    CHECK_INT(praxo_run_next(run, -1, &task, NULL), PRAXO_INVALID_HANDLE);
}

static void wait_for_a_run(void *queue) {
    praxo_run *run = NULL;
    praxo_queue_next(queue, -1, &run, NULL, NULL);
    CHECK(!run);
}

static void a_free_wakes_those_who_wait(void) {
    probe p = {0};
    thread waiters[2];
    praxo_queue *queue = NULL;
    const praxo_task *task = NULL;
    OK(praxo_queue_new(NULL, NULL, NULL, &queue, &error));
    OK(praxo_run_start(adder(ADD_TOOL, NULL, &p), NULL, "go", NULL, &p.run, &task, &error));
    thread_start(&waiters[0], wait_for_a_task, p.run);
    thread_start(&waiters[1], wait_for_a_run, queue);
    for (int i = 0; i < 20; i++) nap();
    praxo_run_free(p.run);
    praxo_queue_free(queue);
    thread_join(&waiters[0]);
    thread_join(&waiters[1]);
    praxo_agent_free(p.agent);
}

/* ---- Races ---- */

enum { RACERS = 4, ROUNDS = 300 };

static struct round {
    int arrived, answers, destroyed;
    uint64_t task;
    praxo_agent *agent;
    praxo_session *session;
    praxo_run *run;
} rounds[ROUNDS];

static void race(void (*body)(void *)) {
    thread racers[RACERS];
    for (intptr_t i = 0; i < RACERS; i++) thread_start(&racers[i], body, (void *)i);
    for (int i = 0; i < RACERS; i++) thread_join(&racers[i]);
}

static struct round *line_up(int i) {
    bump(&rounds[i].arrived);
    AWAIT(peek(&rounds[i].arrived) == RACERS);
    return &rounds[i];
}

static void count(void *counter) { bump(counter); }

static praxo_status counted_add(void *destroyed, const praxo_tool_call *call, praxo_reply *reply) {
    CHECK(!peek(destroyed));
    return add(NULL, call, reply);
}

static void use_or_free(void *racer) {
    for (int i = 0; i < ROUNDS; i++) {
        struct round *r = line_up(i);
        praxo_status status = PRAXO_OK;
        switch (((intptr_t)racer + i) % RACERS) {
        case 0: status = praxo_agent_run(r->agent, r->session, "go", NULL, NULL, NULL); break;
        case 1: status = praxo_agent_add_sink(r->agent, "[]", NULL, NULL, NULL, NULL); break;
        case 2: status = praxo_run_cancel(r->run); break;
        default: praxo_run_wait(r->run, NULL, NULL, NULL, NULL);
        }
        CHECK(status == PRAXO_OK || status == PRAXO_INVALID_HANDLE);
        praxo_run_free(r->run);
        praxo_session_free(r->session);
        praxo_agent_free(r->agent);
    }
}

static void threads_free_what_others_use(void) {
    memset(rounds, 0, sizeof rounds);
    for (struct round *r = rounds; r < rounds + ROUNDS; r++) {
        r->agent = agent_of("{" ADDER "}");
        OK(praxo_agent_add_tool(r->agent, (r - rounds) % 3 ? ADD_TOOL : PARALLEL_ADD, counted_add, &r->destroyed, count,
                                &error));
        OK(praxo_session_new(NULL, &r->session, &error));
        r->run = start(r->agent);
    }
    race(use_or_free);
    for (int i = 0; i < ROUNDS; i++) CHECK_INT(rounds[i].destroyed, 1);
}

static void answer_at_once(void *racer) {
    (void)racer;
    for (int i = 0; i < ROUNDS; i++) {
        struct round *r = line_up(i);
        if (praxo_run_reply(r->run, r->task, PRAXO_ANSWER_JSON, "5", 1, NULL, NULL) == PRAXO_OK) bump(&r->answers);
        CHECK_RUN(r->agent, NULL, "done");
    }
}

static void threads_share_an_agent_and_answer_one_task(void) {
    int calls = 0;
    praxo_agent *agent = agent_of("{" ADDER "}");
    OK(praxo_agent_add_tool(agent, ADD_TOOL, add, &calls, NULL, &error));
    memset(rounds, 0, sizeof rounds);
    for (struct round *r = rounds; r < rounds + ROUNDS; r++) {
        const praxo_task *task = NULL;
        OK(praxo_run_start(r->agent = agent, NULL, "go", NULL, &r->run, &task, &error));
        r->task = task->id;
    }
    race(answer_at_once);
    for (struct round *r = rounds; r < rounds + ROUNDS; r++) {
        CHECK_INT(r->answers, 1);
        OK(praxo_run_wait(r->run, NULL, NULL, NULL, &error));
        praxo_run_free(r->run);
    }
    CHECK_INT(calls, RACERS * ROUNDS);
    praxo_agent_free(agent);
}

int main(int argc, char **argv) {
    CASE(destructors_wait_for_the_last_holder);
    CASE(a_callback_cannot_wait_for_its_run);
    CASE(a_callback_frees_its_agent_or_its_run);
    CASE(an_agent_that_ends_in_a_parallel_callback);
    CASE(only_a_callbacks_own_first_reply_counts);
    CASE(parallel_calls_overlap);
    CASE(a_tool_runs_out_of_time);
    CASE(another_thread_cancels);
    CASE(a_free_wakes_those_who_wait);
    CASE(threads_free_what_others_use);
    CASE(threads_share_an_agent_and_answer_one_task);
    return 0;
}
