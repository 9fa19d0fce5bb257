//go:build unix

/* The process on POSIX systems: its environment, its locale, and the child of a fork, where Go's threads no longer
 * exist. */
#include <locale.h>
#include <pthread.h>
#include <stdio.h>

#include "bridge.h"

#ifdef __APPLE__
#include <crt_externs.h>
#include <xlocale.h>
#define environ (*_NSGetEnviron())
#else
extern char **environ;
#endif

char **prx_environ(void) { return environ; }

static locale_t plain_locale;

static void make_plain_locale(void) { plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

int prx_format(char *out, size_t size, const char *format, va_list values) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    if (!plain_locale) return -1;
    locale_t hosts = uselocale(plain_locale);
    int length = vsnprintf(out, size, format, values);
    uselocale(hosts);
    return length;
}

static void note_fork(void) { prx_forked = 1; }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, note_fork); }
