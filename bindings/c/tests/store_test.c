/* praxo_store.h, on a SQLite file in the working directory. */
#include "check.h"

#define DATABASE "store_test.db"
#define ADDER_IN_STORE "{" ADDER ", \"memory\": true, \"store\": \"sqlite:" DATABASE "\"}"
#define ASKING_TOOL JSON({"name": "add", "requiresApproval": true})
#define TENANT "acme"

static praxo_text *out;

/* Frees the output of the last call, and gives a copy that lasts until the next. */
static const char *taken(void) {
    static char copy[8192];
    snprintf(copy, sizeof copy, "%s", praxo_text_data(out, NULL));
    praxo_text_free(out);
    out = NULL;
    return copy;
}

static void count_free(void *count) { bump(count); }

/* A new store with the run "r" of the session "s", paused. `counter` counts the tool's calls and its destructor. */
static praxo_agent *agent_with_paused_run(int *counter) {
    praxo_session *session = NULL;
    remove_database(DATABASE);
    praxo_agent *agent = agent_of(ADDER_IN_STORE);
    OK(praxo_agent_add_tool(agent, ASKING_TOOL, add, counter, count_free, &error));
    OK(praxo_session_new("{\"id\": \"s\", \"tenantId\": \"" TENANT "\"}", &session, &error));
    FAILS(praxo_agent_run(agent, session, "go", JSON({"runId": "r"}), NULL, &error), PRAXO_PAUSED, "AGENT_PAUSED", "");
    praxo_session_free(session);
    return agent;
}

static praxo_store *opened(void) {
    praxo_store *store = NULL;
    OK(praxo_store_open("sqlite:" DATABASE, PRAXO_OPEN_EXISTING, &store, &error));
    return store;
}

static void opening(void) {
    praxo_store *store = NULL;
    remove_database(DATABASE);
    FAILS(praxo_store_open("sqlite:" DATABASE, PRAXO_OPEN_EXISTING, &store, &error), PRAXO_FAILED, "STORE_ERROR", "");
    FAILS(praxo_store_open(DATABASE, PRAXO_OPEN_OR_CREATE, &store, &error), PRAXO_INVALID_ARGUMENT,
          "AGENT_INVALID_OPTIONS", "sqlite:");
    FAILS(praxo_store_open(NULL, PRAXO_OPEN_OR_CREATE, &store, &error), PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT",
          "NULL");
    CHECK(!store);
    OK(praxo_store_open(" {\"url\": \"sqlite:" DATABASE "\", \"key\": \"k\"}", PRAXO_OPEN_OR_CREATE, &store, &error));
    OK(praxo_store_runs(store, NULL, NULL, &out, &error));
    CHECK_TEXT(taken(), "[]");
    praxo_store_free(store);
    praxo_store_free(store);
    FAILS(praxo_store_runs(store, NULL, NULL, &out, &error), PRAXO_INVALID_HANDLE, "INVALID_HANDLE", "freed");

    praxo_agent *agent = agent_of(NULL);
    FAILS(praxo_agent_store(agent, &store, &error), PRAXO_INVALID_ARGUMENT, "AGENT_INVALID_OPTIONS", "store");
    praxo_agent_free(agent);
}

