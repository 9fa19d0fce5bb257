/* libpraxo from C, as a peer: the same agent, checks and timing as peers/go/bench. The workload is JSON in argv[1]. */
#define _POSIX_C_SOURCE 200809L
#include <praxo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_TOOLS = 32, KIB = 1024, PAIR_RUNS = 2000 };

static const char prompt[] = "Count.";
static char kib[KIB + 1];
static char *want;
static praxo_agent *agent;
static praxo_session *session;
static char *data; /* an ordinary input: an image, arguments or a result */
static size_t data_length;
static char *order_call; /* the model's answer that has `data` as its arguments */

static struct {
    const char *mode, *url, *store, *ordinary, *schemas[MAX_TOOLS];
    int64_t steps, history, sleep, fanout, deltas, tools, width, items;
    double seconds;
    int pad, governed, read;
} w;

typedef struct { int64_t runs, tool_calls, deltas, events; } counts;
static __thread counts count;

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "praxo-c: %s\n", what);
    exit(1);
}

static praxo_error *failure;
#define MUST(call) ((call) ? require(0, praxo_error_message(failure)) : (void)0)

static double micros(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* ---- The model, the tool and the sink ---- */

static int is_case(const char *name) { return strcmp(w.ordinary, name) == 0; }

static void read_messages(const praxo_request *request) {
    const praxo_message *const *messages = praxo_request_messages(request);
    size_t total = 0;
    for (size_t i = 0; i < request->message_count; i++) total += messages[i]->content_length;
    require(total > (size_t)(w.history * w.width), "the messages were trimmed");
}

/* Writes the model's answer, and gives whether that is JSON. */
static int script(const praxo_request *request, char answer[128]) {
    if (w.read) read_messages(request);
    const praxo_message *last = request->new_messages[request->new_count - 1];
    /* A tool's result is a JSON string, so it has quotes. */
    long k = *w.ordinary ? ((long)request->message_count - 2 - (long)w.history) / 2
             : strcmp(last->content, prompt) == 0 ? 0 : strtol(last->content + 1, NULL, 10);
    require(request->message_count == (size_t)(2 + w.history + 2 * k) && request->tool_count == (size_t)w.tools, "the request was trimmed");
    require(!w.pad || k == 0 || last->content_length == KIB + 2, "the result was trimmed");
    if (k == w.steps) return sprintf(answer, "done %ld", k), 0;
    sprintf(answer, "{\"toolCalls\":[{\"id\":\"call_%ld\",\"name\":\"add\",\"arguments\":{\"a\":%ld,\"b\":1}}]}", k, k);
    return 1;
}

static void sum(const praxo_tool_call *call, char text[KIB + 1]) {
    int64_t a, b;
    require(!praxo_json_int(call->arguments, "/a", &a) && !praxo_json_int(call->arguments, "/b", &b), "bad arguments");
    count.tool_calls++;
    int length = sprintf(text, "%" PRId64, a + b);
    if (w.pad) {
        text[length] = ' ';
        memcpy(text + length + 1, kib + length + 1, (size_t)(KIB - length));
    }
}

static praxo_status model(void *user, const praxo_request *request, praxo_reply *reply) {
    char answer[128];
    (void)user;
    if (!script(request, answer)) return praxo_reply_text(reply, answer);
    return praxo_reply_json(reply, order_call ? order_call : answer);
}

/* The model of the workloads `image` and `result`, which sees that they arrived. */
static praxo_status checking_model(void *user, const praxo_request *request, praxo_reply *reply) {
    const praxo_message *last = request->new_messages[request->new_count - 1];
    require(w.steps ? request->step == 1 || last->content_length > data_length : last->block_count > 0, "the input was lost");
    return model(user, request, reply);
}

static praxo_status place(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    char pointer[64];
    int64_t quantity;
    (void)user;
    sprintf(pointer, "/order/items/%" PRId64 "/quantity", w.items - 1);
    require(!praxo_json_int(call->arguments, pointer, &quantity) && quantity == w.items, "bad arguments");
    count.tool_calls++;
    return praxo_reply_text(reply, "1");
}

static praxo_status prose(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    char text[KIB + 1];
    (void)user;
    sum(call, text);
    return praxo_reply_text(reply, data);
}

static praxo_status add(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    char text[KIB + 1];
    (void)user;
    sum(call, text);
    return praxo_reply_text(reply, text);
}

static praxo_status sink(void *user, const praxo_event *event, praxo_reply *reply) {
    (void)user, (void)reply;
    count.events += event->type[0] != 0;
    return PRAXO_OK;
}

static praxo_status reader(void *user, const praxo_part *part) {
    size_t *received = user;
    if (strcmp(part->type, "text") != 0) return PRAXO_OK;
    const char *delta = part->text;
    for (size_t i = 0; i < part->delta_count; delta += part->delta_lengths[i++]) {
        require(strncmp(want + *received, delta, part->delta_lengths[i]) == 0, "a wrong delta");
        *received += part->delta_lengths[i];
        count.deltas++;
    }
    return PRAXO_OK;
}

/* ---- The agent ---- */

/* With an ordinary input, no earlier agent had these schemas. */
static void add_tools(void) {
    static const char integers[] = "{\"type\":\"object\",\"properties\":{\"a\":{\"type\":\"integer\"},"
                                   "\"b\":{\"type\":\"integer\"}},\"required\":[\"a\",\"b\"]}";
    static long tenants;
    praxo_tool_fn tool = is_case("argument") ? place : is_case("result") ? prose : add;
    for (int i = 0; i < w.tools; i++) {
        char name[16] = "add", spec[4096];
        if (i) sprintf(name, "tool%d", i);
        int n = sprintf(spec, "{\"name\":\"%s\",\"description\":\"Add two integers.\",\"parameters\":", name);
        if (*w.ordinary) sprintf(spec + n, "{\"description\":\"tenant %ld\",%.3000s}", tenants++, w.schemas[i] + 1);
        else sprintf(spec + n, "%s}", integers);
        MUST(praxo_agent_add_tool(agent, spec, tool, NULL, NULL, &failure));
    }
}

static void build_agent(void) {
    char config[2048];
    int n = sprintf(config, "{\"systemPrompt\":\"You are a calculator.\",\"maxSteps\":1000");
    if (*w.url) n += sprintf(config + n, ",\"model\":{\"provider\":\"openai\",\"name\":\"stub\",\"apiKey\":\"none\",\"baseUrl\":\"%.500s\"}", w.url);
    if (*w.store) n += sprintf(config + n, ",\"store\":\"%.500s\"", w.store);
    if (w.governed)
        n += sprintf(config + n, ",\"pii\":true,\"policy\":{\"rules\":[{\"effect\":\"allow\",\"tool\":\"*\"},"
                                 "{\"effect\":\"deny\",\"tool\":\"add\",\"when\":\"args.a > 1000\"}]}");
    strcpy(config + n, "}");
    MUST(praxo_agent_new(config, &agent, &failure));
    if (!*w.url) MUST(praxo_agent_set_model(agent, is_case("image") || is_case("result") ? checking_model : model, NULL, NULL, &failure));
    if (w.governed) MUST(praxo_agent_add_sink(agent, NULL, sink, NULL, NULL, &failure));
    add_tools();
}

static void build_session(void) {
    char *json = malloc((size_t)w.history * (KIB + 64) + 64), *end = json;
    end += sprintf(end, "{\"messages\":[");
    for (int64_t i = 0; i < w.history; i++)
        end += sprintf(end, "%s{\"role\":\"%s\",\"content\":\"%.*s\"}", i ? "," : "", i % 2 ? "assistant" : "user", (int)w.width, kib);
    strcpy(end, "]}");
    MUST(praxo_session_new(json, &session, &failure));
    free(json);
}

/* ---- The workloads ---- */

static void run_with(const char *options) {
    praxo_result *result = NULL;
    size_t received = 0;
    MUST(w.deltas ? praxo_agent_stream(agent, session, prompt, NULL, reader, &received, &result, &failure)
                  : praxo_agent_run(agent, session, prompt, options, &result, &failure));
    require(strcmp(praxo_result_output(result, NULL), want) == 0, "a wrong output");
    praxo_result_free(result);
    count.runs++;
}

static void one(void) { run_with(NULL); }

static void one_on_a_new_agent(void) {
    praxo_agent_free(agent);
    build_agent();
    one();
}

static void one_with_an_image(void) {
    praxo_file *file;
    char options[256];
    MUST(praxo_file_new(data, data_length, NULL, NULL, &file, &failure));
    sprintf(options, "{\"files\":[\"%.200s\"]}", praxo_file_id(file));
    run_with(options);
    praxo_file_free(file);
}

static void *many(void *total) {
    for (int i = 0; i < PAIR_RUNS; i++) one();
    *(counts *)total = count;
    return NULL;
}

static void pair(void) {
    pthread_t threads[2];
    counts totals[2];
    for (int i = 0; i < 2; i++) require(!pthread_create(&threads[i], NULL, many, &totals[i]), "no thread");
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        count.runs += totals[i].runs;
        count.tool_calls += totals[i].tool_calls;
    }
}

