/* The descriptors that a forked child closes. It cannot use the library, and they would keep a store's locks alive. */
#include "forks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t forks = PTHREAD_MUTEX_INITIALIZER;
static bool *closed_in_child; /* by descriptor */
static size_t count;

void prx_lock_forks(void) { pthread_mutex_lock(&forks); }

void prx_unlock_forks(void) { pthread_mutex_unlock(&forks); }

void prx_close_in_child(size_t fd, bool closes) {
    if (fd >= count) {
        size_t room = 2 * (fd + 1);
        bool *grown = realloc(closed_in_child, room * sizeof *grown);
        if (!grown) return;
        memset(grown + count, 0, (room - count) * sizeof *grown);
        closed_in_child = grown;
        count = room;
    }
    closed_in_child[fd] = closes;
}

static void enter_child(void) {
    for (size_t fd = 0; fd < count; fd++)
        if (closed_in_child[fd]) close((int)fd);
    count = 0;
    prx_unlock_forks();
}

__attribute__((constructor)) static void guard_forks(void) {
    pthread_atfork(prx_lock_forks, prx_unlock_forks, enter_child);
}
