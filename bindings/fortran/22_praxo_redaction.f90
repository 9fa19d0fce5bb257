!> Internal: redaction, which praxo_middleware makes public.
module praxo_redaction
    use praxo_c_ops
    use praxo_text, only: compact_json, narrowed, widened
    use praxo_unicode, only: valid_utf8
    implicit none
    private
    public :: redact_pii, redact_json_pii, redact_email, redact_json_email

contains

    !> Replaces email addresses, and social security, card and phone numbers, with [REDACTED:rule].
    function redact_pii(text) result(output)
        character(*), intent(in) :: text
        character(:), allocatable :: output
        type(sdk_error) :: ignored

        if (valid_utf8(text)) then
            call redact(text, .false., output, ignored)
        else
            call redact(widened(text), .false., output, ignored)
            output = narrowed(output)
        end if
    end function

    !> The same in the strings and keys of a JSON text, which comes out compact.
    function redact_json_pii(raw, error) result(output)
        character(*), intent(in) :: raw
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: output, json

        output = ''
        call compact_json(raw, json, error)
        if (.not. error%failed()) call redact(json, .true., output, error)
    end function

    !> The same as redact_pii.
    function redact_email(text) result(output)
        character(*), intent(in) :: text
        character(:), allocatable :: output

        output = redact_pii(text)
    end function

    !> The same as redact_json_pii.
    function redact_json_email(raw, error) result(output)
        character(*), intent(in) :: raw
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: output

        output = redact_json_pii(raw, error)
    end function

    subroutine redact(input, is_json, output, error)
        character(*), intent(in) :: input
        logical, intent(in) :: is_json
        character(:), allocatable, intent(out) :: output
        type(sdk_error), intent(out) :: error
        type(c_ptr) :: redactor, text, failure
        integer(c_int) :: status

        redactor = c_null_ptr
        status = praxo_redactor_new(1_c_int, '{"dialect":"contract"}'//c_null_char, redactor, failure)
        if (status == 0 .and. is_json) then
            status = praxo_redact_json(redactor, input, len(input, c_size_t), text, failure)
        else if (status == 0) then
            status = praxo_redact_text(redactor, input, len(input, c_size_t), text, failure)
        end if
        call take_output(status, text, failure, output, error)
        call praxo_redactor_free(redactor)
    end subroutine

end module