/* One thread serves every run. All model calls take the same time, so those that wait form a plain queue. */
static void fan(void) {
    struct sleeper { const praxo_task *task; double due; } *queue = calloc((size_t)w.fanout, sizeof *queue);
    int64_t head = 0, tail = 0;
    for (; tail < w.fanout; tail++) {
        praxo_run *run;
        MUST(praxo_run_start(agent, session, prompt, NULL, &run, &queue[tail].task, &failure));
        queue[tail].due = micros(CLOCK_MONOTONIC) + (double)w.sleep * 1e3;
    }
    for (; head < tail; head++) {
        struct sleeper first = queue[head % w.fanout];
        const praxo_task *task = first.task;
        praxo_run *run = task->run;
        double early = first.due - micros(CLOCK_MONOTONIC);
        if (early > 0) nanosleep(&(struct timespec){0, (long)(early * 1e3)}, NULL);
        char text[KIB + 1];
        praxo_answer kind = script(task->as.request, text) ? PRAXO_ANSWER_JSON : PRAXO_ANSWER_TEXT;
        MUST(praxo_run_reply(run, task->id, kind, text, strlen(text), &task, &failure));
        if (task->kind == PRAXO_TASK_DONE) {
            require(task->as.outcome->status == PRAXO_OK && strcmp(task->as.outcome->output, want) == 0, "a wrong output");
            praxo_run_free(run);
            count.runs++;
            continue;
        }
        sum(task->as.call, text);
        MUST(praxo_run_reply(run, task->id, PRAXO_ANSWER_TEXT, text, strlen(text), &task, &failure));
        queue[tail++ % w.fanout] = (struct sleeper){task, micros(CLOCK_MONOTONIC) + (double)w.sleep * 1e3};
    }
    free(queue);
}

