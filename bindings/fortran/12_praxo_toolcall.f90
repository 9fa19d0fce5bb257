!> Tool calls that a model wrote in its text.
module praxo_toolcall
    use praxo_c_ops
    use praxo_text, only: compact_json, narrowed, raw_at, string_at, widened
    use praxo_unicode, only: valid_utf8
    implicit none
    private
    public :: parsed_tool_call, parse_tool_call, parse_input_json, strip_markup

    !> What the text does not give is empty, except that `input` is then {}.
    type :: parsed_tool_call
        logical :: found = .false.
        character(:), allocatable :: name, input, call_id, operation, resource, risk, reason, idempotency_key
    end type

contains

    !> A JSON object, made compact. Any other value is INVALID_REQUEST.
    function parse_input_json(raw, error) result(output)
        character(*), intent(in) :: raw
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: output

        call compact_json(raw, output, error)
        if (error%failed() .or. index(output, '{') == 1) return
        call fail(error, 'INVALID_REQUEST', 'the input of a tool must be a JSON object')
        output = ''
    end function

    function parse_tool_call(content) result(parsed)
        character(*), intent(in) :: content
        type(parsed_tool_call) :: parsed
        character(:), allocatable :: json
        type(c_ptr) :: text, failure
        type(sdk_error) :: ignored
        integer(c_int) :: status

        status = praxo_toolcall_parse(content, len(content, c_size_t), text, failure)
        call take_output(status, text, failure, json, ignored)
        parsed%found = index(json, '{') == 1
        parsed%name = string_at(json, '/name')
        parsed%input = '{}'
        parsed%call_id = ''
        if (parsed%found) then
            call compact_json(raw_at(json, '/input'), parsed%input, ignored)
            parsed%call_id = string_at(content, '/call_id') ! the library's "id" is one of its own making
        end if
        parsed%operation = string_at(json, '/operation')
        parsed%resource = string_at(json, '/resource')
        parsed%risk = string_at(json, '/risk')
        parsed%reason = string_at(json, '/reason')
        parsed%idempotency_key = string_at(json, '/idempotency_key')
    end function

    !> The text without the markup of calls, trimmed.
    function strip_markup(content) result(output)
        character(*), intent(in) :: content
        character(:), allocatable :: output

        if (valid_utf8(content)) then
            output = stripped(content)
        else
            output = narrowed(stripped(widened(content)))
        end if
    end function

    function stripped(content) result(output)
        character(*), intent(in) :: content
        character(:), allocatable :: output
        type(c_ptr) :: text, failure
        type(sdk_error) :: ignored
        integer(c_int) :: status

        status = praxo_toolcall_strip(content, len(content, c_size_t), text, failure)
        call take_output(status, text, failure, output, ignored)
    end function

end module