static void decide_resume_and_verify(void) {
    int calls = 0;
    char decisions[128];
    praxo_result *result = NULL;
    praxo_agent *agent = agent_with_paused_run(&calls);
    praxo_store *store = opened();
    OK(praxo_store_pending(store, NULL, &out, &error));
    CHECK_TEXT(taken(), "[]");
    OK(praxo_store_pending(store, TENANT, &out, &error));
    const char *pending = taken();
    CHECK_TEXT(at(pending, "/0/runId"), "r");
    CHECK_TEXT(at(pending, "/0/arguments/b"), "3");
    snprintf(decisions, sizeof decisions, "{\"%.64s\": {\"decision\": \"approve\", \"by\": \"jo\"}}", at(pending,
             "/0/id"));
    FAILS(praxo_store_decide(store, NULL, "r", decisions, &out, &error), PRAXO_FAILED, "RUN_NOT_FOUND", "");
    OK(praxo_store_decide(store, TENANT, "r", decisions, &out, &error));
    CHECK_TEXT(taken(), "[]");
    CHECK_INT(calls, 0);

    OK(praxo_agent_resume(agent, "r", NULL, "{\"tenantId\": \"" TENANT "\"}", &result, &error));
    CHECK_INT(calls, 1);
    OK(praxo_store_verify(store, TENANT, "r", at(praxo_result_json(result, NULL), "/head"), &out, &error));
    CHECK_TEXT(at(taken(), "/head"), at(praxo_result_json(result, NULL), "/head"));
    OK(praxo_store_verify(store, TENANT, "r", NULL, NULL, &error));
    const char *other = "0000000000000000000000000000000000000000000000000000000000000000";
    FAILS(praxo_store_verify(store, TENANT, "r", other, NULL, &error), PRAXO_FAILED, "JOURNAL_CORRUPT", "head");
    FAILS(praxo_store_verify(store, TENANT, "r", "00", NULL, &error), PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT", "64 hex");
    OK(praxo_store_messages(store, TENANT, "r", &out, &error));
    CHECK_TEXT(at(taken(), "/2/role"), "tool");
    OK(praxo_store_journal(store, TENANT, "r", &out, &error));
    CHECK_HAS(taken(), "\"by\":\"jo\"");
    praxo_result_free(result);
    praxo_store_free(store);
    praxo_agent_free(agent);
}

static void abandon_fork_and_delete(void) {
    int calls = 0;
    praxo_session *session = NULL, *forked = NULL;
    praxo_agent_free(agent_with_paused_run(&calls));
    praxo_store *store = opened();
    OK(praxo_store_abandon(store, TENANT, "r", NULL, &error));
    FAILS(praxo_store_abandon(store, TENANT, "r", "again", &error), PRAXO_FAILED, "RUN_FINISHED", "");
    OK(praxo_store_run(store, TENANT, "r", &out, &error));
    CHECK_TEXT(at(taken(), "/status"), "failed");
    OK(praxo_store_runs(store, TENANT, JSON({"status": "paused"}), &out, &error));
    CHECK_TEXT(taken(), "[]");
    FAILS(praxo_store_runs(store, TENANT, JSON({"Status": "paused"}), &out, &error), PRAXO_INVALID_ARGUMENT,
          "INVALID_ARGUMENT", "Status");
    OK(praxo_store_delete_run(store, TENANT, "r", &error));
    FAILS(praxo_store_run(store, TENANT, "r", &out, &error), PRAXO_FAILED, "RUN_NOT_FOUND", "");

    OK(praxo_store_session(store, TENANT, "s", &session, &error));
    OK(praxo_store_fork_session(store, TENANT, "s", 0, "f", &forked, &error));
    CHECK_TEXT(praxo_session_id(forked), "f");
    FAILS(praxo_store_import_session(store, session, &error), PRAXO_FAILED, "SESSION_CONFLICT", "");
    OK(praxo_store_delete_session(store, TENANT, "s", &error));
    OK(praxo_store_import_session(store, session, &error));
    OK(praxo_store_sessions(store, TENANT, JSON({"limit": 5}), &out, &error));
    CHECK_INT(length_at(taken(), ""), 2);
    praxo_session_free(forked);
    praxo_session_free(session);
    praxo_store_free(store);
}

static void handles_keep_the_agent(void) {
    int freed = 0;
    praxo_store *store = NULL;
    praxo_memory *of_store = NULL, *of_agent = NULL;
    praxo_agent *agent = agent_with_paused_run(&freed);
    OK(praxo_agent_store(agent, &store, &error));
    OK(praxo_agent_memory(agent, &of_agent, &error));
    praxo_agent_free(agent);
    OK(praxo_store_memory(store, &of_store, &error));
    praxo_store_free(store);
    OK(praxo_memory_put(of_agent, TENANT, "s", JSON({"content": "likes tea"}), NULL, &error));
    praxo_memory_free(of_agent);
    OK(praxo_memory_search(of_store, TENANT, "s", "TEA", 3, 0, &out, &error));
    CHECK_TEXT(at(taken(), "/0/content"), "likes tea");
    CHECK_INT(freed, 0);
    praxo_memory_free(of_store);
    CHECK_INT(freed, 1);
}

static int listings;

static void list_until_freed(void *store) {
    praxo_text *runs = NULL;
    praxo_status status;
    while ((status = praxo_store_runs(store, TENANT, NULL, &runs, NULL)) == PRAXO_OK) {
        CHECK_TEXT(at(praxo_text_data(runs, NULL), "/0/runId"), "r");
        praxo_text_free(runs);
        bump(&listings);
    }
    CHECK_INT(status, PRAXO_INVALID_HANDLE);
}

static void freeing_lets_calls_in_flight_finish(void) {
    int calls = 0;
    thread threads[4];
    praxo_agent_free(agent_with_paused_run(&calls));
    praxo_store *store = opened();
    for (size_t i = 0; i < COUNT(threads); i++) thread_start(&threads[i], list_until_freed, store);
    AWAIT(peek(&listings) >= 20);
    praxo_store_free(store);
    for (size_t i = 0; i < COUNT(threads); i++) thread_join(&threads[i]);
}

int main(int argc, char **argv) {
    CASE(opening);
    CASE(decide_resume_and_verify);
    CASE(abandon_fork_and_delete);
    CASE(handles_keep_the_agent);
    CASE(freeing_lets_calls_in_flight_finish);
    remove_database(DATABASE);
    return 0;
}
