/* The installed header and the installed library belong together, and the Go runtime behind them starts. */
#include <praxo.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    int64_t value = 0;
    if (strcmp(praxo_version(), PRAXO_VERSION) != 0) {
        fprintf(stderr, "the library is %s, the header %s\n", praxo_version(), PRAXO_VERSION);
        return 1;
    }
    if (praxo_json_int("{\"a\": [2, 3]}", "/a/1", &value) != PRAXO_OK || value != 3) {
        fprintf(stderr, "praxo_json_int gave %" PRId64 "\n", value);
        return 1;
    }
    return 0;
}
