!> Internal: structured output, which praxo_middleware makes public.
module praxo_structured
    use praxo_c_ops
    use praxo_interfaces, only: model
    use praxo_schema, only: validate_schema
    use praxo_text, only: c_text, compact_json
    use praxo_types, only: request, response, string_value
    use praxo_wire, only: read_violations, validation_error
    implicit none
    private
    public :: structured_model, structured_output, repair_interface

    abstract interface
        !> Gives a new text in place of one that broke the schema. Attempts count from 1, and an empty text gives up.
        subroutine repair_interface(previous, errors, attempt, repaired, error)
            import
            character(*), intent(in) :: previous
            type(validation_error), intent(in) :: errors(:)
            integer, intent(in) :: attempt
            character(:), allocatable, intent(out) :: repaired
            type(sdk_error), intent(out) :: error
        end subroutine
    end interface

    !> Puts each answer of `provider` through structured_output. A turn that calls tools passes as it is.
    type, extends(model) :: structured_model
        class(model), pointer :: provider => null()
        character(:), allocatable :: schema
        integer :: max_repairs = 0
        procedure(repair_interface), pointer, nopass :: repair => null()
    contains
        procedure :: generate => generate_structured
    end type

    !> The callback's `user`.
    type :: repair_job
        procedure(repair_interface), pointer, nopass :: repair => null()
        type(sdk_error) :: error
    end type

contains

    recursive subroutine generate_structured(self, req, res, error)
        class(structured_model), intent(inout) :: self
        type(request), intent(in) :: req
        type(response), intent(out) :: res
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: json

        if (.not. (associated(self%provider) .and. allocated(self%schema))) then
            call fail(error, 'INVALID_REQUEST', 'a structured_model needs a provider and a schema')
            return
        end if
        call self%provider%generate(req, res, error)
        if (error%failed()) return
        if (allocated(res%message%tool_calls)) then
            if (size(res%message%tool_calls) > 0) return
        end if
        call apply_schema(self%schema, string_value(res%message%content), self%max_repairs, self%repair, json, error)
        if (.not. error%failed()) res%message%content = json
    end subroutine

    !> The JSON in `content`, or in one of up to `max_repairs` repairs, that satisfies the schema. Without any it fails
    !> with AGENT_STRUCTURED_OUTPUT, or with the error that `repair` gave.
    recursive function structured_output(schema, content, max_repairs, error, repair) result(output)
        character(*), intent(in) :: schema, content
        integer, intent(in) :: max_repairs
        type(sdk_error), intent(out) :: error
        procedure(repair_interface), optional :: repair
        character(:), allocatable :: output
        procedure(repair_interface), pointer :: given

        given => null()
        if (present(repair)) given => repair
        call apply_schema(schema, content, max_repairs, given, output, error)
    end function

    recursive subroutine apply_schema(schema, content, max_repairs, repair, output, error)
        character(*), intent(in) :: schema, content
        integer, intent(in) :: max_repairs
        procedure(repair_interface), pointer, intent(in) :: repair
        character(:), allocatable, intent(out) :: output
        type(sdk_error), intent(out) :: error
        type(repair_job), target :: job
        type(c_ptr) :: compiled, text, failure
        integer(c_int) :: status

        job%repair => repair
        compiled = c_null_ptr
        status = praxo_schema_new(c_text(schema), 'contract'//c_null_char, c_null_ptr, compiled, failure)
        if (status == 0) status = praxo_structured_apply(compiled, content, len(content, c_size_t), &
                                                         int(merge(max_repairs, 0, associated(job%repair)), c_int64_t), &
                                                         c_funloc(on_repair), c_loc(job), text, failure)
        call take_output(status, text, failure, output, error)
        call praxo_schema_free(compiled)
        if (job%error%failed()) error = job%error
        if (status == 0) call keep_only_json(schema, output, error)
    end subroutine

    !> The library also accepts JSON among prose or in a code fence, but a Fortran program parses the whole output.
    subroutine keep_only_json(schema, output, error)
        character(*), intent(in) :: schema
        character(:), allocatable, intent(inout) :: output
        type(sdk_error), intent(out) :: error
        type(validation_error), allocatable :: errors(:)
        character(:), allocatable :: json
        type(c_ptr) :: text, failure
        integer(c_int) :: status

        call compact_json(output, json, error)
        if (.not. error%failed()) return
        status = praxo_structured_extract(output, len(output, c_size_t), text, failure)
        call take_output(status, text, failure, output, error)
        call validate_schema(schema, output, errors, error)
        if (size(errors) == 0 .and. .not. error%failed()) return
        call fail(error, 'AGENT_STRUCTURED_OUTPUT', 'the answer holds other JSON beside that which satisfies its schema')
        output = ''
    end subroutine

    recursive integer(c_int) function on_repair(user, asked, reply) result(status) bind(c, name='')
        type(c_ptr), value :: user, reply
        type(c_repair), intent(in) :: asked
        type(repair_job), pointer :: job
        type(validation_error), allocatable :: errors(:)
        character(:), allocatable :: previous, repaired

        call c_f_pointer(user, job)
        previous = from_c(asked%output, asked%output_length)
        call read_violations(from_c(asked%errors), errors)
        call job%repair(previous, errors, int(asked%attempt), repaired, job%error)
        status = status_failed
        if (.not. job%error%failed()) status = praxo_reply_text(reply, c_text(string_value(repaired)))
    end function

end module
