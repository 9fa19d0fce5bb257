/* A fault at every position: in a run that uses every kind of callback, the first callback fails, then the second,
 * and so on. Then each cancels the run, and then each frees it. */
#include "check.h"

typedef enum fault { FAIL, CANCEL, FREE } fault;

static struct trial {
    fault fault;
    int position, reached;
    int permitted, approved, invoked, started, ended, registered, destroyed, released, too_late;
    int hooked[PRAXO_ON_SYSTEM + 1];
} trial;

static int with_hooks; /* they hold the stream back, so a sweep without them reaches other positions */

/* Every callback begins with this. It reports whether the callback is to fail. */
static int strikes(praxo_run *run) {
    CHECK(peek(&trial.destroyed) <= 2); /* the subagent, with its two, may end before its parent */
    if (bump(&trial.reached) != trial.position) return 0;
    trial.too_late = trial.released;
    if (trial.fault == CANCEL) OK(praxo_run_cancel(run));
    if (trial.fault == FREE) praxo_run_free(run);
    return trial.fault == FAIL;
}

static praxo_status model(void *first_turn, const praxo_request *request, praxo_reply *reply) {
    if (strikes(request->run) || praxo_reply_delta(reply, PRAXO_DELTA_TEXT, "well", 4)) return PRAXO_FAILED;
    return request->step == 1 ? praxo_reply_json(reply, first_turn) : praxo_reply_text(reply, "mail a@example.com");
}

static praxo_status policy(void *user, const praxo_action *action, praxo_reply *reply) {
    (void)user;
    if (strikes(action->run)) return PRAXO_FAILED;
    if (!same(action->type, "tool.invoke") || same(action->name, "helper")) return praxo_reply_allow(reply);
    bump(&trial.permitted);
    return same(action->name, "pay") ? praxo_reply_ask(reply, NULL) : praxo_reply_allow(reply);
}

static praxo_status approver(void *user, const praxo_approval *approval, praxo_reply *reply) {
    (void)user;
    if (strikes(approval->run)) return PRAXO_FAILED;
    bump(&trial.approved);
    if (same(approval->kind, "outcome_unknown")) return praxo_reply_json(reply,
                                                                         JSON({"decision": "respond", "result": 1}));
    return praxo_reply_allow(reply);
}

static praxo_status tool(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    (void)user;
    CHECK(bump(&trial.invoked) <= peek(&trial.permitted));
    CHECK(!same(call->name, "pay") || peek(&trial.approved));
    return strikes(call->run) ? PRAXO_FAILED : praxo_reply_json(reply, "1");
}

static praxo_status sink(void *user, const praxo_event *event, praxo_reply *reply) {
    (void)user, (void)reply;
    CHECK(!trial.ended);
    if (!strchr(event->run_id, '/')) { /* not the subagent's */
        trial.started += same(event->type, "run.started");
        trial.ended += same(event->type, "run.completed") || same(event->type, "run.failed");
    }
    return strikes(event->run) ? PRAXO_FAILED : PRAXO_OK;
}

static praxo_status repairer(void *user, const praxo_repair *repair, praxo_reply *reply) {
    (void)user;
    return strikes(repair->run) ? PRAXO_FAILED : praxo_reply_text(reply, "[]");
}

static praxo_status hook(void *user, const praxo_hook_call *call, praxo_reply *reply) {
    (void)user;
    if (strikes(call->run)) return PRAXO_FAILED;
    bump(&trial.hooked[call->point]);
    if (call->point == PRAXO_ON_STEP && call->step == 2) return praxo_reply_json(reply, JSON({"model": "callback"}));
    return call->point == PRAXO_ON_RESULT ? praxo_reply_text(reply, "seen") : praxo_reply_allow(reply);
}

static praxo_status reader(void *user, const praxo_part *part) {
    (void)user;
    /* An answer that hooks held back comes once the run has completed, and then a reader can stop nothing. */
    trial.released |= with_hooks && same(part->text, "[]");
    return strikes(part->run) ? PRAXO_FAILED : PRAXO_OK;
}

static void destroy(void *user) {
    (void)user;
    CHECK(on_main_thread());
    bump(&trial.destroyed);
}

#define REGISTER(call) (OK(call), trial.registered++)

#define FEATURES "\"pii\": true, \"memory\": true, \"structuredOutput\": {\"schema\": {\"type\": \"array\"}}"

static praxo_agent *assemble(const char *config) {
    char *turn = JSON({"toolCalls": [{"name": "pay"}, {"name": "look"}, {"name": "look"},
                                     {"name": "helper", "arguments": {"prompt": "go"}}]});
    praxo_agent *agent = agent_of(config), *child = agent_of(NULL);
    REGISTER(praxo_agent_set_model(child, model, JSON({"toolCalls": [{"name": "dig"}]}), destroy, &error));
    REGISTER(praxo_agent_add_tool(child, JSON({"name": "dig"}), tool, NULL, destroy, &error));
    OK(praxo_agent_add_subagent(agent, JSON({"name": "helper"}), child, &error));
    praxo_agent_free(child);
    REGISTER(praxo_agent_set_model(agent, model, turn, destroy, &error));
    REGISTER(praxo_agent_add_tool(agent, JSON({"name": "pay"}), tool, NULL, destroy, &error));
    REGISTER(praxo_agent_add_tool(agent, JSON({"name": "look", "parallel": true}), tool, NULL, destroy, &error));
    REGISTER(praxo_agent_add_policy(agent, policy, NULL, destroy, &error));
    REGISTER(praxo_agent_set_approver(agent, approver, NULL, destroy, &error));
    REGISTER(praxo_agent_add_sink(agent, JSON(["*"]), sink, NULL, destroy, &error));
    REGISTER(praxo_agent_set_repairer(agent, repairer, NULL, destroy, &error));
    if (!with_hooks) return agent;
    REGISTER(praxo_agent_set_hook_model(agent, model, turn, destroy, &error));
    for (praxo_point point = PRAXO_ON_PROMPT; point <= PRAXO_ON_SYSTEM; point++)
        REGISTER(praxo_agent_add_hook(agent, point, hook, NULL, destroy, &error));
    return agent;
}

