/* The harness of test_misuse.py, which writes one function for each export. Such a function takes its arguments from
 * here, all sound but the one under trial, makes the call, and has the outcome judged. */
#include "check.h"

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

typedef enum flaw { SOUND, IS_NULL, FREED, WRONG_TYPE, FORGED, BAD_UTF8, BAD_JSON, FORKED } flaw;
typedef enum verdict { SURVIVES, REFUSED, BAD_HANDLE } verdict;

typedef struct trial {
    const char *parameter;
    flaw flaw;
    verdict verdict;
} trial;

/* ---- Sound handles ---- */

static praxo_agent *priced_agent, *stored_agent;

#define MAKER(type, call)            \
    static void *make_##type(void) { \
        praxo_##type *made = NULL;   \
        OK(call);                    \
        return made;                 \
    }

static void *make_agent(void) { return agent_of("{\"memory\": true, " SCRIPT(JSON({"content": "hi"})) "}"); }

static void *make_error(void) {
    praxo_error *made = NULL;
    CHECK(praxo_agent_new("?", NULL, &made));
    return made;
}

static praxo_status fail_with_a_cause(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    (void)user, (void)call;
    OK(praxo_reply_cause(reply, &stored_agent, NULL));
    return PRAXO_FAILED;
}

/* The task of the last run that was made, which is with the host. */
static uint64_t open_task;

static void *run_until(praxo_task_kind kind) {
    praxo_agent *agent = agent_of(NULL);
    praxo_run *made = NULL;
    const praxo_task *task = NULL;
    OK(praxo_agent_set_model(agent, call_then_echo, CALL_ADD, NULL, &error));
    if (kind != PRAXO_TASK_MODEL) OK(praxo_agent_add_tool(agent, ADD_TOOL, fail_with_a_cause, NULL, NULL, &error));
    OK(praxo_run_start(agent, NULL, "go", NULL, &made, &task, &error));
    while (task->kind != kind) OK(praxo_run_perform(made, task->id, &task, &error));
    open_task = task->id;
    praxo_agent_free(agent);
    return made;
}

static void *make_run(void) { return run_until(PRAXO_TASK_MODEL); }
static void *make_run_in_a_tool(void) { return run_until(PRAXO_TASK_TOOL); }
static void *make_failed_run(void) { return run_until(PRAXO_TASK_DONE); }

static praxo_agent *agent_that_pauses(void) {
    praxo_agent *made = agent_of(JSON({"store": "sqlite:misuse.db"}));
    OK(praxo_agent_set_model(made, call_then_echo, CALL_ADD, NULL, &error));
    OK(praxo_agent_add_tool(made, JSON({"name": "add", "requiresApproval": true}), add, NULL, NULL, &error));
    return made;
}

/* Set when a call has been taken, and so may have changed the store. */
static int store_is_stale = 1;

/* It has the session "x", whose run "x" is paused. */
static void *make_store(void) {
    praxo_store *made = NULL;
    praxo_session *session = NULL;
    OK(praxo_agent_store(stored_agent, &made, &error));
    if (!store_is_stale) return made;
    store_is_stale = 0;
    remove_database("copy.db");
    praxo_store_delete_session(made, "", "fork", NULL);
    praxo_store_delete_session(made, "", "x", NULL);
    OK(praxo_session_new(JSON({"id": "x"}), &session, &error));
    CHECK_INT(praxo_agent_run(stored_agent, session, "go", JSON({"runId": "x"}), NULL, NULL), PRAXO_PAUSED);
    praxo_session_free(session);
    return made;
}

static void *make_stored_agent(void) { return praxo_store_free(make_store()), agent_that_pauses(); }

MAKER(allowlist, praxo_allowlist_new(&made, &error) || praxo_allowlist_register(made, "x", &error))
MAKER(call_limit, praxo_call_limit_new(0, 0, &made, &error))
MAKER(file, praxo_file_new("x", 1, NULL, NULL, &made, &error))
MAKER(grants, praxo_grants_new("[]", PRAXO_PATHS_RESOLVED, &made, &error))
MAKER(memory, praxo_memory_new(0, &made, &error))
MAKER(queue, praxo_queue_new(NULL, NULL, NULL, &made, &error))
MAKER(redactor, praxo_redactor_new(1, NULL, &made, &error))
MAKER(result,
      praxo_agent_generate(priced_agent, JSON({"messages": [{"role": "user", "content": "hi"}]}), NULL, &made, &error))
