//go:build unix

/* Go's threads do not exist in the child of a fork, so there every wrapper refuses to enter Go. */
#include <pthread.h>

#include "internal/bridge/bridge.h"

static void note_fork(void) { prx_forked = 1; }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, note_fork); }
