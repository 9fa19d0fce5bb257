!> run_agent with a Fortran model, tools, policy and sinks.
program agent_test
    use fixtures
    use praxo_context
    use praxo_middleware
    implicit none

    call test_whole_run()
    call test_text_survives()
    call test_plain_results()
    call test_failures()
    call test_limits_by_run_id()
    call test_selection()
    call test_redaction()
    call test_context()
    call test_registry()
    call test_sinks()
    call test_nested_run()
    call check(praxo_handle_count() == 0, 'no handle is left')

contains

    subroutine add_echo(tools, name, result, code)
        type(registry), intent(inout) :: tools
        character(*), intent(in) :: name
        character(*), intent(in), optional :: result, code
        type(echo_tool) :: echo
        type(sdk_error) :: error

        echo%spec = tool_spec(name, 'Echoes.')
        if (present(result)) echo%result = result
        if (present(code)) echo%code = code
        call tools%register(echo, error)
        call check_code(error, '')
    end subroutine

    subroutine will_call(llm, name, arguments)
        type(scripted_model), intent(out) :: llm
        character(*), intent(in) :: name, arguments

        allocate (llm%calls(1))
        llm%calls(1) = tool_call('c1', name, arguments)
    end subroutine

    !> Runs without a session, checks the code, and gives the output.
    function outcome(options, prompt, code) result(output)
        type(agent_options), intent(in) :: options
        character(*), intent(in) :: prompt, code
        character(:), allocatable :: output
        type(session) :: state
        type(run_result) :: result
        type(sdk_error) :: error

        call run_agent(options, state, prompt, '', result, error)
        call check_code(error, code)
        output = result%output
    end function

    subroutine test_whole_run()
        type(scripted_model), target :: llm
        type(registry), target :: tools
        type(recording_sink), target :: sink
        type(logging_policy), target :: gate
        type(agent_options) :: options
        type(session) :: state
        type(run_result) :: result
        type(sdk_error) :: error

        allocate (llm%calls(2), state%messages(1))
        llm%calls(1) = tool_call('c1', 'echo', '{"n":9007199254740993}')
        llm%calls(2) = tool_call('c2', 'echo', '{}')
        call add_echo(tools, 'echo')
        state%id = 's1'
        state%messages(1) = text_message('user', 'earlier')
        options%provider => llm
        options%tools => tools
        options%events => sink
        options%gate => gate
        options%system_prompt = 'rules'
        call run_agent(options, state, 'go', 'r1', result, error)

        call check_code(error, '')
        call check_text(result%run_id//' '//result%output, 'r1 [{},2]')
        call check(result%steps == 2 .and. result%usage%input_tokens == 6 .and. result%usage%output_tokens == 8, 'totals')
        call check(size(state%messages) == 1 .and. size(llm%last%messages) == 6 .and. size(llm%last%tools) == 1, 'sizes')
        associate (sent => llm%last%messages)
            call check_text(sent(1)%role//sent(1)%content//sent(2)%content//sent(3)%content, 'systemrulesearliergo')
            call check_text(sent(4)%tool_calls(1)%arguments//sent(4)%tool_calls(2)%id, '{"n":9007199254740993}c2')
            call check_text(sent(5)%role//sent(5)%tool_call_id//sent(5)%content, 'toolc1[{"n":9007199254740993},1]')
        end associate
        call check_text(llm%last%tools(1)%name//llm%last%tools(1)%description, 'echoEchoes.')
        call check_text(kinds_of(sink), 'run.started;tool.call;tool.call;run.completed;')
        call check_text(sink%items(3)%session_id//sink%items(3)%run_id//sink%items(3)%tool_name//sink%items(3)%arguments, &
                        's1r1echo{}')
        call check_text(gate%log, 'model.generate s1 ;tool.invoke s1 echo{"n":9007199254740993};'// &
                        'tool.invoke s1 echo{};model.generate s1 ;')
        call run_agent(options, state, 'go', '', result, error)
        call check(len(result%run_id) == 36, 'a run id is generated')
    end subroutine

    subroutine test_text_survives()
        type(scripted_model), target :: llm
        type(registry), target :: tools
        type(agent_options) :: options
        type(session) :: state
        type(run_result) :: result
        type(sdk_error) :: error
        integer :: i, size_of_large

        allocate (state%messages(3000))
        do i = 1, size(state%messages)
            state%messages(i) = text_message('user', awkward)
        end do
        state%id = 'id  '
        options%provider => llm
        options%system_prompt = awkward
        call run_agent(options, state, awkward, 'run  ', result, error)
        call check_code(error, '')
        call check_text(result%run_id//result%output, 'run  '//awkward)
        call check(size(llm%last%messages) == 3002 .and. size(llm%last%tools) == 0, 'a long session')
        do i = 1, size(llm%last%messages)
            call check_text(llm%last%messages(i)%content, awkward)
        end do
        call check_text(outcome(options, 'not UTF-8: '//char(233), 'JSON_INVALID'), '')
        call check_text(outcome(options, '', ''), '')

        size_of_large = 1000000
        options%tools => tools
        call add_echo(tools, 'name', '1')
        call add_echo(tools, 'name ', '"'//repeat('x', size_of_large)//'"')
        call add_echo(tools, 'silent', '')
        call will_call(llm, 'name ', '{}')
        call check(len(outcome(options, 'go', '')) == size_of_large + 2, 'a large result is whole')
        call will_call(llm, 'silent', '')
        call check_text(outcome(options, 'go', ''), '')
        call will_call(llm, 'name', '{},"name":"silent"')
        call check(index(outcome(options, 'go', ''), 'invalid arguments') > 0, 'the model is told of bad arguments')
    end subroutine

    subroutine test_plain_results()
        type(scripted_model), target :: llm
        type(registry), target :: tools
        type(agent_options) :: options
        type(session) :: state
        type(run_result) :: result
        type(sdk_error) :: error
        integer :: budget, last

        call add_echo(tools, 'prose', awkward//'a@example.com')
        call add_echo(tools, 'string', '"JSON"')
        allocate (llm%calls(3), state%messages(2))
        llm%calls(1) = tool_call('c1', 'prose', '{}')
        llm%calls(2) = tool_call('c2', 'string', '{}')
        llm%calls(3) = tool_call('c3', 'prose', 'refused')
        state%messages(1)%role = 'assistant'
        state%messages(1)%tool_calls = llm%calls(:1)
        state%messages(2) = text_message('tool', '"earlier"', 'c1')
        llm%turns = 6
        options%provider => llm
        options%tools => tools
        options%redact_pii = .true.
        do budget = 0, 300, 300
            llm%requests = 0
            options%context%max_tokens = budget
            call run_agent(options, state, 'go', '', result, error)
            call check_code(error, '')
            last = size(llm%last%messages)
            call check((last < 27) .eqv. (budget > 0), 'a budget compacts')
            if (budget == 0) call check_text(llm%last%messages(2)%content, '"earlier"')
            call check_text(llm%last%messages(last - 2)%content, awkward//'[REDACTED:email]')
            call check_text(llm%last%messages(last - 1)%content, '"JSON"')
        end do
    end subroutine

    subroutine test_limits_by_run_id()
        type(scripted_model), target :: llm
        type(call_limit), target :: limits
        type(agent_options) :: options
        type(session) :: state
        type(run_result) :: result
        type(sdk_error) :: error

        limits%model_limit = 1
        options%provider => llm
        options%limits => limits
        call run_agent(options, state, 'go', 'r1', result, error)
        call check_code(error, '')
        call run_agent(options, state, 'go', 'r2', result, error)
        call check_code(error, '')
        call run_agent(options, state, 'go', 'r1', result, error)
        call check_code(error, 'AGENT_MODEL_CALL_LIMIT')
        call check(llm%requests == 2, 'the refused call is not made')
    end subroutine

    !> Fails with `code`, after the events `middle`.
    subroutine expect(options, code, middle)
        type(agent_options), intent(in) :: options
        character(*), intent(in) :: code, middle
        type(agent_options) :: watched
        type(recording_sink), target :: sink

        watched = options
        watched%events => sink
        call check_text(outcome(watched, 'go', code), '')
        call check_text(kinds_of(sink), 'run.started;'//middle//'run.failed;')
    end subroutine

    subroutine test_failures()
        type(scripted_model), target :: llm
        type(registry), target :: tools
        type(logging_policy), target :: gate
        type(call_limit), target :: limits
        type(agent_options) :: options

        call check_text(outcome(options, 'go', 'INVALID_REQUEST'), '')
        call add_echo(tools, 'echo', '1')
        call add_echo(tools, 'broken', code='DISK_FULL')
        options%provider => llm
        options%tools => tools
        llm%code = 'MY_MODEL'
        call expect(options, 'MY_MODEL', '')
        call will_call(llm, 'broken', '{}')
        call expect(options, 'DISK_FULL', 'tool.call;')
        call will_call(llm, '', '{}')
        call expect(options, 'INVALID_REQUEST', '')
        call will_call(llm, ' ', '{}')
        call expect(options, 'INVALID_REQUEST', '')
        call will_call(llm, 'echo', '{}')
        llm%spent = usage(1, -1)
        call expect(options, 'INVALID_REQUEST', '')
        call will_call(llm, 'echo', '{}')
        llm%spent = usage(huge(llm%spent%input_tokens), 0)
        call expect(options, 'AGENT_MAX_TOKENS', 'tool.call;')
        call will_call(llm, 'absent', '{}')
        call expect(options, 'TOOL_NOT_FOUND', '')

        call will_call(llm, 'echo', '{}')
        llm%turns = huge(0)
        call expect(options, 'AGENT_MAX_STEPS', repeat('tool.call;', 8))
        options%limits => limits
        limits = call_limit(2, 0)
        call expect(options, 'AGENT_MODEL_CALL_LIMIT', 'tool.call;tool.call;')
        limits = call_limit(0, 1)
        call expect(options, 'AGENT_TOOL_CALL_LIMIT', 'tool.call;')
        options%max_steps = 1
        call expect(options, 'AGENT_MAX_STEPS', 'tool.call;')
        options%gate => gate
        gate%denied = 'tool.invoke'
        call expect(options, 'AGENT_POLICY_DENIED', '')
        options%max_tokens = 6
        call expect(options, 'AGENT_MAX_TOKENS', '')
        gate%denied = 'model.generate'
        llm%requests = 0
        call expect(options, 'AGENT_POLICY_DENIED', '')
        call check(llm%requests == 0, 'a denial comes before the call')
    end subroutine

    subroutine test_selection()
        type(scripted_model), target :: llm
        type(registry), target :: tools
        type(tool_selection), target :: selection
        type(agent_options) :: options

        call add_echo(tools, 'one')
        call add_echo(tools, 'two')
        options%provider => llm
        options%tools => tools
        options%selection => selection
        call will_call(llm, 'one', '{}')
        call expect(options, 'AGENT_TOOL_NOT_SELECTED', '')
        allocate (selection%selected(1))
        selection%selected(1) = string_item('two')
        call will_call(llm, 'two', '{}')
        call check_text(outcome(options, 'go', ''), '[{},1]')
        call will_call(llm, 'one', '{}')
        call expect(options, 'AGENT_TOOL_NOT_SELECTED', '')
        call check(size(llm%last%tools) == 1 .and. llm%last%tools(1)%name == 'two', 'one tool is offered')
        deallocate (selection%selected)
        allocate (selection%selected(0))
        call will_call(llm, 'two', '{}')
        call expect(options, 'AGENT_TOOL_NOT_SELECTED', '')
        call check(size(llm%last%tools) == 0, 'no tool is offered')
    end subroutine

    subroutine test_redaction()
        character(*), parameter :: addresses = 'ann.b+c@mail.example.org, <jos'//char(195)//char(169)//'@example.com>, a@b'
        character(*), parameter :: hidden = '[REDACTED:email], <[REDACTED:email]>, a@b'
        character(*), parameter :: numbers = ', 123-45-6789, 4111 1111 1111 1111, (555) 123-4567, 0.1767225600'
        character(*), parameter :: markers = ', [REDACTED:ssn], [REDACTED:credit_card], [REDACTED:phone], 0.[REDACTED:phone]'
        type(scripted_model), target :: llm
        type(agent_options) :: options

        options%provider => llm
        call check_text(outcome(options, addresses, ''), addresses)
        options%redact_emails = .true.
        call check_text(outcome(options, addresses//numbers, ''), hidden//markers)
        options%redact_emails = .false.
        options%redact_pii = .true.
        call check_text(outcome(options, addresses//numbers, ''), hidden//markers)
    end subroutine

    subroutine test_context()
        type(scripted_model), target :: llm
        type(agent_options) :: options
        type(session) :: state
        type(context_budget) :: budget
        type(message), allocatable :: kept(:)
        type(run_result) :: result
        type(sdk_error) :: error
        logical :: ok

        allocate (state%messages(4))
        state%messages(1) = text_message('system', 'rules')
        state%messages(2) = text_message('user', repeat('x', 400))
        state%messages(3)%role = 'assistant'
        allocate (state%messages(3)%tool_calls(1))
        state%messages(3)%tool_calls(1) = tool_call('call', 'echo', '{"n": 12}')
        state%messages(4) = text_message('tool', awkward, 'call')
        call check(estimate_tokens(state%messages) == 5 + 104 + 11 + 7, 'the estimate')
        options%context = context_budget(50, 1)
        budget = options%context
        call budget%compact(state%messages, kept, ok)
        call check(ok .and. size(kept) == 4, 'a result keeps its call')
        call check_text(kept(2)%content, '[context compacted: 1 older messages omitted]')
        call check_text(kept(3)%tool_calls(1)%arguments//kept(4)%tool_call_id//kept(4)%content, '{"n": 12}call'//awkward)

        options%provider => llm
        call run_agent(options, state, 'go', '', result, error)
        call check_code(error, '')
        call check(estimate_tokens(llm%last%messages) <= 50, 'the request fits')
        options%context%max_tokens = 2
        call options%context%compact(state%messages, kept, ok)
        call check(.not. ok .and. size(kept) == 0, 'nothing fits')
        call expect(options, 'AGENT_CONTEXT_BUDGET', '')
    end subroutine

    subroutine test_registry()
        type(registry) :: tools
        type(echo_tool) :: echo
        type(tool_spec), allocatable :: specs(:)
        type(sdk_error) :: error
        character(:), allocatable :: output

        call check(size(tools%specs()) == 0 .and. .not. tools%has('echo'), 'an empty registry')
        call tools%register(echo, error)
        call check_code(error, 'INVALID_REQUEST')
        echo%spec%name = '  '
        call tools%register(echo, error)
        call check_code(error, 'INVALID_REQUEST')
        call add_echo(tools, 'later')
        call add_echo(tools, 'echo', '"replaced"')
        call add_echo(tools, 'zed')
        call add_echo(tools, 'first')
        echo%spec%name = 'echo'
        call tools%register(echo, error)
        call check_code(error, '')
        allocate (specs, source=tools%specs())
        call check(size(specs) == 4, 'a name is there once')
        call check_text(specs(1)%name//specs(2)%name//specs(3)%name//specs(4)%name, 'echofirstlaterzed')
        call tools%invoke('echo', '{}', output, error)
        call check_text(output, '[{},1]')
        call check(echo%runs == 0 .and. tools%has('echo') .and. .not. tools%has('echo '), 'it keeps a copy')
        call tools%invoke('absent', '{}', output, error)
        call check_code(error, 'TOOL_NOT_FOUND')
        call check_code(sdk_error('BY_POSITION'), 'BY_POSITION')
    end subroutine

    subroutine test_sinks()
        type(scripted_model), target :: llm
        type(recording_sink), target :: all, some, none
        type(filter_sink), target :: pass, choose, shut
        type(multi_sink), target :: outer, inner
        type(logging_sink), target :: own
        type(agent_options) :: options
        type(event) :: item

        pass%target => inner
        choose%target => some
        choose%kinds = [character(20) :: 'tool.call', 'run.completed']
        shut%target => none
        allocate (character(1) :: shut%kinds(0))
        call outer%add(pass)
        call outer%add(own)
        call inner%add(all)
        call inner%add(choose)
        call inner%add(shut)
        options%provider => llm
        options%events => outer
        call check_text(outcome(options, 'go', ''), 'go')
        call check_text(kinds_of(all)//'|'//kinds_of(some)//'|'//kinds_of(none), 'run.started;run.completed;|run.completed;|')
        call check_text(own%log, kinds_of(all))
        item%kind = 'tool.call'
        call outer%emit(item)
        call choose%emit(item)
        call none%emit(item)
        call check_text(kinds_of(some)//'|'//kinds_of(none), 'run.completed;tool.call;tool.call;|tool.call;')
    end subroutine

    subroutine test_nested_run()
        type(scripted_model), target :: llm, inner_llm
        type(registry), target :: tools, inner_tools
        type(agent_tool) :: delegate
        type(agent_options) :: options
        type(sdk_error) :: error

        call add_echo(inner_tools, 'echo')
        call will_call(inner_llm, 'echo', '{"inner":true}')
        delegate%spec%name = 'delegate'
        delegate%options%provider => inner_llm
        delegate%options%tools => inner_tools
        call tools%register(delegate, error)
        call will_call(llm, 'delegate', '{}')
        options%provider => llm
        options%tools => tools
        call check_text(outcome(options, 'go', ''), '[{"inner":true},1]')
    end subroutine

end program
