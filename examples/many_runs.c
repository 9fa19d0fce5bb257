/* One thread serves 1,000 runs at once with poll(2), and their tool is a timer in the same loop: it stands for any
 * request that a server would send and later hear back from.
 *
 *     cc many_runs.c $(pkg-config --cflags --libs praxo) -o many_runs
 *     ./many_runs '{"model": {"provider": "openai", "name": "qwen3", "baseUrl": "http://127.0.0.1:8080/v1"}}'
 *
 * Without a configuration the model is a script. With a server, allow a descriptor for each run (ulimit -n).
 */
#define _POSIX_C_SOURCE 200809L
#include <poll.h>
#include <praxo.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNS = 1000, TOOL_MS = 200 };

static const char script[] =
    "{\"model\": {\"provider\": \"script\", \"responses\": ["
    " {\"toolCalls\": [{\"name\": \"add\", \"arguments\": {\"a\": 2, \"b\": 3}}]}, {\"content\": \"The sum is 5.\"}]}}";

static const char add_spec[] =
    "{\"name\": \"add\", \"description\": \"Add two integers.\", \"parameters\": {\"type\": \"object\","
    " \"properties\": {\"a\": {\"type\": \"integer\", \"minimum\": -1e18, \"maximum\": 1e18},"
    " \"b\": {\"type\": \"integer\", \"minimum\": -1e18, \"maximum\": 1e18}}, \"required\": [\"a\", \"b\"]}}";

/* The calls that wait, the earliest first. */
static struct call {
    praxo_run *run;
    uint64_t task_id;
    int64_t sum, due_ms;
    struct call *next;
} *first, *last;

static int answered, completed, failed;

static praxo_error *error;

static void must(praxo_status status) {
    if (status == PRAXO_OK) return;
    fprintf(stderr, "%s: %s\n", praxo_error_code(error), praxo_error_message(error));
    exit(1);
}

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void finish(praxo_run *run, const praxo_outcome *outcome) {
    if (praxo_run_result(run, NULL, &error) == PRAXO_OK) {
        if (completed++ == 0) printf("The first answer: %s\n", outcome->output);
    } else {
        if (failed++ == 0) fprintf(stderr, "The first failure: %s\n", praxo_error_message(error));
        praxo_error_free(error);
    }
    praxo_run_free(run);
}

static void begin_call(const praxo_task *task) {
    int64_t a = 0, b = 0;
    praxo_json_int(task->as.call->arguments, "/a", &a); /* the schema has vouched for both */
    praxo_json_int(task->as.call->arguments, "/b", &b);
    struct call *call = malloc(sizeof *call);
    if (!call) abort();
    *call = (struct call){task->run, task->id, a + b, now_ms() + TOOL_MS, NULL};
    *(first ? &last->next : &first) = call;
    last = call;
}

/* Takes the tasks that a run has ready. */
static void serve(praxo_run *run) {
    const praxo_task *task;
    for (must(praxo_run_next(run, 0, &task, &error)); task; must(praxo_run_next(run, 0, &task, &error))) {
        if (task->kind == PRAXO_TASK_DONE) {
            finish(run, task->as.outcome);
            return;
        }
        if (task->kind == PRAXO_TASK_TOOL)
            begin_call(task);
        else
            must(praxo_run_reply(run, task->id, PRAXO_ANSWER_NONE, NULL, 0, NULL, &error));
    }
}

/* Answers the calls that are due, and gives the time until the next one, or -1. */
static int answer_due_calls(void) {
    for (struct call *call; (call = first); first = call->next, free(call)) {
        int64_t left = call->due_ms - now_ms();
        if (left > 0) return (int)left;
        char sum[24];
        size_t length = (size_t)snprintf(sum, sizeof sum, "%" PRId64, call->sum);
        /* If the run has ended meanwhile, this is refused, and does no harm. */
        answered += praxo_run_reply(call->run, call->task_id, PRAXO_ANSWER_JSON, sum, length, NULL, NULL) == PRAXO_OK;
    }
    return -1;
}

int main(int argc, char **argv) {
    praxo_agent *agent;
    praxo_queue *queue;
    praxo_run *run;
    must(praxo_agent_new(argc > 1 ? argv[1] : script, &agent, &error));
    must(praxo_agent_add_tool(agent, add_spec, NULL, NULL, NULL, &error)); /* no callback: its calls come as tasks */
    must(praxo_queue_new(NULL, NULL, NULL, &queue, &error));
    for (int i = 0; i < RUNS; i++) {
        must(praxo_run_start(agent, NULL, "What is 2 + 3?", NULL, &run, NULL, &error));
        must(praxo_queue_add(queue, run, NULL, &error));
    }

    struct pollfd news = {praxo_queue_fd(queue), POLLIN, 0};
    while (completed + failed < RUNS) {
        poll(&news, 1, answer_due_calls());
        while (must(praxo_queue_next(queue, 0, &run, NULL, &error)), run) serve(run);
    }
    printf("%d runs completed and %d failed, with %d tool calls\n", completed, failed, answered);
    praxo_queue_free(queue);
    praxo_agent_free(agent);
    return failed != 0;
}