MAKER(schema, praxo_schema_new("{}", NULL, NULL, &made, &error))
MAKER(session, praxo_session_new(NULL, &made, &error))
MAKER(sink, praxo_sink_new_recording(&made, &error))
MAKER(text, praxo_json_quote("x", 1, &made))

/* ---- Arguments ---- */

typedef struct kept {
    void *value;
    void (*release)(void *);
} kept;

static struct call {
    const trial *trial;
    int wants_error, destructors, destroyed;
    kept inputs[8], outputs[8];
    size_t input_count, output_count;
    praxo_error *error;
} call;

/* What a callback that is running was given. */
static const praxo_action *action_in_hand;
static const praxo_event *event_in_hand;
static const praxo_request *request_in_hand;
static praxo_reply *reply_in_hand;

#define UNTOUCHED ((void *)(intptr_t)0x77)

static flaw flaw_of(const char *parameter) { return same(call.trial->parameter, parameter) ? call.trial->flaw : SOUND; }

static void *keep(void *handle, void (*release)(void *)) {
    call.inputs[call.input_count++] = (kept){handle, release};
    return handle;
}

static void release_text(void *text), release_error(void *error);

static void *handle(const char *parameter, void *(*make)(void), void (*release)(void *)) {
    switch (flaw_of(parameter)) {
    case IS_NULL: return NULL;
    case FORGED: return &call;
    case WRONG_TYPE: return make == make_text ? keep(make_error(), release_error) : keep(make_text(), release_text);
    case FREED: {
        void *freed = make();
        release(freed);
        keep(make(), release); /* it must not be taken for its successor */
        return freed;
    }
    default: return keep(make(), release);
    }
}

static void *pointer(const char *parameter, const void *sound) {
    return flaw_of(parameter) == IS_NULL ? NULL : flaw_of(parameter) == FORGED ? (void *)&call : (void *)sound;
}

static const char *text(const char *parameter, const char *sound) {
    flaw found = flaw_of(parameter);
    return found == IS_NULL ? NULL : found == BAD_UTF8 ? "\"\xff\"" : found == BAD_JSON ? "{\"a\"" : sound;
}

static size_t length_of(const char *data) { return data ? strlen(data) : 1; }

/* Room for any output, since none is wider than a pointer. */
static void *output(const char *parameter, void (*release)(void *)) {
    kept *slot = &call.outputs[call.output_count++];
    *slot = (kept){UNTOUCHED, release};
    return pointer(parameter, &slot->value);
}

static praxo_error **error_output(void) { return call.wants_error ? &call.error : NULL; }

static void count_destruction(void *user) { (void)user, call.destroyed++; }
static praxo_free_fn destructor(void) { return call.destructors++, count_destruction; }

static praxo_status some_emit_fn(void *user, const char *event_json, praxo_reply *reply) {
    return (void)user, (void)event_json, (void)reply, PRAXO_OK;
}

static praxo_status some_attempt_fn(void *user, size_t index, praxo_reply *reply) {
    return (void)user, (void)index, praxo_reply_text(reply, "x");
}

/* ---- Judging ---- */

/* Reports whether to make the call in this process. */
static int ready(void) {
    if (call.trial->flaw != FORKED) return 1;
#ifndef _WIN32
    int status = 0;
    pid_t child = fork();
    if (child == 0) return alarm(60), 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
#endif
    call.destructors = 0;
    return 0;
}

static void end_child(void) {
    if (call.trial->flaw != FORKED) return;
    CHECK_INT(call.destroyed, call.destructors);
    _Exit(0);
}

/* With sound arguments an export must do its work, or a flaw might be refused for some other reason. `sound` is the
 * status that it then gives. */
static void judge_status(praxo_status status, praxo_status sound, int has_error) {
    error = call.error; /* so that a failed check shows it */
    const char *message = error ? praxo_error_message(error) : "";
    if (has_error && call.wants_error) CHECK((status != PRAXO_OK) == (error != NULL));
    if (error) CHECK(*message && !same(praxo_error_code(error), "INTERNAL"));
    if (call.trial->flaw == SOUND) CHECK_INT(status, sound);
    store_is_stale |= status == sound;
    if (call.trial->verdict == BAD_HANDLE) CHECK_INT(status, PRAXO_INVALID_HANDLE);
    if (call.trial->verdict != SURVIVES) {
        CHECK(status != PRAXO_OK && status != sound);
        for (size_t i = 0; i < call.output_count; i++) CHECK(call.outputs[i].value == UNTOUCHED);
        if (call.trial->flaw == FORKED)
            CHECK(status == PRAXO_FORKED && (!error || same(praxo_error_code(error), "FORKED")));
    }
    end_child();
    error = NULL;
}

