/* A host that loads the library itself, after it has set up its signals. Its argument is the library's path. */
#define _XOPEN_SOURCE 700
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <praxo.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *path;

#define FIND(library, name)           \
    __typeof__(name) *name##_ = NULL; \
    *(void **)&name##_ = dlsym(library, #name)

/* Loads the library, runs an agent, and closes the library. */
static praxo_status visit(void) {
    void *library = dlopen(path, RTLD_NOW);
    assert(library);
    FIND(library, praxo_agent_new);
    FIND(library, praxo_agent_run);
    FIND(library, praxo_agent_free);
    praxo_agent *agent = NULL;
    praxo_status status = praxo_agent_new_("{\"store\": \"sqlite:loader.db\", \"model\": {\"provider\": \"script\","
                                           " \"responses\": [{\"content\": \"hi\"}]}}",
                                           &agent, NULL);
    if (status == PRAXO_OK) status = praxo_agent_run_(agent, NULL, "go", NULL, NULL, NULL);
    praxo_agent_free_(agent);
    assert(dlclose(library) == 0);
    return status;
}

static praxo_status visit_in_a_child(void) {
    int status;
    pid_t child = fork();
    if (child == 0) _exit(visit());
    assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static sigjmp_buf rescue;
static volatile sig_atomic_t heard;

static void hear(int number) {
    heard = number;
    if (number == SIGSEGV) siglongjmp(rescue, 1);
}

int main(int argc, char **argv) {
    assert(argc == 2);
    path = argv[1];
    assert(visit_in_a_child() == PRAXO_OK); /* forked before loading */

    const int ours[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGCHLD};
    struct sigaction action = {.sa_handler = hear, .sa_flags = SA_ONSTACK}, found;
    for (size_t i = 0; i < sizeof ours / sizeof *ours; i++) assert(sigaction(ours[i], &action, NULL) == 0);
    assert(sigaction(SIGSEGV, &action, NULL) == 0 && sigaction(SIGPIPE, &action, NULL) == 0);

    for (int i = 0; i < 3; i++) assert(visit() == PRAXO_OK);

    for (size_t i = 0; i < sizeof ours / sizeof *ours; i++) {
        assert(sigaction(ours[i], NULL, &found) == 0 && found.sa_handler == hear);
        assert(raise(ours[i]) == 0 && heard == ours[i]);
    }
    int ends[2];
    assert(pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "x", 1) < 0 && heard == SIGPIPE);
    if (sigsetjmp(rescue, 1) == 0) {
        volatile int *volatile nowhere = NULL;
        *nowhere = 1;
    }
    assert(heard == SIGSEGV);

    assert(visit() == PRAXO_OK);
    assert(visit_in_a_child() == PRAXO_FORKED); /* dlclose has not unloaded it */
    return 0;
}
