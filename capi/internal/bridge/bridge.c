/* Wrappers for errors and texts. */
#include "_cgo_export.h"

int prx_forked;
void *prx_spare_entries[32];

/* The one error that C makes. No handle has this number. */
#define FORKED_ERROR ((praxo_error *)(uintptr_t)-1)

praxo_status prx_refuse_forked(praxo_error **error) {
    if (error) *error = FORKED_ERROR;
    return PRAXO_FORKED;
}

const char *praxo_version(void) { return PRAXO_VERSION; }

size_t praxo_handle_count(void) { return PRX_VALUE(size_t, prx_live_handles()); }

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

PRX_WRAP_FREE(error)

PRX_WRAP_GETTER(const char *, text_data, (const praxo_text *text, size_t *length), (H(text), length))
PRX_WRAP_FREE(text)

PRX_WRAP_GETTER(const char *, error_run_id, (const praxo_error *error), (H(error)))
PRX_WRAP_GETTER(const char *, error_pending, (const praxo_error *error, size_t *length), (H(error), length))
