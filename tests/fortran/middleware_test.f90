module repairers
    use praxo_schema, only: validation_error
    use praxo_types
    implicit none

    character(:), allocatable :: seen

contains

    !> Its second attempt is the good one. It fails on the text "fail", and gives nothing for "quit".
    subroutine mend(previous, errors, attempt, repaired, error)
        character(*), intent(in) :: previous
        type(validation_error), intent(in) :: errors(:)
        integer, intent(in) :: attempt
        character(:), allocatable, intent(out) :: repaired
        type(sdk_error), intent(out) :: error

        seen = string_value(seen)//previous//errors(1)%path//';'
        if (previous == 'fail') error%code = 'MY_REPAIR'
        if (previous /= 'quit') repaired = merge('{"n":1.5}', '{"n":200}', attempt == 1)
    end subroutine

end module

!> praxo_middleware.
program middleware_test
    use, intrinsic :: iso_fortran_env, only: int64
    use fixtures
    use praxo_middleware
    use repairers
    implicit none

    character(*), parameter :: schema = '{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}'

    call test_call_limit()
    call test_selection()
    call test_fallback()
    call test_structured_output()
    call test_structured_model()
    call test_redaction()
    deallocate (seen)
    call check(praxo_handle_count() == 0, 'no handle is left')

contains

    subroutine test_call_limit()
        type(call_limit) :: limits, copy
        type(sdk_error) :: error
        character(4) :: id
        integer :: round, run

        limits = call_limit(1, 2)
        do round = 1, 3
            do run = 1, 100
                write (id, '(i0)') run
                call limits%check(id, 'tool', error)
                call check(error%failed() .eqv. round == 3, 'each run has its own count')
            end do
        end do
        call check_code(error, 'AGENT_TOOL_CALL_LIMIT')
        call limits%check(trim(id), 'tool', error)
        call check_code(error, '')
        call limits%check(id, 'model', error)
        call check_code(error, '')
        copy = limits
        call limits%clear()
        call limits%check(id, 'model', error)
        call check_code(error, '')
        call copy%check(id, 'model', error)
        call check_code(error, 'AGENT_MODEL_CALL_LIMIT')
        copy%model_limit = 2_int64**32 + 1
        call copy%check(id, 'model', error)
        call check_code(error, '')
        call copy%check(id, 'step', error)
        call check_code(error, 'INVALID_REQUEST')
    end subroutine

    subroutine test_selection()
        type(tool_selection) :: selection
        type(tool_spec) :: specs(4)
        type(tool_spec), allocatable :: kept(:)
        type(sdk_error) :: error

        specs(1) = tool_spec('b"', 'first')
        specs(2) = tool_spec('a ', 'second')
        specs(3) = tool_spec('a', 'third')
        call selection%check('a', error)
        call check_code(error, 'AGENT_TOOL_NOT_SELECTED')
        allocate (kept, source=selection%advertised(specs))
        call check(size(kept) == 0, 'nothing is selected')
        deallocate (kept)
        allocate (selection%selected(2))
        selection%selected(1)%value = 'a'
        selection%selected(2)%value = 'b"'
        allocate (kept, source=selection%advertised(specs))
        call check(size(kept) == 2, 'two are selected')
        call check_text(kept(1)%description//kept(2)%description, 'firstthird')
        call selection%check('a', error)
        call check_code(error, '')
        call selection%check('a'//achar(0), error)
        call check_code(error, 'AGENT_TOOL_NOT_SELECTED')
    end subroutine

    subroutine ask(text, req)
        character(*), intent(in) :: text
        type(request), intent(out) :: req

        allocate (req%messages(1))
        req%messages(1) = text_message('user', text)
    end subroutine

    subroutine test_fallback()
        type(scripted_model), target :: first, second, third
        type(fallback_model), target :: outer, inner
        type(agent_options) :: options
        type(session) :: state
        type(run_result) :: result
        type(request) :: req
        type(response) :: res
        type(sdk_error) :: error

        call ask(awkward, req)
        call outer%generate(req, res, error)
        call check_code(error, 'INVALID_REQUEST')
        outer%primary => first
        outer%fallback => inner
        inner%primary => second
        call outer%generate(req, res, error)
        call check_text(res%message%content, awkward)
        call check(second%requests == 0, 'a success ends it')
        first%code = 'FIRST'
        second%code = 'SECOND'
        call outer%generate(req, res, error)
        call check_code(error, 'SECOND')
        inner%fallback => third
        options%provider => outer
        call run_agent(options, state, 'go', '', result, error)
        call check_code(error, '')
        call check(result%output == 'go' .and. third%requests == 1, 'the third answers')
    end subroutine

    subroutine check_structured(content, repairs, want, code)
        character(*), intent(in) :: content, want, code
        integer, intent(in) :: repairs
        type(sdk_error) :: error

        seen = ''
        call check_text(structured_output(schema, content, repairs, error, mend), want)
        call check_code(error, code)
    end subroutine

    subroutine test_structured_output()
        type(sdk_error) :: error

        call check_structured(' {"n": 1}', 0, ' {"n": 1}', '')
        call check_structured('Here: ```json'//achar(10)//'{"n":1}'//achar(10)//'```', 0, '{"n":1}', '')
        call check_structured('{"other":"JSON"} and {"n":1}', 0, '', 'AGENT_STRUCTURED_OUTPUT')
        call check_structured('prose', 1, '', 'AGENT_STRUCTURED_OUTPUT')
        call check_structured('prose', 5, '{"n":200}', '')
        call check_text(seen, 'prose$;{"n":1.5}$.n;')
        call check_structured('fail', 5, '', 'MY_REPAIR')
        call check_structured('quit', 5, '', 'AGENT_STRUCTURED_OUTPUT')
        call check_text(structured_output(schema, '{}', 5, error), '')
        call check_code(error, 'AGENT_STRUCTURED_OUTPUT')
    end subroutine

    subroutine test_structured_model()
        type(scripted_model), target :: llm
        type(structured_model) :: strict
        procedure(repair_interface), pointer :: repair
        type(request) :: req
        type(response) :: res
        type(sdk_error) :: error

        call ask('prose', req)
        strict%provider => llm
        call strict%generate(req, res, error)
        call check_code(error, 'INVALID_REQUEST')
        strict%schema = schema
        strict%max_repairs = 2
        allocate (llm%calls(1))
        call strict%generate(req, res, error)
        call check(.not. error%failed() .and. size(res%message%tool_calls) == 1, 'calls pass')
        call strict%generate(req, res, error)
        call check_code(error, 'AGENT_STRUCTURED_OUTPUT')
        repair => mend
        strict%repair => repair
        call strict%generate(req, res, error)
        call check_text(res%message%content, '{"n":200}')
        llm%code = 'MY_MODEL'
        call strict%generate(req, res, error)
        call check_code(error, 'MY_MODEL')
    end subroutine

    subroutine test_redaction()
        character(*), parameter :: latin1 = 'caf'//char(233)//' '//char(255)//' '
        type(sdk_error) :: error

        call check_text(redact_pii(awkward//'a@example.com 123-45-6789 '), awkward//'[REDACTED:email] [REDACTED:ssn] ')
        call check_text(redact_email(latin1//'555-123-4567'), latin1//'[REDACTED:phone]')
        call check_text(redact_pii(''), '')
        call check_text(redact_json_pii('{"to": ["a\u0040example.com", 1]}', error), '{"to":["[REDACTED:email]",1]}')
        call check_code(error, '')
        call check_text(redact_json_email('"123-45-6789"', error), '"[REDACTED:ssn]"')
        call check_text(redact_json_email('a@example.com', error), '')
        call check_code(error, 'JSON_INVALID')
    end subroutine

end program
