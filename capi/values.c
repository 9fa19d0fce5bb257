/* Wrappers for errors, texts, JSON, sessions and results. */
#include <string.h>

#include "_cgo_export.h"

int prx_forked;
void *prx_spare_entries[PRX_SHARDS][8];
prx_address prx_spare_blocks[PRX_SPARE_BLOCKS];

/* The one error that C makes. No handle has this number. */
#define FORKED_ERROR ((praxo_error *)(uintptr_t)-1)

praxo_status prx_refuse_forked(praxo_error **error) {
    if (error) *error = FORKED_ERROR;
    return PRAXO_FORKED;
}

const char *praxo_version(void) { return PRAXO_VERSION; }

size_t praxo_handle_count(void) { PRX_VALUE(size_t, prx_live_handles()); }

static const char *text_or(prx_address text, const char *otherwise) { return text ? (const char *)text : otherwise; }

const char *praxo_error_code(const praxo_error *error) {
    return prx_forked ? "FORKED" : text_or(prx_error_code(H(error)), "INVALID_HANDLE");
}

const char *praxo_error_message(const praxo_error *error) {
    if (prx_forked)
        return "this process was forked after libpraxo was loaded, and the library's threads did not come along: "
               "load it after the fork, or start the child with exec or spawn";
    return text_or(prx_error_message(H(error)), "the error is NULL, freed or no error");
}

void praxo_error_free(praxo_error *error) {
    if (error) PRX_VOID(prx_error_free(H(error)));
}

const char *praxo_text_data(const praxo_text *text, size_t *length) {
    PRX_VALUE(const char *, prx_text_data(H(text), length));
}

void praxo_text_free(praxo_text *text) {
    if (text) PRX_VOID(prx_text_free(H(text)));
}

#define MEASURED(text) (text), ((text) ? strlen(text) : 0)

praxo_status praxo_json_int(const char *json, const char *pointer, int64_t *value) {
    PRX_STATUS(NULL, prx_json_int(MEASURED(json), MEASURED(pointer), value));
}

praxo_status praxo_json_double(const char *json, const char *pointer, double *value) {
    PRX_STATUS(NULL, prx_json_double(MEASURED(json), MEASURED(pointer), value));
}

praxo_status praxo_json_bool(const char *json, const char *pointer, int *value) {
    PRX_STATUS(NULL, prx_json_bool(MEASURED(json), MEASURED(pointer), value));
}

praxo_status praxo_json_string(const char *json, const char *pointer, praxo_text **value) {
    PRX_STATUS(NULL, prx_json_string(MEASURED(json), MEASURED(pointer), OUT(value)));
}

praxo_status praxo_json_raw(const char *json, const char *pointer, praxo_text **value) {
    PRX_STATUS(NULL, prx_json_raw(MEASURED(json), MEASURED(pointer), OUT(value)));
}

praxo_status praxo_json_length(const char *json, const char *pointer, size_t *value) {
    PRX_STATUS(NULL, prx_json_length(MEASURED(json), MEASURED(pointer), value));
}

praxo_status praxo_json_items(const char *json, const char *pointer, praxo_text **items) {
    PRX_STATUS(NULL, prx_json_items(MEASURED(json), MEASURED(pointer), OUT(items)));
}

praxo_status praxo_json_quote(const char *text, size_t length, praxo_text **quoted) {
    PRX_STATUS(NULL, prx_json_quote(text, length, OUT(quoted)));
}

praxo_status praxo_session_new(const char *session_json, praxo_session **session, praxo_error **error) {
    PRX_STATUS(error, prx_session_new(session_json, OUT(session), OUT(error)));
}

const char *praxo_session_id(const praxo_session *session) { PRX_VALUE(const char *, prx_session_id(H(session))); }

const char *praxo_session_json(const praxo_session *session, size_t *length) {
    PRX_VALUE(const char *, prx_session_json(H(session), length));
}

void praxo_session_free(praxo_session *session) { PRX_VOID(prx_session_free(H(session))); }

const char *praxo_result_output(const praxo_result *result, size_t *length) {
    PRX_VALUE(const char *, prx_result_output(H(result), length));
}

const char *praxo_result_run_id(const praxo_result *result) { PRX_VALUE(const char *, prx_result_run_id(H(result))); }

int64_t praxo_result_steps(const praxo_result *result) { PRX_VALUE(int64_t, prx_result_steps(H(result))); }

int64_t praxo_result_input_tokens(const praxo_result *result) {
    PRX_VALUE(int64_t, prx_result_input_tokens(H(result)));
}

int64_t praxo_result_output_tokens(const praxo_result *result) {
    PRX_VALUE(int64_t, prx_result_output_tokens(H(result)));
}

const char *praxo_result_pending(const praxo_result *result, size_t *length) {
    PRX_VALUE(const char *, prx_result_pending(H(result), length));
}

const char *praxo_result_json(const praxo_result *result, size_t *length) {
    PRX_VALUE(const char *, prx_result_json(H(result), length));
}

praxo_status praxo_result_session(const praxo_result *result, praxo_session **session, praxo_error **error) {
    PRX_STATUS(error, prx_result_session(H(result), OUT(session), OUT(error)));
}

void praxo_result_free(praxo_result *result) { PRX_VOID(prx_result_free(H(result))); }
