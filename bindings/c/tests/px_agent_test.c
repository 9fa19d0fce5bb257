/* px_agent_run. */
#include "praxo_core.h"
#include "px_check.h"

#define CALL "{\"id\":\"c1\",\"name\":\"any.name\",\"arguments\":{\"n\":1}}"
#define CALLS "{\"toolCalls\":[" CALL "],\"inputTokens\":3,\"outputTokens\":4}"

typedef struct script {
    const char *responses[2]; /* the last is repeated */
    PxValue *tool_result;
    size_t turns;
    PxValue *messages; /* of the last request */
    char log[512];
} script;

static void note(const char *what, void *ctx) { strcat(strcat(((script *)ctx)->log, what), " "); }

static PxValue *generate(PxArena *a, PxValue *messages, PxValue *tools, void *ctx) {
    script *s = ctx;
    CHECK(!tools);
    s->messages = messages;
    return px_parse(a, s->responses[s->turns++ && s->responses[1]]);
}

static PxValue *invoke(PxArena *a, const char *name, PxValue *arguments, void *ctx) {
    CHECK_JSON(a, arguments, "{\"n\":1}");
    note(name, ctx);
    return ((script *)ctx)->tool_result;
}

static const char *content_of(const script *s, size_t index) {
    return px_get_str(s->messages->as.array.items[index], "content");
}

static void test_a_call_then_an_answer(PxArena *a) {
    const char *earlier = "[{\"role\":\"system\",\"content\":\"rules\",\"extra\":1},"
                          "{\"role\":\"user\",\"contentBlocks\":[{\"type\":\"image\",\"image_url\":\"u\"}]}]";
    PxValue *session = px_parse(a, earlier);
    script s = {.responses = {CALLS, "{\"content\":\"done\",\"outputTokens\":1,\"extra\":1}"}, .tool_result = px_str(a, "ok")};
    PxAgentOptions options = {generate, invoke, note, &s, 0, 0};
    PxAgentResult result;
    CHECK(!px_agent_run(a, &options, session, "go", &result));
    CHECK_TEXT(result.output, "done");
    CHECK(result.steps == 2 && result.input_tokens == 3 && result.output_tokens == 5);
    CHECK_TEXT(s.log, "run.started tool.call any.name run.completed ");
    CHECK_JSON(a, s.messages,
               "[{\"role\":\"system\",\"content\":\"rules\"},"
               "{\"role\":\"user\",\"contentBlocks\":[{\"type\":\"image\",\"image_url\":\"u\"}]},"
               "{\"role\":\"user\",\"content\":\"go\"},{\"role\":\"assistant\",\"toolCalls\":[" CALL "]},"
               "{\"role\":\"tool\",\"content\":\"\\\"ok\\\"\",\"toolId\":\"c1\"}]");
    CHECK_JSON(a, session, earlier);

    script next = {.responses = {"{}"}}; /* what a model was sent is a session again */
    CHECK(!px_agent_run(a, &(PxAgentOptions){generate, NULL, NULL, &next, 1, 0}, s.messages, NULL, &result));
    CHECK(next.messages->as.array.len == 6 && !*result.output);
    for (size_t i = 0; i < 5; i++) CHECK(px_equals(next.messages->as.array.items[i], s.messages->as.array.items[i]));
}

static void test_tool_results(PxArena *a) {
    script none = {.responses = {CALLS, "{}"}}, echo = none, large = none;
    CHECK(!px_agent_run(a, &(PxAgentOptions){generate, invoke, NULL, &none, 0, 0}, NULL, "go", NULL));
    CHECK_TEXT(content_of(&none, 2), "null");
    CHECK(!px_agent_run(a, &(PxAgentOptions){generate, NULL, NULL, &echo, 0, 0}, NULL, "go", NULL));
    CHECK_TEXT(content_of(&echo, 2), "{\"n\":1}");
    large.tool_result = px_str(a, repeated(a, 'x', 3000000));
    CHECK(!px_agent_run(a, &(PxAgentOptions){generate, invoke, NULL, &large, 0, 0}, NULL, "ann@example.com", NULL));
    CHECK_TEXT(content_of(&large, 0), "ann@example.com");
    CHECK_JSON(a, large.tool_result, content_of(&large, 2));
}

