!> What stands around a model and its tools: call limits, selection, fallback, structured output and redaction.
module praxo_middleware
    use praxo_call_limit
    use praxo_fallback_model
    use praxo_redaction
    use praxo_selection
    use praxo_structured
    implicit none
    private
    public :: call_limit, tool_selection, fallback_model, structured_model, structured_output, repair_interface
    public :: redact_pii, redact_json_pii, redact_email, redact_json_email
end module
