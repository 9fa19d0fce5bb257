/* `meter COMMAND...` runs a command, then prints its CPU time, peak memory and wall time as the last line.
 * `meter LIBRARY.so.1` measures a process that only loads that library.
 * It is a program of its own because a child's peak starts at its parent's. */
#define _DEFAULT_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double wall_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Counting handles enters Go, and so waits until the library is ready. */
static int load(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    size_t (*count)(void) = library ? (size_t(*)(void))dlsym(library, "praxo_handle_count") : NULL;
    return !count || count();
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    double began = wall_us();
    pid_t child = fork();
    if (child == 0) _exit(argc == 2 ? load(argv[1]) : execv(argv[1], argv + 1));
    int status;
    struct rusage used;
    if (wait4(child, &status, 0, &used) < 0) return 1;
    long cpu = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec + used.ru_stime.tv_usec;
    printf("\n%ld %ld %.0f\n", cpu, used.ru_maxrss, wall_us() - began);
    return status != 0;
}
