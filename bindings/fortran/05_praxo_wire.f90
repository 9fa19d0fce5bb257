!> Internal: the values of praxo_types in the contract's wire shapes, and back.
module praxo_wire
    use praxo_text
    use praxo_types
    implicit none
    private
    public :: messages_json, spec_members, request_json, response_json, read_messages, read_specs, read_response
    public :: validation_error, read_violations

    !> praxo_schema makes it public.
    type :: validation_error
        character(:), allocatable :: path, message !< A path is written like $.items[0].name.
    end type

contains

    function message_json(item) result(text)
        type(message), intent(in) :: item
        character(:), allocatable :: text
        type(json_list) :: calls
        integer :: i

        if (allocated(item%tool_calls)) then
            do i = lbound(item%tool_calls, 1), ubound(item%tool_calls, 1)
                ! The arguments go in a string, so that malformed ones cannot spill into the message.
                call calls%add('{"id":'//quoted(item%tool_calls(i)%id)//',"name":'//quoted(item%tool_calls(i)%name)// &
                               ',"arguments":'//quoted(item%tool_calls(i)%arguments)//'}')
            end do
        end if
        text = '{"role":'//quoted(item%role)//',"content":'//quoted(item%content)// &
               ',"toolId":'//quoted(item%tool_call_id)//',"toolCalls":'//calls%json()//'}'
    end function

    !> Unallocated messages are none.
    function messages_json(messages) result(text)
        type(message), intent(in), optional :: messages(:)
        character(:), allocatable :: text
        type(json_list) :: list
        integer :: i

        if (present(messages)) then
            do i = 1, size(messages)
                call list%add(message_json(messages(i)))
            end do
        end if
        text = list%json()
    end function

    !> A tool's spec without its braces.
    function spec_members(spec) result(text)
        type(tool_spec), intent(in) :: spec
        character(:), allocatable :: text

        text = '"name":'//quoted(spec%name)//',"description":'//quoted(spec%description)
        if (string_value(spec%parameters) /= '') text = text//',"parameters":'//spec%parameters
    end function

    function request_json(req) result(text)
        type(request), intent(in) :: req
        character(:), allocatable :: text
        type(json_list) :: tools
        integer :: i

        if (allocated(req%tools)) then
            do i = lbound(req%tools, 1), ubound(req%tools, 1)
                call tools%add('{'//spec_members(req%tools(i))//'}')
            end do
        end if
        text = '{"messages":'//messages_json(req%messages)//',"tools":'//tools%json()//'}'
    end function

    function response_json(res) result(text)
        type(response), intent(in) :: res
        character(:), allocatable :: text

        text = '{"message":'//message_json(res%message)//',"usage":{"inputTokens":'// &
               json_number(res%usage%input_tokens)//',"outputTokens":'//json_number(res%usage%output_tokens)//'}}'
    end function

    subroutine read_message(text, item)
        character(*), intent(in) :: text
        type(message), intent(out) :: item
        type(string_item), allocatable :: calls(:)
        integer :: i

        item%role = string_at(text, '/role')
        item%content = string_at(text, '/content')
        item%tool_call_id = string_at(text, '/toolId')
        allocate (calls, source=items_of(raw_at(text, '/toolCalls')))
        allocate (item%tool_calls(size(calls)))
        do i = 1, size(calls)
            item%tool_calls(i)%id = string_at(calls(i)%value, '/id')
            item%tool_calls(i)%name = string_at(calls(i)%value, '/name')
            item%tool_calls(i)%arguments = raw_at(calls(i)%value, '/arguments')
        end do
    end subroutine

    !> Replaces all but the first `kept` messages with those of an array. `plain` tells, for each result that a tool
    !> has given in this run, whether it was plain text, which the library holds as a JSON string.
    subroutine read_messages(array, kept, messages, plain)
        character(*), intent(in) :: array
        integer, intent(in) :: kept
        type(message), allocatable, intent(inout) :: messages(:)
        logical, intent(in), optional :: plain(:)
        type(message), allocatable :: joined(:)
        type(string_item), allocatable :: items(:)
        integer :: i, result

        allocate (items, source=items_of(array))
        allocate (joined(kept + size(items)))
        do i = 1, kept
            call move_alloc(messages(i)%role, joined(i)%role)
            call move_alloc(messages(i)%content, joined(i)%content)
            call move_alloc(messages(i)%tool_call_id, joined(i)%tool_call_id)
            call move_alloc(messages(i)%tool_calls, joined(i)%tool_calls)
        end do
        result = 0
        if (present(plain)) result = size(plain)
        do i = size(items), 1, -1 ! compaction drops the oldest, so results are paired from the end
            associate (item => joined(kept + i))
                call read_message(items(i)%value, item)
                if (result == 0 .or. item%role /= 'tool') cycle
                if (raw_at(items(i)%value, '/isError') == 'true') cycle ! the library's refusal, not a tool's result
                if (plain(result) .and. string_end(item%content, 1) == len(item%content)) item%content = unquoted(item%content)
                result = result - 1
            end associate
        end do
        call move_alloc(joined, messages)
    end subroutine

    subroutine read_specs(array, specs)
        character(*), intent(in) :: array
        type(tool_spec), allocatable, intent(out) :: specs(:)
        type(string_item), allocatable :: items(:)
        integer :: i

        allocate (items, source=items_of(array))
        allocate (specs(size(items)))
        do i = 1, size(items)
            specs(i)%name = string_at(items(i)%value, '/name')
            specs(i)%description = string_at(items(i)%value, '/description')
            specs(i)%parameters = raw_at(items(i)%value, '/parameters')
        end do
    end subroutine

    subroutine read_response(text, res)
        character(*), intent(in) :: text
        type(response), intent(out) :: res

        call read_message(raw_at(text, '/message'), res%message)
        res%usage%input_tokens = integer_at(text, '/usage/inputTokens')
        res%usage%output_tokens = integer_at(text, '/usage/outputTokens')
    end subroutine

    subroutine read_violations(array, errors)
        character(*), intent(in) :: array
        type(validation_error), allocatable, intent(out) :: errors(:)
        type(string_item), allocatable :: items(:)
        integer :: i

        allocate (items, source=items_of(array))
        allocate (errors(size(items)))
        do i = 1, size(items)
            errors(i)%path = string_at(items(i)%value, '/path')
            errors(i)%message = string_at(items(i)%value, '/message')
        end do
    end subroutine

end module
