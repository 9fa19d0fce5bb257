/* What the C, C++ and px_* drivers share. A driver is run as `driver OPERATION ROUNDS` among a job's files. It prints
 * a round's CPU time in microseconds, its peak memory in KB and its threads on one line, and then the result. */
#ifndef DRIVER_H
#define DRIVER_H

#include <praxo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PROMPT "Go on."
#define SYSTEM_PROMPT "You look for a quokka."
#define PRUNE_BEFORE "2100-01-01T00:00:00Z"
#define DELTA_BYTES 16
#define BUDGET_US 150e3
#define CONTEXT_TOKENS 2000

typedef struct operation {
    const char *name;
    void (*perform)(void);
} operation;

static long most_rounds;

static inline void fail(const char *what) {
    fprintf(stderr, "%s\n", what);
    exit(1);
}

/* A file's text, which is never freed. */
static inline char *input(const char *name) {
    FILE *file = fopen(name, "rb");
    if (!file || fseek(file, 0, SEEK_END)) fail(name);
    size_t length = (size_t)ftell(file);
    char *text = (char *)calloc(length + 1, 1);
    rewind(file);
    if (!text || fread(text, 1, length, file) != length) fail(name);
    fclose(file);
    return text;
}

/* Whether the job gives its agent the driver's function of this name. */
static inline int wants(const char *function) { return strstr(input("functions"), function) != NULL; }

/* A key that differs from the last. */
static inline const char *next_key(void) {
    static char key[32];
    static int count;
    snprintf(key, sizeof key, "once-%d", ++count);
    return key;
}

/* Calls `take` with each line of `lines`, which it cuts up. */
static inline void each_line(char *lines, void (*take)(void *target, const char *line), void *target) {
    for (char *line = strtok(lines, "\n"); line; line = strtok(NULL, "\n")) take(target, line);
}

static inline long process_status(const char *key) {
    FILE *file = fopen("/proc/self/status", "r");
    char line[256];
    long value = 0;
    while (file && fgets(line, sizeof line, file))
        if (!strncmp(line, key, strlen(key))) value = atol(line + strlen(key));
    if (!file || fclose(file)) fail("cannot read /proc/self/status");
    return value;
}

/* `while (again())` times its body: the mean of the rounds after the first, or the first if there is no other.
 * The peak is the first round's, because later ones add garbage that only waits for the collector. */
static inline int again(void) {
    static long rounds, peak;
    static double began;
    double now = (double)clock() * 1e6 / CLOCKS_PER_SEC;
    if (rounds == 1) peak = process_status("VmHWM:");
    if (rounds == most_rounds || (rounds > 2 && now - began > BUDGET_US)) {
        printf("%f %ld %ld\n", (now - began) / (double)(rounds > 1 ? rounds - 1 : 1), peak, process_status("Threads:"));
        return 0;
    }
    if (rounds++ < 2) began = (double)clock() * 1e6 / CLOCKS_PER_SEC;
    return 1;
}

static inline void idle(void) {
    while (again()) continue;
}

/* `operations` ends with a NULL name. */
static inline int drive(int argc, char **argv, const operation *operations) {
    while (argc == 3 && operations->name && strcmp(operations->name, argv[1])) operations++;
    if (argc != 3 || !operations->name) fail("usage: driver OPERATION ROUNDS");
    praxo_handle_count(); /* waits until the library has started */
    most_rounds = atol(argv[2]);
    operations->perform();
    return 0;
}

#endif
