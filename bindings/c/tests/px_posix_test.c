/* The px_ functions among files, threads and forks. */
#define _XOPEN_SOURCE 700
#include "praxo_core.h"
#include "px_check.h"

#ifdef _WIN32
int main(void) {
    CHECK(!px_read_file("no such file"));
    return 0;
}
#else
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

static void test_files(PxArena *a) {
    char folder[] = "px-XXXXXX", root[4096];
    CHECK(mkdtemp(folder) && !chdir(folder) && getcwd(root, sizeof root) && !mkdir("spec", 0700));
    const size_t sizes[] = {0, 4095, 4096, 100000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        write_file("spec/SPEC_VERSION", repeated(a, 'x', sizes[i]));
        char *text = px_read_file("spec/SPEC_VERSION");
        CHECK_TEXT(text, repeated(a, 'x', sizes[i]));
        free(text);
    }
    CHECK(!px_read_file("absent") && !px_read_file("spec") && !chdir("spec"));

    char *found = px_repo_root();
    CHECK_TEXT(found, root);
    free(found);
    CHECK(!remove("SPEC_VERSION"));
    found = px_repo_root(); /* there may be another above */
    CHECK(!found || strlen(found) < strlen(root));
    free(found);
    CHECK(!chdir("..") && !rmdir("spec") && !chdir("..") && !rmdir(folder));
}

static PxValue *generate(PxArena *a, PxValue *messages, PxValue *tools, void *thread) {
    CHECK(!tools && pthread_equal(*(pthread_t *)thread, pthread_self()));
    return px_parse(a, messages->as.array.len > 1 ? "{}" : "{\"toolCalls\":[{\"id\":\"c\",\"name\":\"t\",\"arguments\":{}}]}");
}

static PxValue *invoke(PxArena *a, const char *name, PxValue *arguments, void *thread) {
    CHECK(arguments && pthread_equal(*(pthread_t *)thread, pthread_self()));
    return px_str(a, name);
}

static PxCallLimit shared_limit = {500, 0, 0, 0};

static void *work(void *granted) {
    pthread_t self = pthread_self();
    for (int i = 0; i < 200; i++) {
        PxArena arena = {NULL};
        PxAgentResult result;
        CHECK(!px_agent_run(&arena, &(PxAgentOptions){generate, invoke, NULL, &self, 0, 0}, NULL, "go", &result));
        CHECK(result.steps == 2);
        px_arena_free(&arena);
        *(int *)granted += !px_call_limit_model(&shared_limit);
    }
    return NULL;
}

static void test_threads(void) {
    pthread_t threads[4];
    int granted[COUNT(threads)] = {0};
    for (size_t i = 0; i < COUNT(threads); i++) CHECK(!pthread_create(&threads[i], NULL, work, &granted[i]));
    for (size_t i = 0; i < COUNT(threads); i++) CHECK(!pthread_join(threads[i], NULL));
    CHECK(granted[0] + granted[1] + granted[2] + granted[3] == 500 && shared_limit.models == 500);
}

static void test_fork(PxArena *a) {
    PxValue *list = px_parse(a, "[1]");
    pid_t child = fork();
    if (child == 0) {
        PxPathGrant grant = {"/", "read"};
        px_arr_push(a, list, px_null(a));
        CHECK(list->as.array.len == 2 && px_equals(list, list));
        CHECK(!px_parse(a, "1") && !px_stringify(a, list) && !px_pii_redact(a, "x") && !px_repo_root());
        CHECK(!px_path_allowed(a, &(PxPathChecker){&grant, 1}, "/a", "read"));
        CHECK_TEXT(px_check_tool_selected(NULL, 0, "t"), "FORKED");
        CHECK_TEXT(px_agent_run(a, &(PxAgentOptions){generate, NULL, NULL, NULL, 0, 0}, NULL, "go", NULL), "FORKED");
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(void) {
    PxArena arena = {NULL};
    test_fork(&arena);
    test_files(&arena);
    test_threads();
    px_arena_free(&arena);
    return 0;
}
#endif
