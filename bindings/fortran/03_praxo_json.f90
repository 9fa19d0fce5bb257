!> Internal: JSON on its way to and from the library, which does the quoting, the decoding and the checking.
module praxo_json
    use, intrinsic :: iso_fortran_env, only: int64
    use praxo_c
    use praxo_types, only: string_item, string_value
    implicit none
    private
    public :: json_list, quoted, json_number, string_at, raw_at, integer_at, items_of

    !> Collects the items of an array, in time that is linear in their length.
    type :: json_list
        character(:), allocatable, private :: buffer
        integer(int64), private :: used = 0
    contains
        procedure :: add
        procedure :: json
    end type

contains

    subroutine add(self, item)
        class(json_list), intent(inout) :: self
        character(*), intent(in) :: item
        integer(int64) :: last

        last = self%used + 1 + len(item, int64)
        if (.not. allocated(self%buffer)) self%buffer = ''
        if (last > len(self%buffer, int64)) self%buffer = self%buffer//repeat(' ', last)
        self%buffer(self%used + 1:last) = ','//item
        self%used = last
    end subroutine

    function json(self) result(text)
        class(json_list), intent(in) :: self
        character(:), allocatable :: text

        text = '[]'
        if (self%used > 0) text = '['//self%buffer(2:self%used)//']'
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
            text = '"'//char(255)//'"'
        end if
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
        if (praxo_json_string(document//c_null_char, pointer//c_null_char, handle) == 0) text = take_text(handle)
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
