!> provider_model. The argument configures a model that calls add with 2 and 3, and then says "The sum is 5."
program provider_test
    use fixtures
    use praxo_provider
    implicit none

    call test_configured_model()
    call test_bad_configs()
    call check(praxo_handle_count() == 0, 'no handle is left')

contains

    subroutine test_configured_model()
        type(provider_model), target :: llm
        type(registry), target :: tools
        type(recording_sink), target :: sink
        type(echo_tool) :: add
        type(agent_options) :: options
        type(session) :: state
        type(run_result) :: result
        type(request) :: req
        type(response) :: res
        type(sdk_error) :: error
        character(1000) :: config

        call get_command_argument(1, config)
        llm = provider_model(config)
        add%spec = tool_spec('add', 'Add two integers.', &
                             '{"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"integer"}},"required":["a","b"]}')
        add%result = '5'
        call tools%register(add, error)
        options%provider => llm
        options%tools => tools
        options%events => sink
        call run_agent(options, state, 'What is 2 + 3?', '', result, error)
        call check_code(error, '')
        call check_text(result%output, 'The sum is 5.')
        call check_text(kinds_of(sink), 'run.started;tool.call;run.completed;')
        call check(result%steps == 2 .and. result%usage%input_tokens > 0, 'the totals')

        allocate (req%messages(1))
        req%messages(1) = text_message('user', 'What is 2 + 3?')
        allocate (req%tools, source=tools%specs())
        call llm%generate(req, res, error)
        call check_code(error, '')
        call check_text(res%message%role//' '//res%message%tool_calls(1)%name, 'assistant add')
        call check_text(res%message%tool_calls(1)%arguments, sink%items(2)%arguments)
        call check(res%usage%input_tokens > 0, 'the usage of one call')
    end subroutine

    subroutine test_bad_configs()
        type(provider_model), target :: llm
        type(agent_options) :: options
        type(session) :: state
        type(run_result) :: result
        type(request) :: req
        type(response) :: res
        type(sdk_error) :: error

        llm%config = 'nobody:model'
        call check_text(llm%config_json(), '"nobody:model"')
        call llm%generate(req, res, error)
        call check_code(error, 'AGENT_INVALID_OPTIONS')
        call check(index(error%message, 'provider') > 0, error%message)
        llm%config = '{"provider":"script","responses":[]}'
        options%provider => llm
        call run_agent(options, state, 'go', '', result, error)
        call check_code(error, 'MODEL_ERROR')
    end subroutine

end program
