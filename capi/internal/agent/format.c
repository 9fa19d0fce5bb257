/* Printing numbers without the host's locale. */
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "reply.h"

#ifdef _WIN32 /* the C library that MinGW links has no locale for one thread alone */
int prx_format(char *out, size_t size, const char *format, va_list values) {
    return vsnprintf(out, size, format, values);
}
#else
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
#endif