#ifdef _WIN32
#define ON_WINDOWS 1
#else
#define ON_WINDOWS 0
#endif

/* For a getter, which has no status. */
static void judge_value(int is_nothing, int is_constant) {
    CHECK(is_nothing || call.trial->verdict == SURVIVES);
    CHECK(!is_nothing || is_constant || call.trial->flaw != SOUND);
    end_child();
}

/* A free must spare whatever else is alive. */
static void judge_free(size_t handles_before) {
    if (call.trial->flaw != FORKED) CHECK_INT(praxo_handle_count(), handles_before - (call.trial->flaw == SOUND));
    end_child();
}

/* ---- Trials ---- */

static void (*attempt)(void);

static praxo_status attempt_as_tool(void *user, const praxo_tool_call *tool_call, praxo_reply *reply) {
    (void)user, (void)tool_call, reply_in_hand = reply;
    attempt();
    return PRAXO_OK;
}

static praxo_status attempt_as_model(void *needs_a_tool, const praxo_request *request, praxo_reply *reply) {
    if (*(int *)needs_a_tool) return call_then_echo(CALL_ADD, request, reply);
    request_in_hand = request, reply_in_hand = reply;
    attempt();
    praxo_reply_text(reply, "done"); /* or an answer that was put off would never come */
    return PRAXO_OK;
}

static praxo_status attempt_as_sink(void *agent, const praxo_event *event, praxo_reply *reply) {
    (void)reply, event_in_hand = event;
    praxo_agent_run(agent, NULL, "go", NULL, NULL, NULL);
    return PRAXO_OK;
}

static praxo_status attempt_as_policy(void *agent, const praxo_action *action, praxo_reply *reply) {
    action_in_hand = action;
    praxo_agent_run(agent, NULL, "go", NULL, NULL, NULL);
    return praxo_reply_allow(reply);
}

/* Every call is made inside a model's callback, inside a policy's, inside a sink's, so that there is a reply, a
 * request, an action and an event. */
static void try_export(const char *name, void (*body)(void), const trial *trials, size_t count) {
    praxo_agent *inner = agent_of(NULL), *middle = make_agent(), *outer = make_agent();
    int needs_a_tool = same(name, "praxo_reply_file");
    OK(praxo_agent_set_model(inner, attempt_as_model, &needs_a_tool, NULL, &error));
    OK(praxo_agent_add_tool(inner, ADD_TOOL, attempt_as_tool, NULL, NULL, &error));
    OK(praxo_agent_add_policy(middle, attempt_as_policy, inner, NULL, &error));
    OK(praxo_agent_add_sink(outer, JSON(["run.started"]), attempt_as_sink, middle, NULL, &error));
    attempt = body;
    for (size_t i = 0; i < 2 * count; i++) {
        size_t handles = praxo_handle_count();
        call = (struct call){.trial = &trials[i / 2], .wants_error = i % 2 == 0};
        snprintf(current_case, sizeof current_case, "%s with flaw %d in <%s>", name, (int)call.trial->flaw,
                 call.trial->parameter);
        reply_in_hand = NULL;
        CHECK_RUN(outer, NULL, "hi");
        CHECK(reply_in_hand);
        praxo_error_free(call.error);
        for (kept *k = call.outputs; k < call.outputs + call.output_count; k++)
            if (k->release) k->release(k->value);
        for (kept *k = call.inputs; k < call.inputs + call.input_count; k++) k->release(k->value);
        CHECK_INT(call.destroyed, call.destructors);
        CHECK_INT(praxo_handle_count(), handles);
    }
    praxo_agent_free(outer);
    praxo_agent_free(middle);
    praxo_agent_free(inner);
}

static void try_every_export(void);

int main(void) {
    stored_agent = agent_that_pauses();
    priced_agent = agent_of(JSON({"callbackPrice": {"input": 1, "output": 1}}));
    OK(praxo_agent_set_model(priced_agent, call_then_echo, JSON({"content": "hi", "inputTokens": 1, "outputTokens": 1}),
                             NULL, &error));
    try_every_export();
    praxo_agent_free(priced_agent);
    praxo_agent_free(stored_agent);
    return 0;
}
