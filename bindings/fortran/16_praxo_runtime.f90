!> The contract's three sinks, which are Fortran through and through because programs read and set their components;
!> and memory.
module praxo_runtime
    use praxo_c_ops
    use praxo_interfaces, only: event_sink
    use praxo_text, only: json_number, text_buffer, widened
    use praxo_types, only: event, same_string, string_value
    use praxo_unicode, only: valid_utf8
    implicit none
    private
    public :: recording_sink, filter_sink, multi_sink, memory_record, memory_store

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

    type :: memory_record
        character(:), allocatable :: id, frame, content, created_at
    end type

    type :: memory_slot
        character(:), allocatable :: session_id
        type(memory_record) :: record
        character(:), allocatable :: strings ! what the library searches: the slot's number, the content and the time
    end type

    !> Keeps records as they are given, by session.
    type :: memory_store
        type(memory_slot), allocatable, private :: slots(:)
        integer, private :: used = 0
    contains
        procedure :: put
        procedure :: search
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

    subroutine put(self, session_id, record)
        class(memory_store), intent(inout) :: self
        character(*), intent(in) :: session_id
        type(memory_record), intent(in) :: record
        type(memory_slot), allocatable :: grown(:)

        if (.not. allocated(self%slots)) allocate (self%slots(4))
        if (self%used == size(self%slots)) then
            allocate (grown(2*self%used))
            grown(:self%used) = self%slots
            call move_alloc(grown, self%slots)
        end if
        self%used = self%used + 1
        self%slots(self%used)%session_id = session_id
        self%slots(self%used)%record = record
        self%slots(self%used)%strings = json_number(int(self%used, c_int64_t))//c_null_char// &
                                        searchable(string_value(record%content))//searchable(string_value(record%created_at))
    end subroutine

    !> The session's records that hold `query` in any case, newest first; at most `limit` if that is positive.
    function search(self, session_id, query, limit) result(records)
        class(memory_store), intent(in) :: self
        character(*), intent(in) :: session_id, query
        integer, intent(in) :: limit
        type(memory_record), allocatable :: records(:)
        character(:), allocatable, target :: strings
        character(:), allocatable :: number
        type(c_memory_record), allocatable, target :: candidates(:)
        type(c_memory_record), pointer :: found(:)
        type(text_buffer) :: buffer
        type(c_arena) :: arena
        type(c_ptr) :: address, empty
        integer(c_size_t) :: total, first, matches
        integer :: i, at

        total = 0
        call buffer%append(c_null_char)
        do i = 1, self%used
            if (.not. same_string(self%slots(i)%session_id, session_id)) cycle
            call buffer%append(self%slots(i)%strings)
            total = total + 1
        end do
        strings = buffer%text()
        first = 1
        call next_string(empty)
        allocate (candidates(total + 1)) ! C_LOC takes no empty array
        do i = 1, int(total)
            candidates(i)%session = empty
            candidates(i)%frame = empty
            call next_string(candidates(i)%id)
            call next_string(candidates(i)%content)
            call next_string(candidates(i)%created_at)
        end do

        call px_arena_init(arena)
        matches = px_memory_search(arena, c_memory_store(c_loc(candidates), total, 0), c_null_char, searchable(query), &
                                   int(limit, c_int), address)
        allocate (records(matches))
        do i = 1, size(records)
            call c_f_pointer(address, found, [matches])
            number = from_c(found(i)%id)
            read (number, *) at
            records(i) = self%slots(at)%record
        end do
        call px_arena_free(arena)
    contains
        subroutine next_string(string)
            type(c_ptr), intent(out) :: string

            string = c_loc(strings(first:first))
            first = first + c_strlen(string) + 1
        end subroutine
    end function

    !> A text as a string of praxo_core.h, in which the bytes C0 80 stand for a NUL.
    function searchable(value) result(string)
        character(*), intent(in) :: value
        character(:), allocatable :: string, text
        type(text_buffer) :: buffer
        integer :: first, length

        text = value
        if (.not. valid_utf8(text)) text = widened(text)
        first = 1
        do
            length = index(text(first:), c_null_char)
            if (length == 0) exit
            call buffer%append(text(first:first + length - 2)//char(192)//char(128))
            first = first + length
        end do
        string = buffer%text()//text(first:)//c_null_char
    end function

end module
