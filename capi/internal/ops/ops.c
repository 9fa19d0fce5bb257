/* Wrappers for the contract's operations and the JSON getters. */
#include <string.h>

#include "_cgo_export.h"

praxo_status praxo_json_check(const char *json, size_t length, praxo_error **error) {
    PRX_STATUS(error, prx_json_check(json, length, OUT(error)));
}

praxo_status praxo_json_compact(const char *json, size_t length, praxo_text **compact, praxo_error **error) {
    PRX_STATUS(error, prx_json_compact(json, length, OUT(compact), OUT(error)));
}

praxo_status praxo_json_equal(const char *a, size_t a_length, const char *b, size_t b_length, int *equal,
                              praxo_error **error) {
    PRX_STATUS(error, prx_json_equal(a, a_length, b, b_length, equal, OUT(error)));
}

praxo_status praxo_toolcall_parse(const char *content, size_t length, praxo_text **call_json, praxo_error **error) {
    PRX_STATUS(error, prx_toolcall_parse(content, length, OUT(call_json), OUT(error)));
}

praxo_status praxo_toolcall_parse_all(const char *content, size_t length, praxo_text **calls_json,
                                      praxo_error **error) {
    PRX_STATUS(error, prx_toolcall_parse_all(content, length, OUT(calls_json), OUT(error)));
}

praxo_status praxo_toolcall_strip(const char *content, size_t length, praxo_text **text, praxo_error **error) {
    PRX_STATUS(error, prx_toolcall_strip(content, length, OUT(text), OUT(error)));
}

praxo_status praxo_toolcall_extract(const char *content, size_t length, const char *tools_json,
                                    praxo_text **extracted_json, praxo_error **error) {
    PRX_STATUS(error, prx_toolcall_extract(content, length, tools_json, OUT(extracted_json), OUT(error)));
}

praxo_status praxo_schema_new(const char *schema_json, const char *dialect, const char *limits_json,
                              praxo_schema **schema, praxo_error **error) {
    PRX_STATUS(error, prx_schema_new(schema_json, dialect, limits_json, OUT(schema), OUT(error)));
}

praxo_status praxo_schema_validate(const praxo_schema *schema, const char *json, size_t length,
                                   praxo_text **errors_json, praxo_error **error) {
    PRX_STATUS(error, prx_schema_validate(H(schema), json, length, OUT(errors_json), OUT(error)));
}

void praxo_schema_free(praxo_schema *schema) { PRX_VOID(prx_schema_free(H(schema))); }

praxo_status praxo_structured_extract(const char *text, size_t length, praxo_text **json, praxo_error **error) {
    PRX_STATUS(error, prx_structured_extract(text, length, OUT(json), OUT(error)));
}

praxo_status praxo_structured_apply(const praxo_schema *schema, const char *text, size_t length, int64_t max_repairs,
                                    praxo_repair_fn fn, void *user, praxo_text **valid, praxo_error **error) {
    PRX_STATUS(error, prx_structured_apply(H(schema), text, length, max_repairs, (prx_address)fn, (prx_address)user,
                                           OUT(valid), OUT(error)));
}

praxo_status praxo_context_estimate(const char *messages_json, int64_t *tokens, praxo_error **error) {
    PRX_STATUS(error, prx_context_estimate(messages_json, tokens, OUT(error)));
}

praxo_status praxo_context_compact(const char *messages_json, int64_t max_tokens, int64_t keep_recent,
                                   praxo_text **compacted_json, praxo_error **error) {
    PRX_STATUS(error, prx_context_compact(messages_json, max_tokens, keep_recent, OUT(compacted_json), OUT(error)));
}

praxo_status praxo_redactor_new(int built_in, const char *patterns_json, praxo_redactor **redactor,
                                praxo_error **error) {
    PRX_STATUS(error, prx_redactor_new(built_in, patterns_json, OUT(redactor), OUT(error)));
}

void praxo_redactor_free(praxo_redactor *redactor) { PRX_VOID(prx_redactor_free(H(redactor))); }

praxo_status praxo_redact_text(const praxo_redactor *redactor, const char *text, size_t length, praxo_text **redacted,
                               praxo_error **error) {
    PRX_STATUS(error, prx_redact_text(H(redactor), text, length, OUT(redacted), OUT(error)));
}

praxo_status praxo_redact_json(const praxo_redactor *redactor, const char *json, size_t length,
                               praxo_text **redacted_json, praxo_error **error) {
    PRX_STATUS(error, prx_redact_json(H(redactor), json, length, OUT(redacted_json), OUT(error)));
}

praxo_status praxo_sink_new_recording(praxo_sink **sink, praxo_error **error) {
    PRX_STATUS(error, prx_sink_new_recording(OUT(sink), OUT(error)));
}

praxo_status praxo_sink_new_filter(praxo_sink *target, const char *types_json, praxo_sink **sink, praxo_error **error) {
    PRX_STATUS(error, prx_sink_new_filter(H(target), types_json, OUT(sink), OUT(error)));
}

praxo_status praxo_sink_new_multi(praxo_sink *const *sinks, size_t count, praxo_sink **sink, praxo_error **error) {
    PRX_STATUS(error, prx_sink_new_multi(OUT(sinks), count, OUT(sink), OUT(error)));
}

