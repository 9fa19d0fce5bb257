/* The operations through the C Core's px_* functions. */
#include <praxo_core.h>

#include "driver.h"

static PxArena inputs, scratch;

/* again(), which empties the last round's arena. */
static int next_round(void) {
    if (!again()) return 0;
    px_arena_free(&scratch);
    return 1;
}

static void print(const char *text) { puts(text ? text : "NULL"); }

static void redact(void) {
    const char *text = input("text"), *redacted = NULL;
    while (next_round()) redacted = px_pii_redact(&scratch, text);
    print(redacted);
}

static void structured(void) {
    const char *text = input("text"), *valid = NULL;
    PxStructuredOutput config = {.schema = px_parse(&inputs, input("schema"))};
    while (next_round()) valid = px_apply_structured(&scratch, &config, text);
    print(valid);
}

static void compact(void) {
    PxValue *given = px_parse(&inputs, input("messages"));
    size_t count = given->as.array.len, kept_count = 0;
    PxContextMessage *messages = px_arena_alloc(&inputs, count * sizeof *messages), *kept = NULL;
    for (size_t i = 0; i < count; i++) {
        PxValue *message = given->as.array.items[i];
        messages[i] = (PxContextMessage){px_get_str(message, "role"), px_get_str(message, "content")};
    }
    PxContextBudget budget = {.max_tokens = CONTEXT_TOKENS};
    while (next_round()) px_compact_context(&scratch, &budget, messages, count, &kept, &kept_count);
    for (size_t i = 0; i < kept_count; i++) print(kept[i].content);
}

static void add_record(void *records, const char *line) { px_arr_push(&inputs, records, px_parse(&inputs, line)); }

static void put_all(PxMemoryStore *store, const PxValue *records) {
    for (size_t i = 0; i < records->as.array.len; i++)
        px_memory_put(&inputs, store, "wide", NULL, "event", px_get_str(records->as.array.items[i], "content"), NULL, NULL);
}

static void use_memory(int time_puts) {
    const char *query = input("query");
    PxValue *records = px_arr(&inputs);
    each_line(input("records"), add_record, records);
    PxMemoryStore store;
    PxMemoryRecord *found = NULL;
    size_t count = 0;
    px_memory_init(&store);
    if (!time_puts) put_all(&store, records);
    while (next_round()) {
        if (time_puts) put_all(&store, records);
        count = px_memory_search(&scratch, &store, "wide", query, 0, &found);
    }
    for (size_t i = 0; i < count; i++) print(found[i].content);
}

static void put(void) { use_memory(1); }
static void search(void) { use_memory(0); }

static PxValue *last_request;

/* Plays a script of one turn of calls and an answer. */
static PxValue *generate(PxArena *arena, PxValue *messages, PxValue *tools, void *responses) {
    (void)arena, (void)tools;
    last_request = messages;
    return ((PxValue *)responses)->as.array.items[messages->as.array.len > 1];
}

static void run(void) {
    PxValue *model = px_obj_get(px_parse(&inputs, input("config")), "model");
    PxAgentOptions options = {.generate = generate, .ctx = px_obj_get(model, "responses")};
    while (next_round()) {
        const char *code = px_agent_run(&scratch, &options, NULL, PROMPT, NULL);
        if (code) fail(code);
    }
    print(px_stringify(&scratch, last_request));
}

int main(int argc, char **argv) {
    static const operation operations[] = {
        {"idle", idle}, {"redact", redact}, {"structured", structured}, {"compact", compact},
        {"put", put},   {"search", search}, {"run", run},               {NULL, NULL},
    };
    return drive(argc, argv, operations);
}
