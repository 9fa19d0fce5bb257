/* Input and output of the C driver: `driver OPERATION <input.json`. */
#include "driver.h"

praxo_error *error;

static praxo_text **kept;
static size_t kept_count;
static int members, items;

void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s\n", what);
    exit(1);
}

const char *keep(praxo_text *text, size_t *length) {
    kept = realloc(kept, (kept_count + 1) * sizeof *kept);
    require(kept != NULL, "out of memory");
    kept[kept_count++] = text;
    return praxo_text_data(text, length);
}

const char *quoted(const char *text, size_t length) {
    praxo_text *json = NULL;
    require(!praxo_json_quote(text, length, &json), "a text is not UTF-8");
    return keep(json, NULL);
}

const char *raw_at(const char *json, const char *pointer) {
    praxo_text *value = NULL;
    return praxo_json_raw(json, pointer, &value) ? NULL : keep(value, NULL);
}

const char *string_at(const char *json, const char *pointer, size_t *length) {
    praxo_text *value = NULL;
    return praxo_json_string(json, pointer, &value) ? NULL : keep(value, length);
}

int64_t int_at(const char *json, const char *pointer) {
    int64_t value = 0;
    require(!praxo_json_int(json, pointer, &value), pointer);
    return value;
}

size_t count_at(const char *json, const char *pointer) {
    size_t count = 0;
    require(!praxo_json_length(json, pointer, &count), pointer);
    return count;
}

const char *item_at(const char *json, const char *pointer, size_t index) {
    char path[128];
    snprintf(path, sizeof path, "%s/%" PRIu64, pointer, (uint64_t)index);
    return raw_at(json, path);
}

void report(const char *key, const char *json) { printf("%s\"%s\":%s", members++ ? "," : "", key, json); }

void report_json(const char *key, praxo_status status, praxo_text **json) {
    if (status == PRAXO_OK) report(key, keep(*json, NULL));
}

void report_text(const char *key, praxo_status status, praxo_text **text) {
    if (status != PRAXO_OK) return;
    size_t length = 0;
    const char *data = keep(*text, &length);
    report(key, quoted(data, length));
}

void open_list(const char *key) {
    report(key, "[");
    items = 0;
}

void print_item(void) {
    if (items++) putchar(',');
}

static char *read_input(void) {
    char *input = NULL;
    size_t length = 0;
    for (size_t room = 4096; !feof(stdin); room *= 2) {
        input = realloc(input, room + 1);
        require(input && !ferror(stdin), "the input cannot be read");
        length += fread(input + length, 1, room - length, stdin);
        input[length] = 0;
    }
    return input;
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: driver OPERATION <input.json");
    const operation *wanted = operations;
    while (wanted->name && strcmp(wanted->name, argv[1])) wanted++;
    require(wanted->name != NULL, "unknown operation");

    char *given = read_input();
    require(!praxo_json_check(given, strlen(given), NULL), "the input is not JSON that the library reads");
    putchar('{');
    wanted->perform(given);
    if (error) report("errorCode", quoted(praxo_error_code(error), strlen(praxo_error_code(error))));
    puts("}");

    praxo_error_free(error);
    while (kept_count) praxo_text_free(kept[--kept_count]);
    free(kept);
    free(given);
    require(praxo_handle_count() == 0, "a handle has leaked");
    return 0;
}
