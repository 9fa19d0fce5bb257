/* Every kind of answer to every kind of task, through the pull interface: one that does not fit never lets the run go
 * on, and no task takes a second. The switches have no default, so a new kind does not compile until it is here. */
#include "check.h"

#define BIT(answer) (1u << PRAXO_ANSWER_##answer)
#define ANY (~0u)

/* How a task is answered well, and the kinds of answer after which the run can complete. */
typedef struct custom {
    praxo_answer answer;
    const char *json;
    unsigned fitting;
} custom;

static custom custom_at(praxo_point point) {
    const unsigned replacing = BIT(ALLOW) | BIT(JSON) | BIT(TEXT);
    switch (point) {
    case PRAXO_ON_PROMPT:
    case PRAXO_ON_SYSTEM: return (custom){PRAXO_ANSWER_ALLOW, "\"text\"", replacing};
    case PRAXO_ON_STEP: return (custom){PRAXO_ANSWER_ALLOW, "{}", BIT(ALLOW) | BIT(JSON)};
    case PRAXO_ON_RESULT:
    case PRAXO_ON_OUTPUT: return (custom){PRAXO_ANSWER_ALLOW, "[]", replacing | BIT(ERROR)};
    case PRAXO_ON_VALIDATE: return (custom){PRAXO_ANSWER_ALLOW, "[]", BIT(ALLOW) | BIT(ERROR)};
    }
    abort();
}

static custom custom_of(const praxo_task *task) {
    switch (task->kind) {
    case PRAXO_TASK_MODEL:
        return (custom){PRAXO_ANSWER_JSON, task->as.request->step == 1 ? CALL_ADD : JSON({"content": "no JSON"}),
                        BIT(JSON) | BIT(TEXT)};
    case PRAXO_TASK_TOOL: return (custom){PRAXO_ANSWER_JSON, "5", BIT(NONE) | BIT(JSON) | BIT(TEXT) | BIT(ERROR)};
    case PRAXO_TASK_POLICY:
        return (custom){same(task->as.action->name, "add") ? PRAXO_ANSWER_ASK : PRAXO_ANSWER_ALLOW,
                        JSON({"effect": "allow"}), BIT(ALLOW) | BIT(ASK) | BIT(JSON)};
    case PRAXO_TASK_APPROVAL:
        return (custom){PRAXO_ANSWER_ALLOW, JSON({"decision": "approve"}), BIT(ALLOW) | BIT(JSON)};
    case PRAXO_TASK_EVENT: return (custom){PRAXO_ANSWER_NONE, "{}", BIT(NONE)};
    case PRAXO_TASK_REPAIR: return (custom){PRAXO_ANSWER_TEXT, "[]", BIT(JSON) | BIT(TEXT)};
    case PRAXO_TASK_KEY: return (custom){PRAXO_ANSWER_TEXT, "token", BIT(TEXT)};
    case PRAXO_TASK_HOOK: return custom_at(task->as.hook->point);
    case PRAXO_TASK_PART:
    case PRAXO_TASK_CANCEL:
    case PRAXO_TASK_DONE: return (custom){PRAXO_ANSWER_NONE, "{}", ANY};
    }
    abort();
}

/* No server is reached: the file of authorities is missing, which fails a call just after it has its key. */
#define KEYED \
    JSON({"model": {"provider": "openai", "baseUrl": "https://127.0.0.1", "caFile": "missing.pem", \
                    "apiKeyFunction": "main"}})

static praxo_agent *assemble(praxo_task_kind kind) {
    const char *structured = JSON({"structuredOutput": {"schema": {"type": "array"}, "maxRepairs": 3}});
    praxo_agent *agent = agent_of(kind == PRAXO_TASK_KEY ? KEYED : structured);
    if (kind != PRAXO_TASK_KEY) OK(praxo_agent_set_model(agent, NULL, NULL, NULL, &error));
    OK(praxo_agent_set_key_source(agent, NULL, NULL, NULL, &error));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, NULL, NULL, NULL, &error));
    OK(praxo_agent_add_policy(agent, NULL, NULL, NULL, &error));
    OK(praxo_agent_set_approver(agent, NULL, NULL, NULL, &error));
    OK(praxo_agent_add_sink(agent, NULL, NULL, NULL, NULL, &error));
    OK(praxo_agent_set_repairer(agent, NULL, NULL, NULL, &error));
    for (praxo_point point = PRAXO_ON_PROMPT; point <= PRAXO_ON_SYSTEM; point++)
        OK(praxo_agent_add_hook(agent, point, NULL, NULL, NULL, &error));
    return agent;
}

#define REFUSED(call) FAILS(call, PRAXO_INVALID_ARGUMENT, "INVALID_REPLY", "")

