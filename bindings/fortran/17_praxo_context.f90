!> The contract's token estimate and compaction.
module praxo_context
    use, intrinsic :: iso_fortran_env, only: int64
    use praxo_c
    use praxo_types, only: message
    use praxo_wire, only: messages_json, read_messages
    implicit none
    private
    public :: context_budget, estimate_tokens

    type :: context_budget
        integer(int64) :: max_tokens = 0 !< No bound unless positive.
        integer :: keep_recent = 0 !< 4 unless positive.
    contains
        procedure :: compact
    end type

contains

    !> For messages that no model can be sent (an unknown role, bad UTF-8) it is huge(), which fits no budget.
    integer(int64) function estimate_tokens(messages) result(tokens)
        type(message), intent(in) :: messages(:)

        if (praxo_context_estimate(messages_json(messages)//c_null_char, tokens, c_null_ptr) /= 0) tokens = huge(tokens)
    end function

    !> Gives the system messages, a marker and the most recent others. If they cannot be made to fit, `ok` is false
    !> and `output` is empty.
    subroutine compact(self, messages, output, ok)
        class(context_budget), intent(in) :: self
        type(message), intent(in) :: messages(:)
        type(message), allocatable, intent(out) :: output(:)
        logical, intent(out) :: ok
        type(c_ptr) :: text

        ok = praxo_context_compact(messages_json(messages)//c_null_char, self%max_tokens, &
                                   int(self%keep_recent, c_int64_t), text, c_null_ptr) == 0
        if (ok) then
            call read_messages(take_text(text), 0, output)
        else
            allocate (output(0))
        end if
    end subroutine

end module
