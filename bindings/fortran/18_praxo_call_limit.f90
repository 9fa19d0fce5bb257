!> Internal: call limits, which praxo_middleware makes public.
module praxo_call_limit
    use, intrinsic :: iso_fortran_env, only: int64
    use praxo_c_ops
    use praxo_types, only: same_string
    implicit none
    private
    public :: call_limit

    type :: run_calls
        character(:), allocatable :: run_id
        type(c_call_limit) :: calls
    end type

    !> Calls under one run id. A limit that is not positive is none.
    type :: call_limit
        integer(int64) :: model_limit = 0, tool_limit = 0
        type(run_calls), allocatable, private :: runs(:) ! a hash table, at most half full
        integer, private :: used = 0
    contains
        procedure :: check => check_limit
        procedure :: clear
    end type

contains

    !> Counts one call of the kind "model" or "tool", or fails with AGENT_MODEL_CALL_LIMIT or AGENT_TOOL_CALL_LIMIT.
    subroutine check_limit(self, run_id, kind, error)
        class(call_limit), intent(inout) :: self
        character(*), intent(in) :: run_id, kind
        type(sdk_error), intent(out) :: error
        type(c_ptr) :: code
        integer :: at

        call find_run(self, run_id, at)
        self%runs(at)%calls%model_limit = clamped(self%model_limit)
        self%runs(at)%calls%tool_limit = clamped(self%tool_limit)
        select case (kind)
        case ('model')
            code = px_call_limit_model(self%runs(at)%calls)
        case ('tool')
            code = px_call_limit_tool(self%runs(at)%calls)
        case default
            call fail(error, 'INVALID_REQUEST', 'the kind of a call is "model" or "tool", not "'//kind//'"')
            return
        end select
        if (c_associated(code)) call fail(error, from_c(code), 'run "'//run_id//'" may make no more '//trim(kind)//' calls')
    end subroutine

    pure integer(c_int) function clamped(limit)
        integer(int64), intent(in) :: limit

        clamped = int(max(0_int64, min(limit, int(huge(clamped), int64))), c_int)
    end function

    !> Gives the place of a run's counts, which start at 0.
    subroutine find_run(self, run_id, at)
        class(call_limit), intent(inout) :: self
        character(*), intent(in) :: run_id
        integer, intent(out) :: at
        type(run_calls), allocatable :: grown(:)
        integer :: i

        if (.not. allocated(self%runs)) allocate (self%runs(8))
        if (2*self%used >= size(self%runs)) then
            allocate (grown(2*size(self%runs)))
            do i = 1, size(self%runs)
                if (.not. allocated(self%runs(i)%run_id)) cycle
                at = place(grown, self%runs(i)%run_id)
                grown(at) = self%runs(i)
            end do
            call move_alloc(grown, self%runs)
        end if
        at = place(self%runs, run_id)
        if (allocated(self%runs(at)%run_id)) return
        self%runs(at)%run_id = run_id
        self%used = self%used + 1
    end subroutine

    !> Where an id is in the table, or the free place where it belongs. The hash is FNV-1a.
    pure integer function place(runs, run_id)
        type(run_calls), intent(in) :: runs(:)
        character(*), intent(in) :: run_id
        integer(int64) :: hash
        integer :: i

        hash = 2166136261_int64
        do i = 1, len(run_id)
            hash = mod(ieor(hash, ichar(run_id(i:i), int64))*16777619, 2_int64**32)
        end do
        place = int(mod(hash, size(runs, kind=int64))) + 1
        do while (allocated(runs(place)%run_id))
            if (same_string(runs(place)%run_id, run_id)) return
            place = mod(place, size(runs)) + 1
        end do
    end function

    !> Forgets the counts of every run.
    subroutine clear(self)
        class(call_limit), intent(inout) :: self

        if (allocated(self%runs)) deallocate (self%runs)
        self%used = 0
    end subroutine

end module
