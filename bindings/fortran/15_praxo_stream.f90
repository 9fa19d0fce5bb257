!> The contract's kinds of stream part. As in the Fortran Core, run_agent gives no parts.
module praxo_stream
    implicit none
    private
    public :: stream_part, stream_kinds

    !> Written out because programs use it in constant expressions. A test holds it to praxo_stream_kinds.
    character(*), parameter :: stream_kinds(*) = ['values    ', 'updates   ', 'messages  ', 'tasks     ', 'debug     ', &
                                                  'checkpoint']

    type :: stream_part
        character(:), allocatable :: kind, data
    end type

end module
