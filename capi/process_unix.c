//go:build unix

/* The process on POSIX systems: its environment, and the child of a fork, where Go's threads no longer exist. */
#include <pthread.h>

#include "bridge.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#else
extern char **environ;
#endif

char **prx_environ(void) { return environ; }

static void note_fork(void) { prx_forked = 1; }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, note_fork); }
