!> UTF-8, and JSON's strings.
module praxo_unicode
    use praxo_c
    use praxo_text, only: compact_json, quoted, string_end, unquoted
    use praxo_types, only: sdk_error
    implicit none
    private
    public :: valid_utf8, unicode_length, quote_json, decode_json_string

contains

    logical function valid_utf8(text)
        character(*), intent(in) :: text
        type(c_ptr) :: handle

        valid_utf8 = praxo_json_quote(text, len(text, c_size_t), handle) == 0
        if (valid_utf8) call praxo_text_free(handle)
    end function

    !> In code points.
    pure integer function unicode_length(text) result(points)
        character(*), intent(in) :: text
        integer :: i

        points = len(text)
        do i = 1, len(text)
            if (ibits(ichar(text(i:i)), 6, 2) == 2) points = points - 1 ! a continuation byte
        end do
    end function

    !> A text as a JSON string, with its quotes. One that is not UTF-8 is JSON_INVALID.
    function quote_json(text, error) result(output)
        character(*), intent(in) :: text
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: output

        call compact_json(quoted(text), output, error)
    end function

    !> Decodes the JSON string whose opening quote is at `cursor`, and moves `cursor` past its closing one.
    subroutine decode_json_string(raw, cursor, text, error)
        character(*), intent(in) :: raw
        integer, intent(inout) :: cursor
        character(:), allocatable, intent(out) :: text
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: literal
        integer :: last

        text = ''
        last = string_end(raw, cursor)
        if (last == 0) then
            call fail(error, 'JSON_INVALID', 'no whole JSON string starts at the cursor')
            return
        end if
        call compact_json(raw(cursor:last), literal, error)
        if (error%failed()) return
        text = unquoted(literal)
        cursor = last + 1
    end subroutine

end module