praxo_status praxo_sink_new_callback(praxo_emit_fn fn, void *user, praxo_sink **sink, praxo_error **error) {
    PRX_STATUS(error, prx_sink_new_callback((prx_address)fn, (prx_address)user, OUT(sink), OUT(error)));
}

praxo_status praxo_sink_emit(praxo_sink *sink, const char *event_json, praxo_error **error) {
    PRX_STATUS(error, prx_sink_emit(H(sink), event_json, OUT(error)));
}

praxo_status praxo_sink_events(const praxo_sink *sink, praxo_text **events_json, praxo_error **error) {
    PRX_STATUS(error, prx_sink_events(H(sink), OUT(events_json), OUT(error)));
}

void praxo_sink_free(praxo_sink *sink) { PRX_VOID(prx_sink_free(H(sink))); }

praxo_status praxo_allowlist_new(praxo_allowlist **allowlist, praxo_error **error) {
    PRX_STATUS(error, prx_allowlist_new(OUT(allowlist), OUT(error)));
}

praxo_status praxo_allowlist_register(praxo_allowlist *allowlist, const char *type, praxo_error **error) {
    PRX_STATUS(error, prx_allowlist_register(H(allowlist), type, OUT(error)));
}

void praxo_allowlist_free(praxo_allowlist *allowlist) { PRX_VOID(prx_allowlist_free(H(allowlist))); }

praxo_status praxo_checkpoint_marshal(const praxo_allowlist *allowlist, const char *type, const char *value_json,
                                      praxo_text **envelope_json, praxo_error **error) {
    PRX_STATUS(error, prx_checkpoint_marshal(H(allowlist), type, value_json, OUT(envelope_json), OUT(error)));
}

praxo_status praxo_checkpoint_unmarshal(const praxo_allowlist *allowlist, const char *envelope_json, praxo_text **type,
                                        praxo_text **value_json, praxo_error **error) {
    PRX_STATUS(error, prx_checkpoint_unmarshal(H(allowlist), envelope_json, OUT(type), OUT(value_json), OUT(error)));
}

praxo_status praxo_grants_new(const char *grants_json, praxo_path_mode mode, praxo_grants **grants,
                              praxo_error **error) {
    PRX_STATUS(error, prx_grants_new(grants_json, mode, OUT(grants), OUT(error)));
}

praxo_status praxo_grants_check(const praxo_grants *grants, const char *path, const char *need, int *allowed,
                                praxo_text **reason, praxo_error **error) {
    PRX_STATUS(error, prx_grants_check(H(grants), path, need, allowed, OUT(reason), OUT(error)));
}

void praxo_grants_free(praxo_grants *grants) { PRX_VOID(prx_grants_free(H(grants))); }

praxo_status praxo_path_normalize(const char *path, praxo_text **normalized, praxo_error **error) {
    PRX_STATUS(error, prx_path_normalize(path, OUT(normalized), OUT(error)));
}

praxo_status praxo_call_limit_new(int64_t model_limit, int64_t tool_limit, praxo_call_limit **limit,
                                  praxo_error **error) {
    PRX_STATUS(error, prx_call_limit_new(model_limit, tool_limit, OUT(limit), OUT(error)));
}

praxo_status praxo_call_limit_model(praxo_call_limit *limit, praxo_error **error) {
    PRX_STATUS(error, prx_call_limit_model(H(limit), OUT(error)));
}

praxo_status praxo_call_limit_tool(praxo_call_limit *limit, praxo_error **error) {
    PRX_STATUS(error, prx_call_limit_tool(H(limit), OUT(error)));
}

praxo_status praxo_call_limit_used(const praxo_call_limit *limit, int64_t *models, int64_t *tools,
                                   praxo_error **error) {
    PRX_STATUS(error, prx_call_limit_used(H(limit), models, tools, OUT(error)));
}

void praxo_call_limit_free(praxo_call_limit *limit) { PRX_VOID(prx_call_limit_free(H(limit))); }

praxo_status praxo_selection_filter(const char *selection_json, const char *tools_json, praxo_text **advertised_json,
                                    praxo_error **error) {
    PRX_STATUS(error, prx_selection_filter(selection_json, tools_json, OUT(advertised_json), OUT(error)));
}

praxo_status praxo_selection_check(const char *selection_json, const char *name, praxo_error **error) {
    PRX_STATUS(error, prx_selection_check(selection_json, name, OUT(error)));
}

praxo_status praxo_fallback(size_t count, praxo_attempt_fn fn, void *user, praxo_text **answer, praxo_error **error) {
    PRX_STATUS(error, prx_fallback(count, (prx_address)fn, (prx_address)user, OUT(answer), OUT(error)));
}

praxo_status praxo_plugin_validate(const char *text, size_t length, const char *trust, praxo_text **manifest_json,
                                   praxo_error **error) {
    PRX_STATUS(error, prx_plugin_validate(text, length, trust, OUT(manifest_json), OUT(error)));
}

praxo_status praxo_stream_kinds(praxo_text **kinds_json, praxo_error **error) {
    PRX_STATUS(error, prx_stream_kinds(OUT(kinds_json), OUT(error)));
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
