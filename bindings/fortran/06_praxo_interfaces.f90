!> What a program extends to supply a model, a tool, a policy or a sink; and the registry of tools.
module praxo_interfaces
    use praxo_c, only: fail
    use praxo_types
    implicit none
    private
    public :: model, tool, policy, event_sink, registry

    type, abstract :: model
    contains
        procedure(model_generate), deferred :: generate
    end type

    type, abstract :: tool
        type(tool_spec) :: spec
    contains
        procedure(tool_invoke), deferred :: invoke
    end type

    type, abstract :: policy
    contains
        procedure(policy_check), deferred :: check
    end type

    type, abstract :: event_sink
    contains
        procedure(sink_emit), deferred :: emit
    end type

    abstract interface
        subroutine model_generate(self, req, res, error)
            import
            class(model), intent(inout) :: self
            type(request), intent(in) :: req
            type(response), intent(out) :: res
            type(sdk_error), intent(out) :: error
        end subroutine

        !> `output` is JSON or plain text.
        subroutine tool_invoke(self, arguments, output, error)
            import
            class(tool), intent(inout) :: self
            character(*), intent(in) :: arguments
            character(:), allocatable, intent(out) :: output
            type(sdk_error), intent(out) :: error
        end subroutine

        function policy_check(self, item) result(verdict)
            import
            class(policy), intent(inout) :: self
            type(action), intent(in) :: item
            type(decision) :: verdict
        end function

        subroutine sink_emit(self, item)
            import
            class(event_sink), intent(inout) :: self
            type(event), intent(in) :: item
        end subroutine
    end interface

    type :: slot
        class(tool), allocatable :: item
    end type

    type :: registry
        type(slot), allocatable, private :: slots(:)
    contains
        procedure :: register
        procedure :: invoke
        procedure :: specs
        procedure :: has
    end type

contains

    pure integer function tool_count(self)
        class(registry), intent(in) :: self

        tool_count = 0
        if (allocated(self%slots)) tool_count = size(self%slots)
    end function

    !> Where the named tool is, or 0.
    pure integer function place(self, name)
        class(registry), intent(in) :: self
        character(*), intent(in) :: name

        do place = tool_count(self), 1, -1
            if (same_string(self%slots(place)%item%spec%name, name)) return
        end do
    end function

    !> Keeps a copy of a tool, in place of any with its name. A blank name is INVALID_REQUEST.
    subroutine register(self, item, error)
        class(registry), intent(inout) :: self
        class(tool), intent(in) :: item
        type(sdk_error), intent(out) :: error
        class(tool), allocatable :: copy
        integer :: at

        if (string_value(item%spec%name) == '') then
            call fail(error, 'INVALID_REQUEST', 'a tool needs a name')
            return
        end if
        allocate (copy, source=item)
        at = place(self, item%spec%name)
        if (at == 0) call make_room(self, item%spec%name, at)
        call move_alloc(copy, self%slots(at)%item)
    end subroutine

    !> Adds an empty slot where a name sorts.
    subroutine make_room(self, name, at)
        class(registry), intent(inout) :: self
        character(*), intent(in) :: name
        integer, intent(out) :: at
        type(slot), allocatable :: grown(:)
        integer :: i

        allocate (grown(tool_count(self) + 1))
        at = 1
        do i = 1, tool_count(self)
            if (self%slots(i)%item%spec%name <= name) at = i + 1
            call move_alloc(self%slots(i)%item, grown(merge(i, i + 1, i < at))%item)
        end do
        call move_alloc(grown, self%slots)
    end subroutine

    !> Runs the registry's copy of a tool. An unknown name is TOOL_NOT_FOUND.
    recursive subroutine invoke(self, name, arguments, output, error)
        class(registry), intent(inout) :: self
        character(*), intent(in) :: name, arguments
        character(:), allocatable, intent(out) :: output
        type(sdk_error), intent(out) :: error
        integer :: at

        at = place(self, name)
        if (at > 0) then
            call self%slots(at)%item%invoke(arguments, output, error)
        else
            call fail(error, 'TOOL_NOT_FOUND', 'there is no tool named "'//name//'"')
        end if
        if (.not. allocated(output)) output = ''
    end subroutine

    !> Sorted by name.
    pure function specs(self) result(list)
        class(registry), intent(in) :: self
        type(tool_spec), allocatable :: list(:)
        integer :: i

        allocate (list(tool_count(self)))
        do i = 1, size(list)
            list(i) = self%slots(i)%item%spec
        end do
    end function

    pure logical function has(self, name)
        class(registry), intent(in) :: self
        character(*), intent(in) :: name

        has = place(self, name) > 0
    end function

end module