/* ---- Timing ---- */

typedef struct { double wall, cpu; } timing;

/* Calls f at least once and for at least `seconds`; gives µs per call. */
static timing batch(void (*f)(void), double seconds) {
    double n = 0, c0 = micros(CLOCK_PROCESS_CPUTIME_ID), t0 = micros(CLOCK_MONOTONIC);
    do f(), n++;
    while (micros(CLOCK_MONOTONIC) - t0 < seconds * 1e6);
    return (timing){(micros(CLOCK_MONOTONIC) - t0) / n, (micros(CLOCK_PROCESS_CPUTIME_ID) - c0) / n};
}

static timing best(void (*f)(void), double per) {
    timing low = {1e300, 1e300};
    batch(f, 2 * w.seconds);
    for (int i = 0; i < 5; i++) {
        timing t = batch(f, w.seconds);
        if (t.wall / per < low.wall) low.wall = t.wall / per;
        if (t.cpu / per < low.cpu) low.cpu = t.cpu / per;
    }
    return low;
}

static long peak_kb(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kb = 0;
    while (status && fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &kb);
    if (status) fclose(status);
    return kb;
}

static const char *text_at(const char *json, const char *pointer) {
    praxo_text *text = NULL;
    require(!praxo_json_string(json, pointer, &text), "a bad workload");
    return praxo_text_data(text, NULL);
}

