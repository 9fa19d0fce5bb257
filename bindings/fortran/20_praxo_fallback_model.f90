!> Internal: the fallback between models, which praxo_middleware makes public.
module praxo_fallback_model
    use praxo_c_ops
    use praxo_interfaces, only: model
    use praxo_types, only: request, response
    implicit none
    private
    public :: fallback_model

    !> Asks `fallback` when `primary` fails. The error is that of the last one asked.
    type, extends(model) :: fallback_model
        class(model), pointer :: primary => null(), fallback => null()
    contains
        procedure :: generate => generate_with_fallback
    end type

    !> The callback's `user`.
    type :: fallback_job
        class(fallback_model), pointer :: models
        type(request), pointer :: req
        type(response), pointer :: res
        type(sdk_error) :: error
    end type

contains

    recursive subroutine generate_with_fallback(self, req, res, error)
        class(fallback_model), intent(inout) :: self
        type(request), intent(in) :: req
        type(response), intent(out) :: res
        type(sdk_error), intent(out) :: error

        if (associated(self%primary)) then
            call try_in_turn(self, req, res, error)
        else
            call fail(error, 'INVALID_REQUEST', 'a fallback_model needs a primary')
        end if
    end subroutine

    !> Apart from the binding, whose arguments cannot be targets.
    recursive subroutine try_in_turn(models, req, res, error)
        class(fallback_model), target, intent(inout) :: models
        type(request), target, intent(in) :: req
        type(response), target, intent(out) :: res
        type(sdk_error), intent(out) :: error
        type(fallback_job), target :: job
        type(c_ptr) :: text, failure
        integer(c_int) :: status

        job%models => models
        job%req => req
        job%res => res
        status = praxo_fallback(merge(2_c_size_t, 1_c_size_t, associated(models%fallback)), c_funloc(on_attempt), &
                                c_loc(job), text, failure)
        if (status == 0) call praxo_text_free(text)
        call take_error(status, failure, error)
        if (job%error%failed()) error = job%error
    end subroutine

    recursive integer(c_int) function on_attempt(user, candidate, reply) result(status) bind(c, name='')
        type(c_ptr), value :: user, reply
        integer(c_size_t), value :: candidate
        type(fallback_job), pointer :: job

        call c_f_pointer(user, job)
        if (candidate == 0) then
            call job%models%primary%generate(job%req, job%res, job%error)
        else
            call job%models%fallback%generate(job%req, job%res, job%error)
        end if
        status = status_failed
        if (.not. job%error%failed()) status = praxo_reply_text(reply, c_null_char)
    end function

end module