static void test_failures(PxArena *a) {
    const struct {
        const char *response, *code;
    } cases[] = {
        {NULL, "MODEL_ERROR"},
        {"\"text\"", "MODEL_ERROR"},
        {"{\"toolCalls\":[7]}", "MODEL_ERROR"},
        {"{\"toolCalls\":[{\"name\":\"t\",\"arguments\":{}}]}", "MODEL_ERROR"},
        {"{\"toolCalls\":[{\"id\":\"c\",\"arguments\":{}}]}", "MODEL_ERROR"},
        {"{\"toolCalls\":[" CALL ",{\"id\":\"c\",\"name\":\"t\"}]}", "MODEL_ERROR"},
        {"{\"inputTokens\":-1}", "AGENT_INVALID_USAGE"},
        {"{\"outputTokens\":1e30}", "AGENT_INVALID_USAGE"},
        {CALLS, "AGENT_MAX_TOKENS"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        script s = {.responses = {cases[i].response}};
        PxAgentResult result;
        CHECK_TEXT(px_agent_run(a, &(PxAgentOptions){generate, invoke, note, &s, 0, 6}, NULL, "go", &result), cases[i].code);
        CHECK_TEXT(s.log, "run.started run.failed ");
        CHECK_TEXT(result.output, "");
    }
}

static void test_step_limit(PxArena *a) {
    script one = {.responses = {CALLS}}, unset = one;
    PxAgentResult result;
    CHECK_TEXT(px_agent_run(a, &(PxAgentOptions){generate, invoke, note, &one, 1, 0}, NULL, "go", &result), "AGENT_MAX_STEPS");
    CHECK_TEXT(one.log, "run.started tool.call any.name run.failed ");
    CHECK_TEXT(px_agent_run(a, &(PxAgentOptions){generate, NULL, NULL, &unset, -1, -1}, NULL, "go", &result), "AGENT_MAX_STEPS");
    CHECK(unset.turns == 8 && result.steps == 8 && result.input_tokens == 24 && unset.messages->as.array.len == 15);
}

static void test_invalid_options(PxArena *a) {
    script s = {.responses = {"{}"}};
    PxAgentOptions options = {generate, invoke, note, &s, 0, 0};
    PxAgentResult result;
    CHECK_TEXT(px_agent_run(a, NULL, NULL, "go", &result), "AGENT_INVALID_OPTIONS");
    CHECK_TEXT(px_agent_run(a, &(PxAgentOptions){NULL, invoke, note, &s, 0, 0}, NULL, "go", &result), "AGENT_INVALID_OPTIONS");
    CHECK_TEXT(px_agent_run(NULL, &options, NULL, "go", &result), "AGENT_INVALID_OPTIONS");
    CHECK_TEXT(px_agent_run(a, &options, px_obj(a), "go", &result), "AGENT_INVALID_OPTIONS");
    CHECK_TEXT(px_agent_run(a, &options, px_parse(a, "[{}]"), "go", &result), "AGENT_INVALID_OPTIONS");
    CHECK_TEXT(s.log, "");
}

/* Answers with the help of `ctx` further runs, one inside the other. */
static PxValue *delegate(PxArena *a, PxValue *messages, PxValue *tools, void *ctx) {
    PxAgentResult inner = {"innermost", 0, 0, 0};
    PxAgentOptions options = {delegate, NULL, NULL, (void *)((uintptr_t)ctx - 1), 0, 0};
    CHECK(!tools && (!ctx || !px_agent_run(a, &options, messages, "deeper", &inner)));
    PxValue *response = px_obj(a);
    px_obj_set(a, response, "content", px_str(a, inner.output));
    return response;
}

int main(void) {
    PxArena arena = {NULL};
    PxAgentResult result;
    test_a_call_then_an_answer(&arena);
    test_tool_results(&arena);
    test_failures(&arena);
    test_step_limit(&arena);
    test_invalid_options(&arena);
    CHECK(!px_agent_run(&arena, &(PxAgentOptions){delegate, NULL, NULL, (void *)5, 0, 0}, NULL, "go", &result));
    CHECK_TEXT(result.output, "innermost");
    CHECK(praxo_handle_count() == 0);
    px_arena_free(&arena);
    return 0;
}