/* Each call is followed by its result, in order, and no result stands alone. */
static void check_pairing(const praxo_result *result) {
    praxo_session *session = NULL;
    char pointer[96];
    OK(praxo_result_session(result, &session, &error));
    const char *json = praxo_session_json(session, NULL);
    /* A run that got no turn from the model leaves its session empty. */
    int count = strstr(json, "\"messages\"") || praxo_result_steps(result) > 1 ? (int)length_at(json, "/messages") : 0;
    for (int i = 0; i < count; i++) {
        snprintf(pointer, sizeof pointer, "/messages/%d/role", i);
        CHECK(!same(at(json, pointer), "tool"));
        for (int turn = i, call = 0;; call++) {
            snprintf(pointer, sizeof pointer, "/messages/%d/toolCalls/%d/id", turn, call);
            const char *id = at(json, pointer);
            if (!*id) break;
            snprintf(pointer, sizeof pointer, "/messages/%d/toolId", ++i);
            CHECK_TEXT(at(json, pointer), id);
        }
    }
    praxo_session_free(session);
}

/* Reports whether the run came as far as the fault. */
static int try_position(const char *config, fault kind, int position) {
    size_t handles = praxo_handle_count();
    praxo_result *result = NULL;
    trial = (struct trial){.fault = kind, .position = position};
    snprintf(current_case, sizeof current_case, "fault %d at callback %d of %s", (int)kind, position, config);

    praxo_agent *agent = assemble(config);
    praxo_status status =
        praxo_agent_stream(agent, NULL, "go", JSON({"stream": ["messages"]}), reader, NULL, &result, NULL);
    praxo_agent_free(agent);
    AWAIT((praxo_agent_free(agent_of(NULL)), peek(&trial.destroyed) >= trial.registered));
    CHECK_INT(trial.destroyed, trial.registered);

    int struck = trial.reached >= position, last = trial.reached == position;
    if (struck && kind == FREE) {
        CHECK_INT(status, PRAXO_INVALID_HANDLE);
        CHECK(!result && trial.ended <= last);
    } else {
        /* A cancellation on hearing that the run has completed comes too late. */
        int too_late = trial.too_late || (last && kind == CANCEL);
        CHECK(struck ? status == PRAXO_FAILED || (too_late && status == PRAXO_OK) : status == PRAXO_OK);
        CHECK(trial.started == 1 && trial.ended == 1);
        check_pairing(result);
    }
    if (!struck) CHECK(trial.invoked == 4 && position > 30 && same(praxo_result_output(result, NULL), "[]"));
    for (size_t point = 0; with_hooks && !struck && point < COUNT(trial.hooked); point++) CHECK(trial.hooked[point]);
    praxo_result_free(result);
    CHECK_INT(praxo_handle_count(), handles);
    return struck;
}

static void sweep(const char *config) {
    try_position(config, FAIL, 1); /* the runtime opens its poller once */
    int descriptors = open_descriptors();
    for (with_hooks = 0; with_hooks < 2; with_hooks++)
        for (fault kind = FAIL; kind <= FREE; kind++)
            for (int position = 1; try_position(config, kind, position); position++)
                CHECK_INT(open_descriptors(), descriptors);
}

static void in_memory(void) { sweep("{" FEATURES "}"); }

static void with_a_store(void) {
    remove_database("sweep.db");
    sweep("{\"store\": \"sqlite:sweep.db\", " FEATURES "}");
    remove_database("sweep.db");
}

static void count_recovered(void *count, const char *run_json, const praxo_result *result, const praxo_error *failure) {
    CHECK(*at(run_json, "/runId") && (result || failure));
    bump(count);
}

/* The fault strikes the recovery of a submitted run, at every fourth position. Then a retry completes the run. */
static void recovering(void) {
    remove_database("sweep.db");
    with_hooks = 1;
    for (fault kind = FAIL; kind <= FREE; kind++) {
        for (int position = 1 + (int)kind, struck = 1; struck; position += 4) {
            size_t handles = praxo_handle_count();
            int recovered = 0;
            praxo_text *id = NULL;
            trial = (struct trial){.fault = kind, .position = position};
            snprintf(current_case, sizeof current_case, "fault %d at callback %d of a recovery", (int)kind, position);
            praxo_agent *agent = assemble("{\"store\": \"sqlite:sweep.db\", " FEATURES "}");
            OK(praxo_agent_submit(agent, NULL, "go", NULL, &id, &error));
            OK(praxo_agent_recover(agent, count_recovered, &recovered, &error));
            CHECK_INT(recovered, 1);
            struck = peek(&trial.reached) >= position;
            trial.ended = 0;
            OK(praxo_agent_retry(agent, praxo_text_data(id, NULL), NULL, NULL, &error));
            OK(praxo_agent_drain(agent, -1, NULL, &error));
            praxo_text_free(id);
            praxo_agent_free(agent);
            AWAIT((praxo_agent_free(agent_of(NULL)), peek(&trial.destroyed) >= trial.registered));
            CHECK_INT(praxo_handle_count(), handles);
        }
    }
    remove_database("sweep.db");
}

int main(int argc, char **argv) {
    CASE(in_memory);
    CASE(with_a_store);
    CASE(recovering);
    return 0;
}
