/* The process on Windows, where the C library that MinGW links has no locale for one thread alone. */
#include <stdio.h>

#include "bridge.h"

int prx_format(char *out, size_t size, const char *format, va_list values) {
    return vsnprintf(out, size, format, values);
}
