!> Internal: text and JSON on their way to and from the library, which does the quoting, the decoding and the checking.
module praxo_text
    use, intrinsic :: iso_fortran_env, only: int64
    use praxo_c_ops
    use praxo_types, only: string_item, string_value
    implicit none
    private
    public :: text_buffer, json_list, c_text, widened, narrowed, quoted, unquoted, string_end, compact_json
    public :: json_number, string_at, raw_at, integer_at, items_of, names_json

    !> Joins texts, in time that is linear in their length.
    type :: text_buffer
        character(:), allocatable, private :: bytes
        integer(int64), private :: used = 0
    contains
        procedure :: append
        procedure :: text => joined
    end type

    !> Collects the items of an array.
    type :: json_list
        type(text_buffer), private :: items
    contains
        procedure :: add
        procedure :: json
    end type

    character, parameter :: backslash = achar(92), not_utf8 = char(255)

contains

    pure subroutine append(self, text)
        class(text_buffer), intent(inout) :: self
        character(*), intent(in) :: text
        integer(int64) :: last

        last = self%used + len(text, int64)
        if (.not. allocated(self%bytes)) self%bytes = ''
        if (last > len(self%bytes, int64)) self%bytes = self%bytes//repeat(' ', last)
        self%bytes(self%used + 1:last) = text
        self%used = last
    end subroutine

    pure function joined(self) result(text)
        class(text_buffer), intent(in) :: self
        character(:), allocatable :: text

        text = ''
        if (self%used > 0) text = self%bytes(:self%used)
    end function

    subroutine add(self, item)
        class(json_list), intent(inout) :: self
        character(*), intent(in) :: item

        if (self%items%used > 0) call self%items%append(',')
        call self%items%append(item)
    end subroutine

    function json(self) result(text)
        class(json_list), intent(in) :: self
        character(:), allocatable :: text

        text = '['//self%items%text()//']'
    end function

    !> A text as a C string. A NUL inside would cut it short, so it becomes a byte that makes the call fail.
    pure function c_text(value) result(text)
        character(*), intent(in) :: value
        character(:), allocatable :: text
        integer :: i

        text = value//c_null_char
        do i = 1, len(value)
            if (text(i:i) == c_null_char) text(i:i) = not_utf8
        end do
    end function

    !> Any bytes as UTF-8, by reading them as Latin-1: for the functions that have no way to refuse a text.
    pure function widened(bytes) result(text)
        character(*), intent(in) :: bytes
        character(:), allocatable :: text
        type(text_buffer) :: buffer
        integer :: i, code

        do i = 1, len(bytes)
            code = ichar(bytes(i:i))
            if (code < 128) then
                call buffer%append(bytes(i:i))
            else
                call buffer%append(char(192 + code/64)//char(128 + mod(code, 64)))
            end if
        end do
        text = buffer%text()
    end function

    !> The reverse of `widened`.
    pure function narrowed(text) result(bytes)
        character(*), intent(in) :: text
        character(:), allocatable :: bytes
        type(text_buffer) :: buffer
        integer :: i, code

        do i = 1, len(text)
            code = ichar(text(i:i))
            if (code < 128) call buffer%append(text(i:i))
            if (code >= 192) call buffer%append(char(64*(code - 192) + ichar(text(i + 1:i + 1)) - 128))
        end do
        bytes = buffer%text()
    end function

    !> Has the library check a text, and take the space from between its tokens.
    subroutine compact_json(raw, output, error)
        character(*), intent(in) :: raw
        character(:), allocatable, intent(out) :: output
        type(sdk_error), intent(out) :: error
        type(c_ptr) :: text, failure
        integer(c_int) :: status

        status = praxo_json_compact(raw, len(raw, c_size_t), text, failure)
        call take_output(status, text, failure, output, error)
    end subroutine

    !> Where the JSON string that opens at `first` closes; 0 if it does not, or if none opens there.
    pure integer function string_end(text, first) result(last)
        character(*), intent(in) :: text
        integer, intent(in) :: first

        if (first >= 1 .and. first < len(text)) then
            last = first + 1
            do while (text(first:first) == '"' .and. last <= len(text))
                if (text(last:last) == '"') return
                last = last + merge(2, 1, text(last:last) == backslash)
            end do
        end if
        last = 0
    end function

    !> The text of a JSON string that has been checked.
    function unquoted(literal) result(text)
        character(*), intent(in) :: literal
        character(:), allocatable :: text

        if (index(literal, backslash) == 0) then
            text = literal(2:len(literal) - 1)
        else
            text = string_at(literal, '')
        end if
    end function

    !> A text as a JSON string; an unallocated one is empty. For a text that is not UTF-8, it is a string that is not
    !> either, so that the call which receives it fails and says why.
    function quoted(value) result(text)
        character(*), intent(in), optional :: value
        character(:), allocatable :: text
        type(c_ptr) :: handle

        text = string_value(value)
        if (praxo_json_quote(text, len(text, c_size_t), handle) == 0) then
            text = take_text(handle)
        else
            text = '"'//not_utf8//'"'
        end if
    end function

    !> Unallocated names are none.
    function names_json(names) result(text)
        type(string_item), intent(in), optional :: names(:)
        character(:), allocatable :: text
        type(json_list) :: list
        integer :: i

        if (present(names)) then
            do i = 1, size(names)
                call list%add(quoted(names(i)%value))
            end do
        end if
        text = list%json()
    end function

    function json_number(value) result(text)
        integer(int64), intent(in) :: value
        character(:), allocatable :: text
        character(20) :: digits

        write (digits, '(i0)') value
        text = trim(digits)
    end function

    !> The string at a JSON Pointer, decoded; empty if there is none.
    function string_at(document, pointer) result(text)
        character(*), intent(in) :: document, pointer
        character(:), allocatable :: text
        type(c_ptr) :: handle

        text = ''
        if (praxo_json_string(c_text(document), pointer//c_null_char, handle) == 0) text = take_text(handle)
    end function

    !> The JSON at a pointer; empty if there is none.
    function raw_at(document, pointer) result(text)
        character(*), intent(in) :: document, pointer
        character(:), allocatable :: text
        type(c_ptr) :: handle

        text = ''
        if (praxo_json_raw(document//c_null_char, pointer//c_null_char, handle) == 0) text = take_text(handle)
    end function

    !> The integer at a pointer; 0 if there is none.
    integer(int64) function integer_at(document, pointer) result(value)
        character(*), intent(in) :: document, pointer

        if (praxo_json_int(document//c_null_char, pointer//c_null_char, value) /= 0) value = 0
    end function

    !> The items of an array, as JSON; none if it is no array.
    function items_of(array) result(items)
        character(*), intent(in) :: array
        type(string_item), allocatable :: items(:)
        character(:), allocatable :: listed
        type(c_ptr) :: handle
        integer :: total, first, length, i

        listed = ''
        if (praxo_json_items(array//c_null_char, c_null_char, handle) == 0) listed = take_text(handle)
        total = 0
        do i = 1, len(listed)
            if (listed(i:i) == c_null_char) total = total + 1
        end do
        allocate (items(total))
        first = 1
        do i = 1, total
            length = index(listed(first:), c_null_char) - 1
            items(i)%value = listed(first:first + length - 1)
            first = first + length + 1
        end do
    end function

end module
