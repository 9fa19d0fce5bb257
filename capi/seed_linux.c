/* Go seeds its generator from the 16 bytes that the kernel gives a program at exec. Workers that a server forks before
 * they load the library all have the same ones, and would draw the same run, session and trace ids. */
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>

/* Before Go's own constructor. libc has made its copies by now, and Go overwrites these bytes in any case. */
__attribute__((constructor(101))) static void renew_seed(void) {
    enum { SEED_BYTES = 16 };
    void *seed = (void *)getauxval(AT_RANDOM);
    if (seed && getrandom(seed, SEED_BYTES, GRND_NONBLOCK) != SEED_BYTES)
        memset(seed, 0, SEED_BYTES); /* Go then reads /dev/urandom */
}