static void read_ordinary(const char *json) {
    for (int i = 0; i < w.tools; i++) {
        char pointer[32];
        sprintf(pointer, "/schemas/%d", i);
        w.schemas[i] = text_at(json, pointer);
    }
    FILE *file = fopen(text_at(json, "/data"), "rb");
    require(file && !fseek(file, 0, SEEK_END), "no input");
    data_length = (size_t)ftell(file);
    data = calloc(data_length + 1, 1);
    rewind(file);
    require(fread(data, 1, data_length, file) == data_length && !fclose(file), "no input");
    if (!is_case("argument")) return;
    order_call = malloc(data_length + 128);
    sprintf(order_call, "{\"toolCalls\":[{\"id\":\"call_0\",\"name\":\"add\",\"arguments\":%s}]}", data);
}

static void read_workload(const char *json) {
    w.mode = text_at(json, "/mode"), w.url = text_at(json, "/url"), w.store = text_at(json, "/store");
    require(!(praxo_json_int(json, "/steps", &w.steps) || praxo_json_int(json, "/history", &w.history) ||
              praxo_json_int(json, "/sleep", &w.sleep) || praxo_json_int(json, "/fanout", &w.fanout) ||
              praxo_json_int(json, "/deltas", &w.deltas) || praxo_json_bool(json, "/pad", &w.pad) ||
              praxo_json_bool(json, "/governed", &w.governed) || praxo_json_bool(json, "/read", &w.read) ||
              praxo_json_int(json, "/tools", &w.tools) || praxo_json_int(json, "/width", &w.width) ||
              praxo_json_int(json, "/items", &w.items) || praxo_json_double(json, "/seconds", &w.seconds)) &&
            w.tools <= MAX_TOOLS, "a bad workload");
    w.ordinary = text_at(json, "/case");
    if (*w.ordinary) read_ordinary(json);
    for (int i = 0; i < KIB; i++) kib[i] = "the quick brown fox jumps over the lazy dog "[i % 44];
    want = calloc((size_t)w.deltas * 5 + 32, 1);
    if (!w.deltas) sprintf(want, "done %" PRId64, w.steps);
    for (int64_t i = 0; i < w.deltas; i++) memcpy(want + 5 * i, "word ", 5);
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: peer WORKLOAD_JSON");
    read_workload(argv[1]);
    if (strcmp(w.mode, "version") == 0) return puts(praxo_version()) < 0;
    build_agent();
    if (w.history) build_session();

    void (*run)(void) = is_case("schemas") ? one_on_a_new_agent : is_case("image") ? one_with_an_image : one;
    timing t = batch(run, 0);
    if (strcmp(w.mode, "fanout") == 0) t = batch(fan, 0);
    if (strcmp(w.mode, "threads") == 0) t = best(pair, 2 * PAIR_RUNS);
    if (strcmp(w.mode, "loop") == 0) t = best(run, *w.store ? (double)w.steps + 1 : 1);
    require(count.tool_calls == count.runs * w.steps && count.deltas == count.runs * w.deltas, "calls or deltas were lost");
    require(!w.governed || count.events == count.runs * (w.steps + 2), "events were lost");
    printf("%f %f %ld\n", t.wall, t.cpu, peak_kb());
    praxo_session_free(session);
    praxo_agent_free(agent);
    return 0;
}
