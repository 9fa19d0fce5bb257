/* libpraxo from C, on a store: see README.md. The workload is JSON in argv[1]. It builds against 1.0.0 too. */
#define _POSIX_C_SOURCE 200809L
#include <praxo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TOOLS = 10, MAX_LANES = 1024, SHORT_TURNS = 10, LONG_TURNS = 1000, TIMED_TURNS = 51, KIB = 1024 };

static const char prompt[] = "Count.";
static praxo_agent *agent;
static int64_t steps, lanes, seconds;
static __thread int64_t tool_calls;
static __thread praxo_error *failure;

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "praxo-c: %s\n", what);
    exit(1);
}

#define MUST(call) ((call) ? require(0, praxo_error_message(failure)) : (void)0)

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

/* ---- Steps a second ---- */

static praxo_status counter(void *user, const praxo_request *request, praxo_reply *reply) {
    const char *last = request->new_messages[request->new_count - 1]->content;
    long k = strcmp(last, prompt) == 0 ? 0 : strtol(last + 1, NULL, 10); /* a result is a JSON string */
    char answer[128];
    (void)user;
    require(request->message_count == (size_t)(2 + 2 * k) && request->tool_count == TOOLS, "the request was trimmed");
    if (k == steps) return sprintf(answer, "done %ld", k), praxo_reply_text(reply, answer);
    sprintf(answer, "{\"toolCalls\":[{\"id\":\"call_%ld\",\"name\":\"add\",\"arguments\":{\"a\":%ld,\"b\":1}}]}", k, k);
    return praxo_reply_json(reply, answer);
}

static praxo_status add(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    int64_t a, b;
    char text[32];
    (void)user;
    require(!praxo_json_int(call->arguments, "/a", &a) && !praxo_json_int(call->arguments, "/b", &b), "bad arguments");
    tool_calls++;
    sprintf(text, "%" PRId64, a + b);
    return praxo_reply_text(reply, text);
}

static void run(praxo_session *session, const char *want) {
    praxo_result *result = NULL;
    MUST(praxo_agent_run(agent, session, prompt, NULL, &result, &failure));
    require(strcmp(praxo_result_output(result, NULL), want) == 0, "a wrong output");
    praxo_result_free(result);
}

typedef struct { pthread_t thread; double until; int64_t runs; } lane;

static void *fill_lane(void *argument) {
    lane *self = argument;
    char want[32];
    sprintf(want, "done %" PRId64, steps);
    do run(NULL, want), self->runs++;
    while (now() < self->until);
    require(tool_calls == self->runs * steps, "calls were lost");
    return NULL;
}

/* Has each lane make runs for so many seconds, and gives the steps a second. */
static double batch(double duration) {
    static lane all[MAX_LANES];
    double start = now();
    int64_t runs = 0;
    for (int i = 0; i < lanes; i++) {
        all[i] = (lane){.until = start + duration};
        require(!pthread_create(&all[i].thread, NULL, fill_lane, &all[i]), "no thread");
    }
    for (int i = 0; i < lanes; i++) pthread_join(all[i].thread, NULL), runs += all[i].runs;
    return (double)(runs * (steps + 1)) / (now() - start);
}

/* ---- A turn of a stored conversation ---- */

static char kib[KIB + 1];
static size_t turns_before;

static praxo_status talker(void *user, const praxo_request *request, praxo_reply *reply) {
    (void)user;
    require(request->message_count == 2 + 2 * turns_before, "the conversation was trimmed");
    return praxo_reply_text(reply, kib);
}

/* Continues a conversation by its id alone, as a server would, and gives the µs that this took. */
static double turn(int id, size_t before) {
    char json[32];
    praxo_session *session = NULL;
    double start = now();
    sprintf(json, "{\"id\":\"chat-%d\"}", id);
    MUST(praxo_session_new(json, &session, &failure));
    turns_before = before;
    run(session, kib);
    praxo_session_free(session);
    return (now() - start) * 1e6;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double times[TIMED_TURNS]) {
    qsort(times, TIMED_TURNS, sizeof *times, ascending);
    return times[TIMED_TURNS / 2];
}

/* The two kinds take turns, so that both meet the same database and the same load. */
static void time_turns(void) {
    double early[TIMED_TURNS], late[TIMED_TURNS];
    for (int i = 0; i < KIB; i++) kib[i] = "the quick brown fox jumps over the lazy dog "[i % 44];
    for (size_t i = 0; i < LONG_TURNS; i++) turn(0, i);
    for (int i = 0; i < TIMED_TURNS; i++) {
        for (size_t j = 0; j < SHORT_TURNS; j++) turn(1 + i, j);
        early[i] = turn(1 + i, SHORT_TURNS);
        late[i] = turn(0, (size_t)(LONG_TURNS + i));
    }
    printf("%f %f\n", median(early), median(late));
}

/* ---- The agent ---- */

static const char *text_at(const char *json, const char *pointer) {
    praxo_text *text = NULL;
    require(!praxo_json_string(json, pointer, &text), "a bad workload");
    return praxo_text_data(text, NULL);
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: peer WORKLOAD_JSON");
    const char *mode = text_at(argv[1], "/mode");
    int turns = strcmp(mode, "turns") == 0;
    char json[1024];
    if (strcmp(mode, "version") == 0) return puts(praxo_version()) < 0;
    require(!praxo_json_int(argv[1], "/steps", &steps) && !praxo_json_int(argv[1], "/seconds", &seconds) &&
            !praxo_json_int(argv[1], "/lanes", &lanes) && lanes <= MAX_LANES, "a bad workload");

    sprintf(json, "{\"systemPrompt\":\"You are a calculator.\",\"maxSteps\":1000,\"store\":\"%.500s\"}", text_at(argv[1], "/store"));
    MUST(praxo_agent_new(json, &agent, &failure));
    MUST(praxo_agent_set_model(agent, turns ? talker : counter, NULL, NULL, &failure));
    for (int i = 0; i < TOOLS; i++) {
        char name[16] = "add";
        if (i) sprintf(name, "tool%d", i);
        sprintf(json, "{\"name\":\"%s\",\"description\":\"Add two integers.\",\"parameters\":{\"type\":\"object\",\"properties\":"
                      "{\"a\":{\"type\":\"integer\"},\"b\":{\"type\":\"integer\"}},\"required\":[\"a\",\"b\"]}}", name);
        MUST(praxo_agent_add_tool(agent, json, add, NULL, NULL, &failure));
    }
    if (turns) time_turns();
    else batch(1), printf("%f\n", batch((double)seconds));
    praxo_agent_free(agent);
    return 0;
}
