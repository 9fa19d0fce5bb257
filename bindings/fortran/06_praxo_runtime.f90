!> The contract's three sinks. They are Fortran through and through, because programs read and set their components.
module praxo_runtime
    use praxo_interfaces, only: event_sink
    use praxo_types, only: event
    implicit none
    private
    public :: recording_sink, filter_sink, multi_sink

    !> Keeps every event. `items` is allocated from the first on.
    type, extends(event_sink) :: recording_sink
        type(event), allocatable :: items(:)
    contains
        procedure :: emit => record
    end type

    !> Forwards the listed kinds: all while `kinds` is unallocated, and none if it is empty.
    type, extends(event_sink) :: filter_sink
        class(event_sink), pointer :: target => null()
        character(:), allocatable :: kinds(:)
    contains
        procedure :: emit => filter
    end type

    type :: link
        class(event_sink), pointer :: target => null()
    end type

    !> Gives each event to several sinks, in order.
    type, extends(event_sink) :: multi_sink
        type(link), allocatable, private :: links(:)
    contains
        procedure :: add
        procedure :: emit => broadcast
    end type

contains

    subroutine record(self, item)
        class(recording_sink), intent(inout) :: self
        type(event), intent(in) :: item
        type(event), allocatable :: grown(:)
        integer :: i

        if (.not. allocated(self%items)) allocate (self%items(0))
        allocate (grown(size(self%items) + 1))
        grown(size(grown)) = item
        do i = 1, size(self%items)
            call move_event(self%items(lbound(self%items, 1) + i - 1), grown(i))
        end do
        call move_alloc(grown, self%items)
    end subroutine

    subroutine move_event(from, to)
        type(event), intent(inout) :: from, to

        call move_alloc(from%kind, to%kind)
        call move_alloc(from%session_id, to%session_id)
        call move_alloc(from%run_id, to%run_id)
        call move_alloc(from%tool_name, to%tool_name)
        call move_alloc(from%arguments, to%arguments)
    end subroutine

    recursive subroutine filter(self, item)
        class(filter_sink), intent(inout) :: self
        type(event), intent(in) :: item

        if (.not. associated(self%target)) return
        if (allocated(self%kinds)) then
            if (.not. allocated(item%kind)) return
            if (.not. any(self%kinds == item%kind)) return ! an array pads its shorter texts, which == allows for
        end if
        call self%target%emit(item)
    end subroutine

    !> `target` must have the TARGET attribute, and outlive its use.
    subroutine add(self, target)
        class(multi_sink), intent(inout) :: self
        class(event_sink), target, intent(inout) :: target
        type(link) :: added

        added%target => target
        if (.not. allocated(self%links)) allocate (self%links(0))
        self%links = [self%links, added]
    end subroutine

    recursive subroutine broadcast(self, item)
        class(multi_sink), intent(inout) :: self
        type(event), intent(in) :: item
        integer :: i

        if (.not. allocated(self%links)) return
        do i = 1, size(self%links)
            call self%links(i)%target%emit(item)
        end do
    end subroutine

end module
