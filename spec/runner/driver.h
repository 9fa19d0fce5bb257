/* The C driver performs one operation through the public interface. It reads the input on stdin, and reports on
 * stdout what the library gave. groups.py judges the report. */
#ifndef DRIVER_H
#define DRIVER_H

#include <praxo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The failure of the operation, which the report carries as "errorCode". */
extern praxo_error *error;

/* End the program: the input is not what the operation needs, or the library has failed where it cannot. */
void require(int holds, const char *what);

/* Give a text's data, which lasts until the program ends. `length` may be NULL. */
const char *keep(praxo_text *text, size_t *length);
const char *quoted(const char *text, size_t length);

/* The value at a JSON Pointer. The texts are NULL if there is none, and string_at is NULL for null too. */
const char *raw_at(const char *json, const char *pointer);
const char *string_at(const char *json, const char *pointer, size_t *length);
int64_t int_at(const char *json, const char *pointer);
size_t count_at(const char *json, const char *pointer);
const char *item_at(const char *json, const char *pointer, size_t index);

/* Add a member to the report: JSON text, or the output of a call that gave `status`, as JSON or as a string. */
void report(const char *key, const char *json);
void report_json(const char *key, praxo_status status, praxo_text **json);
void report_text(const char *key, praxo_status status, praxo_text **text);

/* Begin a member of the report that is an array. print_item goes before each item, and the caller prints the "]". */
void open_list(const char *key);
void print_item(void);

typedef struct operation {
    const char *name;
    void (*perform)(const char *given);
} operation;

extern const operation operations[]; /* ends with a NULL name */
void run_agent(const char *given);

#endif
