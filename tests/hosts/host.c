/* Hosts with habits of their own. test_hosts.py names the case, and gives it a configuration in $CONFIG. */
#include "check.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* A run that uses the rules, the redactor, a schema, a store and the library's threads. */
static void busy_run(void *count) {
    praxo_agent *agent = agent_of(JSON({"store": "sqlite:host.db", "pii": true, "policy": {"rules": [
        {"effect": "allow", "when": "args.a * 1.5 == 3"}]}}));
    OK(praxo_agent_set_model(agent, call_then_echo, CALL_ADD, NULL, &error));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, add, NULL, NULL, &error));
    for (intptr_t i = 0; i < (intptr_t)count; i++) CHECK_RUN(agent, NULL, "5");
    praxo_agent_free(agent);
}

static int status_of(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) != child) CHECK_INT(errno, EINTR);
    return status;
}

/* ---- fork ---- */

static praxo_status fork_here(void *child, const praxo_tool_call *call, praxo_reply *reply) {
    praxo_status status = add(NULL, call, reply);
    *(pid_t *)child = fork();
    return status;
}

static void forks_in_a_callback(void) {
    pid_t child = -1;
    praxo_agent *agent = agent_of("{" ADDER "}");
    OK(praxo_agent_add_tool(agent, ADD_TOOL, fork_here, &child, NULL, &error));
    praxo_status status = praxo_agent_run(agent, NULL, "go", NULL, NULL, &error);
    praxo_agent_free(agent);
    if (child == 0) {
        FAILS(status, PRAXO_FORKED, "FORKED", "spawn");
        exit(0);
    }
    OK(status);
    CHECK_INT(status_of(child), 0);
    CHECK_INT(system("exit 0"), 0);
    busy_run((void *)1);
}

/* ---- The environment ---- */

static void sets_a_key_after_loading(void) {
    setenv("LATE_KEY", "set-after-loading", 1);
    praxo_agent *agent = agent_of(getenv("CONFIG"));
    setenv("LATE_KEY", "set-too-late", 1);
    CHECK_RUN(agent, NULL, "Bearer set-after-loading");
    for (int i = 0; i < 100; i++) nap(); /* for the bytes that the server sends unasked */
    praxo_agent_free(agent);
}

static praxo_status read_numbers(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    double number = 0;
    OK(praxo_json_double(call->arguments, "/x", &number));
    CHECK(number == 1.5);
    return (void)user, praxo_reply_format(reply, "[%.1f]", number);
}

static void writes_decimal_commas(void) {
    CHECK(setlocale(LC_ALL, ""));
    busy_run((void *)1);
    praxo_agent *agent = agent_of(NULL);
    char *turn = JSON({"toolCalls": [{"name": "f", "arguments": {"x": 1.5}}]});
    OK(praxo_agent_set_model(agent, call_then_echo, turn, NULL, &error));
    OK(praxo_agent_add_tool(agent, JSON({"name": "f"}), read_numbers, NULL, NULL, &error));
    CHECK_RUN(agent, NULL, "[1.5]");
    praxo_agent_free(agent);
    CHECK_TEXT(localeconv()->decimal_point, ",");
}

/* ---- Threads and signals ---- */

static void has_small_stacks(void) {
    thread small = {busy_run, (void *)3, 0};
    pthread_attr_t attributes;
    long least = sysconf(_SC_THREAD_STACK_MIN);
    CHECK(!pthread_attr_init(&attributes) &&
          !pthread_attr_setstacksize(&attributes, least > 32768 ? (size_t)least : 32768));
    CHECK(!pthread_create(&small.id, &attributes, thread_main, &small));
    thread_join(&small);
}

static int signals;

static void count_signal(int number) { (void)number, bump(&signals); }

static void has_a_timer_signal(void) {
    struct sigaction action = {.sa_handler = count_signal, .sa_flags = SA_ONSTACK}; /* no SA_RESTART */
    struct itimerval often = {{0, 500}, {0, 500}}, never = {{0, 0}, {0, 0}};
    CHECK(!sigaction(SIGALRM, &action, NULL) && !setitimer(ITIMER_REAL, &often, NULL));
    while (peek(&signals) < 200) busy_run((void *)5);
    CHECK(!setitimer(ITIMER_REAL, &never, NULL));
}

static sigset_t mask_at_startup;

__attribute__((constructor)) static void note_mask(void) { pthread_sigmask(SIG_BLOCK, NULL, &mask_at_startup); }

/* As a host does that reads its signals from a signalfd. */
static void blocks_its_signals(void) {
    sigset_t wanted, before;
    int taken = 0;
    CHECK(!sigemptyset(&wanted) && !sigaddset(&wanted, SIGTERM) && !pthread_sigmask(SIG_BLOCK, &wanted, &before));
    CHECK(!sigismember(&before, SIGTERM) && !sigismember(&mask_at_startup, SIGTERM));
    praxo_agent *agent = agent_of(getenv("CONFIG"));
    FAILS(praxo_agent_run(agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, "MCP_ERROR", "blocked: set()");
    praxo_agent_free(agent);
    CHECK(!kill(getpid(), SIGTERM));
    busy_run((void *)1);
    CHECK(!sigwait(&wanted, &taken) && taken == SIGTERM);
}

/* The library's write to a closed pipe is an error. The host's own still kills it. */
static void leaves_sigpipe_alone(void) {
    int ends[2];
    praxo_agent *agent = agent_of(getenv("CONFIG"));
    FAILS(praxo_agent_run(agent, NULL, "go", NULL, NULL, &error), PRAXO_FAILED, "MCP_ERROR", "");
    praxo_agent_free(agent);
    CHECK(puts("survived") >= 0 && !fflush(stdout) && !pipe(ends) && !close(ends[0]));
    CHECK(write(ends[1], "x", 1) > 0);
}

int main(int argc, char **argv) {
    CASE(forks_in_a_callback);
    CASE(sets_a_key_after_loading);
    CASE(writes_decimal_commas);
    CASE(has_small_stacks);
    CASE(has_a_timer_signal);
    CASE(blocks_its_signals);
    CASE(leaves_sigpipe_alone);
    return !*current_case;
}
