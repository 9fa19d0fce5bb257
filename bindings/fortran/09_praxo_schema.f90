!> Validation against a JSON Schema in the contract's dialect.
module praxo_schema
    use praxo_c_ops
    use praxo_text, only: c_text, compact_json
    use praxo_wire, only: read_violations, validation_error
    implicit none
    private
    public :: validation_error, validate_schema

contains

    !> `errors` is empty for valid data. `error` is for when there is no verdict: the schema is bad, or `data` is no JSON.
    subroutine validate_schema(schema, data, errors, error)
        character(*), intent(in) :: schema, data
        type(validation_error), allocatable, intent(out) :: errors(:)
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: rules, listed
        type(c_ptr) :: compiled, text, failure
        integer(c_int) :: status

        call compact_json(schema, rules, error)
        if (error%failed()) then
            allocate (errors(0))
            return
        end if
        compiled = c_null_ptr
        status = praxo_schema_new(c_text(rules), 'contract'//c_null_char, c_null_ptr, compiled, failure)
        if (status == 0) status = praxo_schema_validate(compiled, data, len(data, c_size_t), text, failure)
        call take_output(status, text, failure, listed, error)
        call read_violations(listed, errors)
        call praxo_schema_free(compiled)
    end subroutine

end module
