/* Wrappers for the contract's operations and the JSON getters. */
#include <string.h>

#include "_cgo_export.h"

PRX_WRAP(json_check, (const char *json, size_t length), (json, length))
PRX_WRAP(json_compact, (const char *json, size_t length, praxo_text **compact), (json, length, OUT(compact)))
PRX_WRAP(json_equal, (const char *a, size_t a_length, const char *b, size_t b_length, int *equal),
         (a, a_length, b, b_length, equal))

PRX_WRAP(toolcall_parse, (const char *content, size_t length, praxo_text **call_json),
         (content, length, OUT(call_json)))
PRX_WRAP(toolcall_parse_all, (const char *content, size_t length, praxo_text **calls_json),
         (content, length, OUT(calls_json)))
PRX_WRAP(toolcall_strip, (const char *content, size_t length, praxo_text **text), (content, length, OUT(text)))
PRX_WRAP(toolcall_extract, (const char *content, size_t length, const char *tools_json, praxo_text **extracted_json),
         (content, length, tools_json, OUT(extracted_json)))

PRX_WRAP(schema_new, (const char *schema_json, const char *dialect, const char *limits_json, praxo_schema **schema),
         (schema_json, dialect, limits_json, OUT(schema)))
PRX_WRAP(schema_validate, (const praxo_schema *schema, const char *json, size_t length, praxo_text **errors_json),
         (H(schema), json, length, OUT(errors_json)))
PRX_WRAP_FREE(schema)
PRX_WRAP(structured_extract, (const char *text, size_t length, praxo_text **json), (text, length, OUT(json)))
PRX_WRAP(structured_apply,
         (const praxo_schema *schema, const char *text, size_t length, int64_t max_repairs, praxo_repair_fn fn,
          void *user, praxo_text **valid),
         (H(schema), text, length, max_repairs, (prx_address)fn, (prx_address)user, OUT(valid)))

PRX_WRAP(context_estimate, (const char *messages_json, int64_t *tokens), (messages_json, tokens))
PRX_WRAP(context_compact,
         (const char *messages_json, int64_t max_tokens, int64_t keep_recent, praxo_text **compacted_json),
         (messages_json, max_tokens, keep_recent, OUT(compacted_json)))

PRX_WRAP(redactor_new, (int built_in, const char *patterns_json, praxo_redactor **redactor),
         (built_in, patterns_json, OUT(redactor)))
PRX_WRAP_FREE(redactor)
PRX_WRAP(redact_text, (const praxo_redactor *redactor, const char *text, size_t length, praxo_text **redacted),
         (H(redactor), text, length, OUT(redacted)))
PRX_WRAP(redact_json, (const praxo_redactor *redactor, const char *json, size_t length, praxo_text **redacted_json),
         (H(redactor), json, length, OUT(redacted_json)))

PRX_WRAP(sink_new_recording, (praxo_sink **sink), (OUT(sink)))
PRX_WRAP(sink_new_filter, (praxo_sink *target, const char *types_json, praxo_sink **sink),
         (H(target), types_json, OUT(sink)))
PRX_WRAP(sink_new_multi, (praxo_sink *const *sinks, size_t count, praxo_sink **sink), (OUT(sinks), count, OUT(sink)))
PRX_WRAP(sink_new_callback, (praxo_emit_fn fn, void *user, praxo_sink **sink),
         ((prx_address)fn, (prx_address)user, OUT(sink)))
PRX_WRAP(sink_emit, (praxo_sink *sink, const char *event_json), (H(sink), event_json))
PRX_WRAP(sink_events, (const praxo_sink *sink, praxo_text **events_json), (H(sink), OUT(events_json)))
PRX_WRAP_FREE(sink)

PRX_WRAP(allowlist_new, (praxo_allowlist **allowlist), (OUT(allowlist)))
PRX_WRAP(allowlist_register, (praxo_allowlist *allowlist, const char *type), (H(allowlist), type))
PRX_WRAP_FREE(allowlist)
PRX_WRAP(checkpoint_marshal,
         (const praxo_allowlist *allowlist, const char *type, const char *value_json, praxo_text **envelope_json),
         (H(allowlist), type, value_json, OUT(envelope_json)))
PRX_WRAP(checkpoint_unmarshal,
         (const praxo_allowlist *allowlist, const char *envelope_json, praxo_text **type, praxo_text **value_json),
         (H(allowlist), envelope_json, OUT(type), OUT(value_json)))

PRX_WRAP(grants_new, (const char *grants_json, praxo_path_mode mode, praxo_grants **grants),
         (grants_json, mode, OUT(grants)))
PRX_WRAP(grants_check,
         (const praxo_grants *grants, const char *path, const char *need, int *allowed, praxo_text **reason),
         (H(grants), path, need, allowed, OUT(reason)))
PRX_WRAP_FREE(grants)
PRX_WRAP(path_normalize, (const char *path, praxo_text **normalized), (path, OUT(normalized)))

PRX_WRAP(call_limit_new, (int64_t model_limit, int64_t tool_limit, praxo_call_limit **limit),
         (model_limit, tool_limit, OUT(limit)))
PRX_WRAP(call_limit_model, (praxo_call_limit *limit), (H(limit)))
PRX_WRAP(call_limit_tool, (praxo_call_limit *limit), (H(limit)))
PRX_WRAP(call_limit_used, (const praxo_call_limit *limit, int64_t *models, int64_t *tools), (H(limit), models, tools))
PRX_WRAP_FREE(call_limit)
PRX_WRAP(selection_filter, (const char *selection_json, const char *tools_json, praxo_text **advertised_json),
         (selection_json, tools_json, OUT(advertised_json)))
PRX_WRAP(selection_check, (const char *selection_json, const char *name), (selection_json, name))
PRX_WRAP(fallback, (size_t count, praxo_attempt_fn fn, void *user, praxo_text **answer),
         (count, (prx_address)fn, (prx_address)user, OUT(answer)))

PRX_WRAP(plugin_validate, (const char *text, size_t length, const char *trust, praxo_text **manifest_json),
         (text, length, trust, OUT(manifest_json)))
PRX_WRAP(stream_kinds, (praxo_text **kinds_json), (OUT(kinds_json)))

#define MEASURED(text) (text), ((text) ? strlen(text) : 0)
#define WRAP_JSON_GETTER(name, type, output)                                            \
    praxo_status praxo_##name(const char *json, const char *pointer, type *value) {     \
        return PRX_STATUS(NULL, prx_##name(MEASURED(json), MEASURED(pointer), output)); \
    }

WRAP_JSON_GETTER(json_int, int64_t, value)
WRAP_JSON_GETTER(json_double, double, value)
WRAP_JSON_GETTER(json_bool, int, value)
WRAP_JSON_GETTER(json_string, praxo_text *, OUT(value))
WRAP_JSON_GETTER(json_raw, praxo_text *, OUT(value))
WRAP_JSON_GETTER(json_length, size_t, value)
WRAP_JSON_GETTER(json_items, praxo_text *, OUT(value))

praxo_status praxo_json_quote(const char *text, size_t length, praxo_text **quoted) {
    return PRX_STATUS(NULL, prx_json_quote(text, length, OUT(quoted)));
}
