!> Internal: the selection of tools, which praxo_middleware makes public.
module praxo_selection
    use praxo_c_ops
    use praxo_text, only: c_text, items_of, json_list, names_json, quoted
    use praxo_types, only: string_item, tool_spec
    implicit none
    private
    public :: tool_selection

    !> The only tools to offer. While `selected` is unallocated or empty, there are none.
    type :: tool_selection
        type(string_item), allocatable :: selected(:)
    contains
        procedure :: check => check_selection
        procedure :: advertised
    end type

contains

    !> Fails with AGENT_TOOL_NOT_SELECTED unless the tool is selected.
    subroutine check_selection(self, name, error)
        class(tool_selection), intent(in) :: self
        character(*), intent(in) :: name
        type(sdk_error), intent(out) :: error
        type(c_ptr) :: failure
        integer(c_int) :: status

        status = praxo_selection_check(c_text(names_json(self%selected)), c_text(name), failure)
        call take_error(status, failure, error)
        call rename_error(error, 'INVALID_ARGUMENT', 'AGENT_TOOL_NOT_SELECTED')
    end subroutine

    !> The selected ones of `specs`, in their own order.
    function advertised(self, specs) result(output)
        class(tool_selection), intent(in) :: self
        type(tool_spec), intent(in) :: specs(:)
        type(tool_spec), allocatable :: output(:)
        type(string_item), allocatable :: kept(:)
        character(:), allocatable :: listed
        type(json_list) :: names
        type(c_ptr) :: text, failure
        type(sdk_error) :: ignored
        integer(c_int) :: status
        integer :: i, next

        do i = 1, size(specs)
            call names%add(quoted(specs(i)%name))
        end do
        status = praxo_selection_filter(c_text(names_json(self%selected)), c_text(names%json()), text, failure)
        call take_output(status, text, failure, listed, ignored)
        allocate (kept, source=items_of(listed))
        allocate (output(size(kept)))
        next = 1
        do i = 1, size(specs)
            if (next > size(kept)) exit
            if (quoted(specs(i)%name) /= kept(next)%value) cycle
            output(next) = specs(i)
            next = next + 1
        end do
    end function

end module
