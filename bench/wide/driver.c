/* The operations through praxo.h. */
#define _POSIX_C_SOURCE 200809L
#include <praxo.h>

#include "driver.h"

static praxo_error *error;
static praxo_text *output;
static praxo_result *result;

static void must(praxo_status status) {
    if (status) fail(praxo_error_message(error));
}

/* again(), which frees the last round's outputs or, after the last round, prints them. */
static int next_round(void) {
    if (again()) {
        praxo_text_free(output);
        praxo_result_free(result);
        return 1;
    }
    praxo_session *session;
    if (result) must(praxo_result_session(result, &session, &error));
    if (result || output) puts(result ? praxo_session_json(session, NULL) : praxo_text_data(output, NULL));
    return 0;
}

static void redact(void) {
    const char *text = input("text");
    praxo_redactor *redactor;
    must(praxo_redactor_new(1, input("patterns"), &redactor, &error));
    while (next_round()) must(praxo_redact_text(redactor, text, strlen(text), &output, &error));
}

static void calls(void) {
    const char *text = input("text"), *tools = input("tools");
    while (next_round()) must(praxo_toolcall_extract(text, strlen(text), tools, &output, &error));
}

static void structured(void) {
    const char *text = input("text");
    praxo_schema *schema;
    must(praxo_schema_new(input("schema"), "contract", NULL, &schema, &error));
    while (next_round()) must(praxo_structured_apply(schema, text, strlen(text), 0, NULL, NULL, &output, &error));
}

static void validate(void) {
    const char *source = input("schema"), *data = input("data");
    while (next_round()) {
        praxo_schema *schema;
        must(praxo_schema_new(source, NULL, NULL, &schema, &error));
        must(praxo_schema_validate(schema, data, strlen(data), &output, &error));
        praxo_schema_free(schema);
    }
}

static void compact(void) {
    const char *messages = input("messages");
    while (next_round()) must(praxo_context_compact(messages, CONTEXT_TOKENS, 0, &output, &error));
}

static void put_record(void *memory, const char *record) {
    must(praxo_memory_put(memory, NULL, "wide", record, NULL, &error));
}

static void use_memory(int time_puts) {
    char *records = input("records"), *query = input("query");
    praxo_memory *memory;
    must(praxo_memory_new(0, &memory, &error));
    if (!time_puts) each_line(records, put_record, memory);
    while (next_round()) {
        if (time_puts) each_line(records, put_record, memory);
        must(praxo_memory_search(memory, NULL, "wide", query, strlen(query), 0, &output, &error));
    }
}

static void put(void) { use_memory(1); }
static void search(void) { use_memory(0); }

static praxo_status echo(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    (void)user;
    return praxo_reply_json(reply, call->arguments);
}

static void add_echo(void *agent, const char *spec) { must(praxo_agent_add_tool(agent, spec, echo, NULL, NULL, &error)); }

static praxo_status pass(void *user, const praxo_hook_call *hook, praxo_reply *reply) {
    (void)user;
    if (hook->point == PRAXO_ON_SYSTEM) return praxo_reply_text(reply, SYSTEM_PROMPT);
    return hook->point == PRAXO_ON_RESULT ? praxo_reply_text(reply, "hooked") : praxo_reply_allow(reply);
}

static praxo_status give_key(void *user, const praxo_key_request *request, praxo_reply *reply) {
    (void)user, (void)request;
    return praxo_reply_text(reply, next_key());
}

static praxo_status dictate(void *answer, const praxo_request *request, praxo_reply *reply) {
    (void)request;
    for (char *at = answer, *end = at + strlen(at); at < end; at += DELTA_BYTES)
        must(praxo_reply_delta(reply, PRAXO_DELTA_TEXT, at, end - at < DELTA_BYTES ? (size_t)(end - at) : DELTA_BYTES));
    return PRAXO_OK;
}

static praxo_agent *new_agent(void) {
    praxo_agent *agent;
    must(praxo_agent_new(input("config"), &agent, &error));
    each_line(input("tools"), add_echo, agent);
    for (int point = PRAXO_ON_PROMPT; point <= PRAXO_ON_OUTPUT && wants("hooks"); point++)
        must(praxo_agent_add_hook(agent, (praxo_point)point, pass, NULL, NULL, &error));
    if (wants("system")) must(praxo_agent_add_hook(agent, PRAXO_ON_SYSTEM, pass, NULL, NULL, &error));
    if (wants("key")) must(praxo_agent_set_key_source(agent, give_key, NULL, NULL, &error));
    if (wants("model")) must(praxo_agent_set_model(agent, dictate, input("answer"), NULL, &error));
    return agent;
}

static void run_in(praxo_agent *agent, const char *session_json) {
    praxo_session *session;
    must(praxo_session_new(session_json, &session, &error));
    must(praxo_agent_run(agent, session, PROMPT, NULL, &result, &error));
    praxo_session_free(session);
}

static void start(void) {
    while (next_round()) run_in(new_agent(), input("session"));
}

static void run(void) {
    praxo_agent *agent = new_agent();
    const char *session = input("session");
    while (next_round()) run_in(agent, session);
    praxo_agent_free(agent);
}

static void resume(void) {
    praxo_agent *agent = new_agent();
    while (next_round()) must(praxo_agent_resume(agent, "wide", NULL, NULL, &result, &error));
    praxo_agent_free(agent);
}

static void repeat(void) {
    praxo_agent *agent = new_agent();
    long count = atol(input("count"));
    while (next_round())
        for (long i = 0; i < count; i++) {
            if (i) praxo_result_free(result);
            run_in(agent, NULL);
        }
}

