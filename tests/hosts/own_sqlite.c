/* A host with a SQLite of its own, which it uses while the library uses another. */
#include "check.h"

#include <sqlite3.h>

static int read_count(void *count, int columns, char **values, char **names) {
    (void)columns, (void)names;
    *(int *)count = atoi(values[0]);
    return 0;
}

static praxo_status insert(void *database, const praxo_tool_call *call, praxo_reply *reply) {
    int count = 0;
    (void)call;
    CHECK_INT(
        sqlite3_exec(database, "insert into notes values (1); select count(*) from notes", read_count, &count, NULL),
        0);
    return praxo_reply_format(reply, "%d", count);
}

int main(void) {
    sqlite3 *database = NULL;
    praxo_agent *agent = agent_of(JSON({"store": "sqlite:library.db"}));
    /* Neither would hold if the two shared their code or their state. */
    CHECK_TEXT(sqlite3_sourceid(), SQLITE_SOURCE_ID);
    CHECK_INT(sqlite3_config(SQLITE_CONFIG_SINGLETHREAD), SQLITE_OK);

    CHECK(!sqlite3_open("host.db", &database) && !sqlite3_exec(database, "create table notes (n)", NULL, NULL, NULL));
    OK(praxo_agent_set_model(agent, call_then_echo, CALL_ADD, NULL, &error));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, insert, database, NULL, &error));
    CHECK_RUN(agent, NULL, "1");
    CHECK_RUN(agent, JSON({"runId": "r"}), "2");
    CHECK(!sqlite3_close(database) && !sqlite3_shutdown());
    OK(praxo_agent_replay(agent, "r", NULL, NULL, &error));
    praxo_agent_free(agent);
    return 0;
}
