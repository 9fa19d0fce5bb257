/* What the C and C++ tests share: checks, threads, and a few parts for agents. Include it first.
 * A failed check ends the program. A program's arguments, if any, name the cases to run. */
#ifndef PRAXO_TEST_CHECK_H
#define PRAXO_TEST_CHECK_H

#ifdef _WIN32
#include <windows.h>
#else
#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#endif
#include <fcntl.h>
#include <pthread.h>
#include <time.h>
#endif

#include <praxo.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* JSON without the backslashes. */
#define JSON(...) #__VA_ARGS__
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* ---- Checks ---- */

static char current_case[256];

/* Where a test receives errors, for OK and FAILS to read. Only the main thread may expect one. Nothing here is
 * thread-local, for which MinGW would need another DLL. */
static praxo_error *error;

static inline void require(int holds, const char *file, int line, const char *format, ...) {
    if (holds) return;
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s:%d: %s: ", file, line, current_case);
    vfprintf(stderr, format, values);
    va_end(values);
    if (error) fprintf(stderr, " (%s: %s)", praxo_error_code(error), praxo_error_message(error));
    fputc('\n', stderr);
    fflush(stderr);
    _Exit(1);
}

static inline void require_int(int64_t got, int64_t wanted, const char *file, int line, const char *what) {
    require(got == wanted, file, line, "%s is %" PRId64 ", not %" PRId64, what, got, wanted);
}

static inline void require_text(const char *got, const char *wanted, int whole, const char *file, int line) {
    require(got && (whole ? strcmp(got, wanted) == 0 : strstr(got, wanted) != NULL), file, line, "<%s> %s <%s>",
            got ? got : "NULL", whole ? "is not" : "lacks", wanted);
}

static inline void require_failure(praxo_status got, praxo_status wanted, const char *code, const char *cause,
                                   const char *file, int line) {
    require_int(got, wanted, file, line, "the status");
    require_text(praxo_error_code(error), code, 1, file, line);
    require_text(praxo_error_message(error), cause, 0, file, line);
    praxo_error_free(error);
    error = NULL;
}

#define CHECK(condition) require(!!(condition), __FILE__, __LINE__, "%s", #condition)
#define CHECK_INT(got, wanted) require_int((int64_t)(got), (int64_t)(wanted), __FILE__, __LINE__, #got)
#define CHECK_TEXT(got, wanted) require_text(got, wanted, 1, __FILE__, __LINE__)
#define CHECK_HAS(got, part) require_text(got, part, 0, __FILE__, __LINE__)
#define OK(call) require_int(call, PRAXO_OK, __FILE__, __LINE__, #call)
/* The call gives this status, and an `error` with this code and with `cause` in its message. */
#define FAILS(call, status, code, cause) require_failure(call, status, code, cause, __FILE__, __LINE__)

static inline int same(const char *a, const char *b) { return strcmp(a, b) == 0; }

/* The value at a JSON Pointer, a string decoded, or "" if there is none. It lasts for 63 more calls. */
static inline const char *at(const char *json, const char *pointer) {
    static char kept[64][1024];
    static unsigned turn;
    char *copy = kept[__atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED) % COUNT(kept)];
    praxo_text *text = NULL;
    if (praxo_json_string(json, pointer, &text) && praxo_json_raw(json, pointer, &text)) return "";
    snprintf(copy, sizeof *kept, "%s", praxo_text_data(text, NULL));
    praxo_text_free(text);
    return copy;
}

static inline size_t length_at(const char *json, const char *pointer) {
    size_t length = 0;
    OK(praxo_json_length(json, pointer, &length));
    return length;
}

/* ---- Threads ---- */

typedef struct thread {
    void (*body)(void *);
    void *argument;
#ifdef _WIN32
    HANDLE id;
#else
    pthread_t id;
#endif
} thread;

#ifdef _WIN32
static inline DWORD WINAPI thread_main(void *t) {
    ((thread *)t)->body(((thread *)t)->argument);
    return 0;
}
static inline int thread_launch(thread *t) { return (t->id = CreateThread(NULL, 0, thread_main, t, 0, NULL)) != NULL; }
static inline void thread_join(thread *t) { CHECK(WaitForSingleObject(t->id, INFINITE) == 0 && CloseHandle(t->id)); }
static inline uintptr_t this_thread(void) { return GetCurrentThreadId(); }
static inline void nap(void) { Sleep(1); }
static inline int open_descriptors(void) { return 0; }
#else
static inline void *thread_main(void *t) {
    ((thread *)t)->body(((thread *)t)->argument);
    return NULL;
}
static inline int thread_launch(thread *t) { return pthread_create(&t->id, NULL, thread_main, t) == 0; }
static inline void thread_join(thread *t) { CHECK(pthread_join(t->id, NULL) == 0); }
static inline uintptr_t this_thread(void) { return (uintptr_t)pthread_self(); }
static inline void nap(void) {
    struct timespec millisecond = {0, 1000000};
    nanosleep(&millisecond, NULL);
}
static inline int open_descriptors(void) {
    int open = 0;
    for (int descriptor = 0; descriptor < 128; descriptor++) open += fcntl(descriptor, F_GETFD) != -1;
    return open;
}
#endif