static void attach(void) {
    praxo_agent *agent = new_agent();
    const char *content = input("file.pdf");
    while (next_round()) {
        praxo_file *file;
        char options[64];
        must(praxo_file_new(content, strlen(content), "file.pdf", NULL, &file, &error));
        snprintf(options, sizeof options, "{\"files\": [\"%s\"]}", praxo_file_id(file));
        must(praxo_agent_run(agent, NULL, PROMPT, options, &result, &error));
        praxo_file_free(file);
    }
}

static void send_messages(void) {
    praxo_agent *agent = new_agent();
    const char *text = input("text");
    long count = atol(input("count"));
    while (next_round()) {
        praxo_run *live;
        must(praxo_run_start(agent, NULL, PROMPT, NULL, &live, NULL, &error));
        for (long i = 0; i < count; i++) must(praxo_run_send(live, text, strlen(text), &error));
        must(praxo_run_wait(live, NULL, NULL, &result, &error));
        praxo_run_free(live);
    }
}

static praxo_status read_growth(void *user, const praxo_part *part) {
    int levels;
    praxo_text *growth;
    (void)user;
    must(praxo_run_growth(part->run, &levels, &growth, &error));
    praxo_text_free(growth);
    return PRAXO_OK;
}

static void partial(void) {
    praxo_agent *agent = new_agent();
    while (next_round()) {
        praxo_run *live;
        must(praxo_run_start(agent, NULL, PROMPT, "{\"stream\": [\"messages\"]}", &live, NULL, &error));
        must(praxo_run_wait(live, read_growth, NULL, NULL, &error));
        must(praxo_run_partial(live, &output, &error));
        praxo_run_free(live);
    }
}

static praxo_status read_part(void *user, const praxo_part *part) {
    (void)user, (void)part;
    return PRAXO_OK;
}

static void stream_resume(void) {
    praxo_agent *agent = new_agent();
    while (next_round()) must(praxo_agent_stream_resume(agent, "wide", NULL, NULL, read_part, NULL, &result, &error));
}

static void retry(void) {
    praxo_agent *agent = new_agent();
    while (next_round()) must(praxo_agent_retry(agent, "wide", NULL, &result, &error));
}

static void submit(void) {
    praxo_agent *agent = new_agent();
    long count = atol(input("count"));
    while (again())
        for (long i = 0; i < count; i++) must(praxo_agent_submit(agent, NULL, PROMPT, NULL, NULL, &error));
    must(praxo_agent_recoverable(agent, &output, &error));
    puts(praxo_text_data(output, NULL));
}

static void count_completed(void *count, const char *run_json, const praxo_result *outcome, const praxo_error *failure) {
    (void)run_json, (void)outcome;
    *(long *)count += !failure;
}

static void recover(void) {
    praxo_agent *agent = new_agent();
    long count = 0;
    while (again()) must(praxo_agent_recover(agent, count_completed, &count, &error));
    while (count--) puts("completed");
}

/* Defines an operation that times one call on the job's store. */
#define ON_STORE(name, call)                                                              \
    static void name(void) {                                                              \
        praxo_store *store;                                                               \
        must(praxo_store_open("sqlite:runs.db", PRAXO_OPEN_EXISTING, &store, &error));    \
        while (next_round()) must(call);                                                  \
        praxo_store_free(store);                                                          \
    }

ON_STORE(verify, praxo_store_verify(store, NULL, "wide", NULL, &output, &error))
ON_STORE(messages, praxo_store_messages(store, NULL, "wide", &output, &error))
ON_STORE(tenants, praxo_store_tenants(store, &output, &error))
ON_STORE(usage, praxo_store_usage(store, NULL, "session", NULL, &output, &error))
ON_STORE(prune, praxo_store_prune(store, NULL, PRUNE_BEFORE, &output, &error))
ON_STORE(backup, praxo_store_backup(store, "copy.db", &error))

/* Holds many runs, each waiting for its tool, and then lets them all finish. */
static void hold(void) {
    size_t count = (size_t)atol(input("count"));
    const praxo_task **tasks = calloc(count, sizeof *tasks);
    praxo_agent *agent = new_agent();
    while (again())
        for (size_t i = 0; i < count; i++) {
            praxo_run *waiting;
            must(praxo_run_start(agent, NULL, PROMPT, NULL, &waiting, &tasks[i], &error));
            if (!tasks[i]) must(praxo_run_next(waiting, -1, &tasks[i], &error));
        }
    for (size_t i = 0; i < count; i++) {
        praxo_run *waiting = tasks[i]->run;
        must(praxo_run_perform(waiting, tasks[i]->id, NULL, &error));
        must(praxo_run_wait(waiting, NULL, NULL, &result, &error));
        puts(praxo_result_output(result, NULL));
        praxo_result_free(result);
        praxo_run_free(waiting);
    }
}

int main(int argc, char **argv) {
    static const operation operations[] = {
        {"idle", idle},         {"redact", redact},   {"calls", calls},   {"structured", structured},
        {"validate", validate}, {"compact", compact}, {"put", put},       {"search", search},
        {"start", start},       {"run", run},         {"resume", resume}, {"verify", verify},
        {"repeat", repeat},     {"attach", attach},   {"partial", partial}, {"send", send_messages},
        {"retry", retry},       {"submit", submit},   {"recover", recover}, {"stream_resume", stream_resume},
        {"tenants", tenants},   {"usage", usage},     {"prune", prune},     {"messages", messages},
        {"backup", backup},     {"hold", hold},       {NULL, NULL},
    };
    return drive(argc, argv, operations);
}
