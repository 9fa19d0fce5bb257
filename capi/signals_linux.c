/* A host that takes its signals by signalfd or sigwait blocks them in its own threads, and the kernel would then give
 * them to ours, where SIGTERM ends the process. Go's threads keep the mask that its constructor finds, so that runs
 * with every signal blocked. Go unblocks those that it needs. */
#include <pthread.h>
#include <signal.h>

static sigset_t hosts_mask;

__attribute__((constructor(101))) static void block_before_go(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &hosts_mask);
}

/* Go's object is linked first, so this follows its constructor. */
__attribute__((constructor)) static void restore_after_go(void) { pthread_sigmask(SIG_SETMASK, &hosts_mask, NULL); }