static inline void thread_start(thread *t, void (*body)(void *), void *argument) {
    t->body = body;
    t->argument = argument;
    CHECK(thread_launch(t));
}

/* Counters that threads share. */
static inline int bump(int *counter) { return __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST); }
static inline int peek(const int *counter) { return __atomic_load_n(counter, __ATOMIC_SEQ_CST); }

/* Waits for a condition, and fails after a minute. */
#define AWAIT(condition) \
    for (int naps = 0; !(condition); nap()) require(naps++ < 60000, __FILE__, __LINE__, "never: %s", #condition)

static uintptr_t main_thread;

static inline int on_main_thread(void) { return this_thread() == main_thread; }

/* ---- Parts for agents ---- */

#define ADD_TOOL \
    JSON({"name": "add", "parameters": {"type": "object", "required": ["a", "b"], \
                                        "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}})
#define PARALLEL_ADD JSON({"name": "add", "parallel": true})
#define CALL_ADD JSON({"toolCalls": [{"id": "c1", "name": "add", "arguments": {"a": 2, "b": 3}}]})
#define THREE_CALLS \
    JSON({"toolCalls": [{"name": "add", "arguments": {"a": 1, "b": 1}}, \
                        {"name": "add", "arguments": {"a": 1, "b": 2}}, \
                        {"name": "add", "arguments": {"a": 1, "b": 3}}]})
#define ASK_HELPER JSON({"toolCalls": [{"name": "helper", "arguments": {"prompt": "go"}}]})
/* The "model" member of a configuration. */
#define SCRIPT(responses) "\"model\": {\"provider\": \"script\", \"responses\": [" responses "]}"
#define ADDER SCRIPT(CALL_ADD "," JSON({"content": "done"}))

/* `user`, unless NULL, counts the calls. */
static inline praxo_status add(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    int64_t a = 0, b = 0;
    if (user) bump((int *)user);
    OK(praxo_json_int(call->arguments, "/a", &a));
    OK(praxo_json_int(call->arguments, "/b", &b));
    return praxo_reply_format(reply, "%" PRId64, a + b);
}

/* A model that gives the JSON in `user`, and then repeats the last result that it is shown. */
static inline praxo_status call_then_echo(void *user, const praxo_request *request, praxo_reply *reply) {
    if (request->step == 1) return praxo_reply_json(reply, (const char *)user);
    return praxo_reply_text(reply, request->new_messages[request->new_count - 1]->content);
}

static inline praxo_agent *agent_of(const char *config) {
    praxo_agent *agent = NULL;
    OK(praxo_agent_new(config, &agent, &error));
    return agent;
}

/* Runs an agent to its end, and checks its output. */
#define CHECK_RUN(agent, options, wanted)                                  \
    do {                                                                   \
        praxo_result *checked = NULL;                                      \
        OK(praxo_agent_run(agent, NULL, "go", options, &checked, &error)); \
        CHECK_TEXT(praxo_result_output(checked, NULL), wanted);            \
        praxo_result_free(checked);                                        \
    } while (0)

/* Removes a SQLite database from the working directory. */
static inline void remove_database(const char *name) {
    const char *endings[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < COUNT(endings); i++) {
        char path[256];
        snprintf(path, sizeof path, "%s%s", name, endings[i]);
        remove(path);
    }
}

/* ---- Cases ---- */

/* Runs a case, which must leave no handle behind. */
static inline void run_case(const char *name, void (*body)(void), int argc, char **argv) {
    int wanted = argc < 2;
    for (int i = 1; i < argc; i++) wanted |= same(argv[i], name);
    if (!wanted) return;
    main_thread = this_thread();
    snprintf(current_case, sizeof current_case, "%s", name);
    size_t handles = praxo_handle_count();
    body();
    CHECK(!error);
    CHECK_INT(praxo_handle_count(), handles);
}

#define CASE(name) run_case(#name, name, argc, argv)

#endif
