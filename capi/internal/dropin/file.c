/* The C Core's two helpers for files. */
#include <stdio.h>

#include "_cgo_export.h"

/* Reads to the end without asking for the size, which a pipe does not have. */
static char *read_all(FILE *file) {
    char *text = NULL;
    for (size_t length = 0, capacity = 4096;; capacity *= 2) {
        char *grown = realloc(text, capacity);
        if (!grown) break;
        text = grown;
        length += fread(text + length, 1, capacity - length, file);
        if (ferror(file)) break;
        if (length < capacity) {
            text[length] = '\0';
            return text;
        }
    }
    free(text);
    return NULL;
}

char *px_read_file(const char *path) {
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file) return NULL;
    char *text = read_all(file);
    fclose(file);
    return text;
}

char *px_repo_root(void) { return PRX_VALUE(char *, prx_px_repo_root()); }
