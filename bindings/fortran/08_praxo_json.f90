!> JSON as a list of nodes, in which the root is 1, a parent comes before its children, and 0 is no node.
!> The library checks, decodes, quotes and compares; this module only lays the values out.
module praxo_json
    use, intrinsic :: iso_fortran_env, only: real64
    use praxo_c_ops
    use praxo_text, only: c_text, compact_json, quoted, string_end, text_buffer, unquoted
    use praxo_types, only: same_string, string_value
    implicit none
    private
    public :: json_node, json_document, parse_json, encode_json, json_equal
    public :: json_get, json_children, json_kind, json_text, json_real

    type :: json_node
        character :: kind = 'Z' !< O object, A array, S string, N number, T true, F false, Z null.
        integer :: parent = 0
        character(:), allocatable :: name, text !< A member's key; a string decoded, or another scalar as written.
        integer, private :: place = 0, last = 0 ! where parse_json put it and its last descendant
    end type

    type :: json_document
        type(json_node), allocatable :: nodes(:)
    end type

    character(*), parameter :: number_bytes = '+-.0123456789Ee'

contains

    !> After a failure, which is JSON_INVALID or JSON_CAPACITY, the document has no nodes.
    subroutine parse_json(raw, doc, error)
        character(*), intent(in) :: raw
        type(json_document), intent(out) :: doc
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: json, key
        integer :: first, last, parent, made

        call compact_json(raw, json, error)
        allocate (doc%nodes(count_values(json)))
        key = ''
        parent = 0
        made = 0
        last = 0
        do while (last < len(json))
            first = last + 1
            last = token_end(json, first)
            if (is_key(json, last)) then
                key = unquoted(json(first:last))
            else if (scan(json(first:first), ']}') > 0) then
                doc%nodes(parent)%last = made
                parent = doc%nodes(parent)%parent
            else if (scan(json(first:first), ',:') == 0) then
                made = made + 1
                call read_value(json(first:last), doc%nodes(made))
                doc%nodes(made)%name = key
                doc%nodes(made)%parent = parent
                doc%nodes(made)%place = made
                if (is_container(doc, made)) parent = made
                key = ''
            end if
        end do
    end subroutine

    !> Where a token of compact JSON ends.
    pure integer function token_end(json, first) result(last)
        character(*), intent(in) :: json
        integer, intent(in) :: first

        select case (json(first:first))
        case ('"')
            last = string_end(json, first)
        case ('{', '}', '[', ']', ',', ':')
            last = first
        case default
            last = first + scan(json(first:), ',]}') - 2
            if (last < first) last = len(json)
        end select
    end function

    pure logical function is_key(json, last)
        character(*), intent(in) :: json
        integer, intent(in) :: last

        is_key = json(last + 1:min(last + 1, len(json))) == ':'
    end function

    pure integer function count_values(json) result(total)
        character(*), intent(in) :: json
        integer :: last

        total = 0
        last = 0
        do while (last < len(json))
            last = token_end(json, last + 1)
            if (scan(json(last:last), ']},:') == 0 .and. .not. is_key(json, last)) total = total + 1
        end do
    end function

    subroutine read_value(token, node)
        character(*), intent(in) :: token
        type(json_node), intent(inout) :: node
        character(*), parameter :: kinds = 'NOASTFZ'
        integer :: at

        at = 1 + index('{["tfn', token(1:1))
        node%kind = kinds(at:at)
        select case (node%kind)
        case ('O', 'A')
            node%text = ''
        case ('S')
            node%text = unquoted(token)
        case default
            node%text = token
        end select
    end subroutine

    !> A space if there is no such node.
    pure function json_kind(doc, node) result(kind)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: node
        character :: kind

        kind = ' '
        if (allocated(doc%nodes)) then
            if (node >= 1 .and. node <= size(doc%nodes)) kind = doc%nodes(node)%kind
        end if
    end function

    pure logical function is_container(doc, node)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: node

        is_container = scan(json_kind(doc, node), 'OA') > 0
    end function

    pure function json_text(doc, node) result(text)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: node
        character(:), allocatable :: text

        text = ''
        if (json_kind(doc, node) /= ' ') text = string_value(doc%nodes(node)%text)
    end function

    !> `ok` is false for what is no number, or is beyond the range of real64.
    function json_real(doc, node, ok) result(value)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: node
        logical, intent(out) :: ok
        real(real64) :: value

        value = 0
        ok = json_kind(doc, node) == 'N'
        if (ok) ok = praxo_json_double(c_text(json_text(doc, node)), c_null_char, value) == 0
    end function

    !> An array's items or an object's members, in order. They are looked for among the nodes that were parsed inside
    !> `parent`, and those that a program has since added or shifted, so that walking a document is not quadratic.
    pure function json_children(doc, parent) result(children)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: parent
        integer, allocatable :: children(:)
        integer :: parsed, last

        if (.not. is_container(doc, parent)) then
            allocate (children(0))
            return
        end if
        do parsed = size(doc%nodes), parent + 1, -1
            if (doc%nodes(parsed)%place == parsed) exit
        end do
        last = parsed
        if (doc%nodes(parent)%place == parent) last = min(last, doc%nodes(parent)%last)
        children = [among(parent + 1, last), among(parsed + 1, size(doc%nodes))]
    contains
        pure function among(first, last) result(found)
            integer, intent(in) :: first, last
            integer, allocatable :: found(:)
            integer :: i, total

            allocate (found(count(doc%nodes(first:last)%parent == parent)))
            total = 0
            do i = first, last
                if (doc%nodes(i)%parent /= parent) cycle
                total = total + 1
                found(total) = i
            end do
        end function
    end function

    !> An object's last member with this key, or 0.
    pure integer function json_get(doc, parent, name) result(node)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: parent
        character(*), intent(in) :: name
        integer, allocatable :: members(:)
        integer :: i

        if (json_kind(doc, parent) == 'O') then
            allocate (members, source=json_children(doc, parent))
            do i = size(members), 1, -1
                node = members(i)
                if (same_string(string_value(doc%nodes(node)%name), name)) return
            end do
        end if
        node = 0
    end function

    !> A node as compact JSON. Nodes that make no JSON are JSON_INVALID.
    function encode_json(doc, node, error) result(output)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: node
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: output

        call compact_json(written(doc, node), output, error)
    end function

    !> Numbers compare as decimals, and the order of keys does not count.
    logical function json_equal(a, ai, b, bi) result(equal)
        type(json_document), intent(in) :: a, b
        integer, intent(in) :: ai, bi
        character(:), allocatable :: first, second
        integer(c_int) :: verdict

        first = written(a, ai)
        second = written(b, bi)
        equal = praxo_json_equal(first, len(first, c_size_t), second, len(second, c_size_t), verdict, c_null_ptr) == 0
        if (equal) equal = verdict /= 0
    end function

    !> Not yet checked: a bad node is written as "?", which the library refuses.
    function written(doc, node) result(text)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: node
        character(:), allocatable :: text
        type(text_buffer) :: buffer

        call write_node(doc, node, buffer)
        text = buffer%text()
    end function

    recursive subroutine write_node(doc, node, buffer)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: node
        type(text_buffer), intent(inout) :: buffer
        integer, allocatable :: children(:)
        character(:), allocatable :: digits
        logical :: is_object
        integer :: i

        select case (json_kind(doc, node))
        case ('O', 'A')
            is_object = json_kind(doc, node) == 'O'
            allocate (children, source=json_children(doc, node))
            call buffer%append(merge('{', '[', is_object))
            do i = 1, size(children)
                if (i > 1) call buffer%append(',')
                if (is_object) call buffer%append(quoted(doc%nodes(children(i))%name)//':')
                call write_node(doc, children(i), buffer)
            end do
            call buffer%append(merge('}', ']', is_object))
        case ('S')
            call buffer%append(quoted(doc%nodes(node)%text))
        case ('N')
            digits = trim(adjustl(json_text(doc, node))) ! an internal WRITE pads
            if (len(digits) == 0 .or. verify(digits, number_bytes) > 0) digits = '?'
            call buffer%append(digits)
        case ('T')
            call buffer%append('true')
        case ('F')
            call buffer%append('false')
        case ('Z')
            call buffer%append('null')
        case default
            call buffer%append('?')
        end select
    end subroutine

end module