/* What belongs to other kinds of task is refused. With PRAXO_TASK_DONE, that is all of it. */
static void misuse(praxo_run *run, uint64_t id, praxo_task_kind kind) {
    praxo_file *file = NULL;
    int wanted = 7;
    OK(praxo_file_new("x", 1, NULL, NULL, &file, &error));
    if (kind != PRAXO_TASK_MODEL) REFUSED(praxo_run_delta(run, id, PRAXO_DELTA_TEXT, "x", 1, NULL, &error));
    if (kind != PRAXO_TASK_TOOL) {
        REFUSED(praxo_run_attach(run, id, file, &error));
        REFUSED(praxo_run_defer_tool(run, id, &error));
        REFUSED(praxo_run_begin_tool(run, id, &wanted, &error));
        CHECK_INT(wanted, 7);
    }
    if (kind == PRAXO_TASK_DONE) {
        REFUSED(praxo_run_reply(run, id, PRAXO_ANSWER_ALLOW, NULL, 0, NULL, &error));
        REFUSED(praxo_run_perform(run, id, NULL, &error));
    }
    praxo_file_free(file);
}

typedef struct trial {
    praxo_task_kind kind;
    praxo_point point;
    praxo_answer answer;
    const char *garbage; /* in place of sound data, or NULL */
} trial;

static int is_under_trial(const praxo_task *task, const trial *t) {
    return task->kind == t->kind && (task->kind != PRAXO_TASK_HOOK || task->as.hook->point == t->point) &&
           (task->kind != PRAXO_TASK_POLICY || same(task->as.action->name, "add"));
}

static void try_answer(trial t) {
    snprintf(current_case, sizeof current_case, "answer %d with <%s> to task %d at point %d", (int)t.answer,
             t.garbage ? t.garbage : "sound data", (int)t.kind, (int)t.point);
    praxo_agent *agent = assemble(t.kind);
    praxo_run *run = NULL;
    const praxo_task *task = NULL;
    uint64_t tried = 0;
    int fits = 0, tools = 0;
    OK(praxo_run_start(agent, NULL, "go", JSON({"stream": ["tasks"]}), &run, NULL, &error));
    while (OK(praxo_run_next(run, 60000, &task, &error)), CHECK(task), task->kind != PRAXO_TASK_DONE) {
        custom usual = custom_of(task);
        praxo_answer answer = usual.answer;
        const char *data = usual.json;
        uint64_t id = task->id;
        tools += task->kind == PRAXO_TASK_TOOL;
        if (t.kind == PRAXO_TASK_CANCEL && task->kind == PRAXO_TASK_TOOL) {
            OK(praxo_run_cancel(run));
            continue; /* its cancellation comes next */
        }
        uint64_t cancelled = task->kind == PRAXO_TASK_CANCEL ? task->as.cancellation->task_id : 0;
        if (!tried && is_under_trial(task, &t)) {
            tried = id, answer = t.answer, data = t.garbage ? t.garbage : data;
            fits = usual.fitting == ANY || ((unsigned)answer < 32 && usual.fitting >> answer & 1);
            misuse(run, id, t.kind);
        }
        OK(praxo_run_reply(run, id, answer, data, answer == PRAXO_ANSWER_NONE ? 0 : strlen(data), NULL, &error));
        if (id == tried) misuse(run, id, PRAXO_TASK_DONE);
        if (cancelled) OK(praxo_run_reply(run, cancelled, PRAXO_ANSWER_NONE, NULL, 0, NULL, &error));
    }
    CHECK(tried);
    misuse(run, tried, PRAXO_TASK_DONE);
    misuse(run, task->id, PRAXO_TASK_DONE);
    int went_on = praxo_run_result(run, NULL, &error) == PRAXO_OK;
    if (!went_on) {
        CHECK(!same(praxo_error_code(error), "INTERNAL"));
        if (t.kind == PRAXO_TASK_KEY) went_on = strstr(praxo_error_message(error), "missing.pem") != NULL;
        if (t.kind == PRAXO_TASK_CANCEL) went_on = same(praxo_error_code(error), "AGENT_CANCELLED");
    }
    if (!fits || !t.garbage) CHECK_INT(went_on, fits);
    int consents = fits && !(t.garbage && t.answer == PRAXO_ANSWER_JSON);
    if (t.kind == PRAXO_TASK_POLICY || t.kind == PRAXO_TASK_APPROVAL) CHECK_INT(tools, consents);
    praxo_error_free(error);
    error = NULL;
    praxo_run_free(run);
    praxo_agent_free(agent);
}

static void every_answer_to_every_task(void) {
    const char *data[] = {NULL, "", "{\"\xff", "null"};
    for (praxo_task_kind kind = PRAXO_TASK_MODEL; kind <= PRAXO_TASK_KEY; kind++)
        for (praxo_point point = PRAXO_ON_PROMPT; point <= (kind == PRAXO_TASK_HOOK ? PRAXO_ON_SYSTEM : 0); point++)
            for (int answer = -2; answer <= PRAXO_ANSWER_INTERRUPTED + 2; answer++) /* with four that are none */
                for (size_t i = 0; i < COUNT(data); i++) try_answer((trial){kind, point, (praxo_answer)answer, data[i]});
}

int main(int argc, char **argv) {
    CASE(every_answer_to_every_task);
    return 0;
}
