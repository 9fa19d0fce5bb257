!> Bounds on a run, which run_agent hands to the library.
module praxo_middleware
    use, intrinsic :: iso_fortran_env, only: int64
    use praxo_types, only: string_item
    implicit none
    private
    public :: call_limit, tool_selection

    !> Calls in one run. A limit that is not positive is none.
    type :: call_limit
        integer(int64) :: model_limit = 0, tool_limit = 0
    end type

    !> The only tools to offer: all while `selected` is unallocated, and none if it is empty.
    type :: tool_selection
        type(string_item), allocatable :: selected(:)
    end type

end module
