!> Runs an agent. The loop is the library's. This module takes its tasks one at a time.
module praxo_agent
    use, intrinsic :: iso_fortran_env, only: int64
    use praxo_c
    use praxo_context, only: context_budget
    use praxo_interfaces
    use praxo_text, only: json_number, names_json, quoted
    use praxo_middleware, only: call_limit, tool_selection
    use praxo_provider, only: provider_model
    use praxo_tasks
    use praxo_types
    use praxo_wire, only: messages_json, spec_members
    implicit none
    private
    public :: agent_options, run_agent

    !> Only `provider` is required.
    type :: agent_options
        class(model), pointer :: provider => null()
        type(registry), pointer :: tools => null()
        class(event_sink), pointer :: events => null()
        class(policy), pointer :: gate => null()
        character(:), allocatable :: system_prompt
        integer :: max_steps = 8
        integer(int64) :: max_tokens = 0 !< No limit unless positive.
        type(context_budget) :: context
        type(call_limit), pointer :: limits => null()
        type(tool_selection), pointer :: selection => null()
        logical :: redact_emails = .false. !< The same as redact_pii.
        logical :: redact_pii = .false. !< Email addresses, and social security, card and phone numbers.
    end type

contains

    !> Runs to the end, and changes neither `options` nor `state`. An empty `run_id` is generated. When the model or a
    !> tool fails, `error` is the one that it gave. A run that fails still has its steps and usage in `result`.
    recursive subroutine run_agent(options, state, prompt, run_id, result, error)
        type(agent_options), intent(in) :: options
        type(session), intent(in) :: state
        character(*), intent(in) :: prompt, run_id
        type(run_result), intent(out) :: result
        type(sdk_error), intent(out) :: error
        type(c_ptr) :: agent, history, run, failure
        integer(c_int) :: status

        result%run_id = run_id
        result%output = ''
        if (.not. associated(options%provider)) then
            call fail(error, 'INVALID_REQUEST', 'the options have no provider')
            return
        end if
        agent = c_null_ptr
        history = c_null_ptr
        run = c_null_ptr
        status = praxo_agent_new(config_json(options)//c_null_char, agent, failure)
        if (status == 0) call add_parts(options, agent, status, failure)
        if (status == 0) status = praxo_session_new('{"id":'//quoted(state%id)//',"messages":'// &
                                                    messages_json(state%messages)//'}'//c_null_char, history, failure)
        ! The prompt goes in the options, where it may hold a NUL. The argument is not NULL, so that it may be empty.
        if (status == 0) status = praxo_run_start(agent, history, c_null_char, '{"prompt":'//quoted(prompt)// &
                                                  ',"runId":'//quoted(run_id)//'}'//c_null_char, run, c_null_ptr, failure)
        call take_error(status, failure, error)
        if (status == 0) call drive(options, run, run_id, result, error)
        call praxo_run_free(run)
        call praxo_session_free(history)
        call praxo_agent_free(agent)
    end subroutine

    !> The configuration of a model that the library can call by itself, or nothing. An extension of provider_model
    !> may override `generate`, so it does not count.
    function own_model(options) result(text)
        type(agent_options), intent(in) :: options
        character(:), allocatable :: text

        text = ''
        select type (provider => options%provider)
        type is (provider_model)
            text = provider%config_json()
        end select
    end function

    function config_json(options) result(text)
        type(agent_options), intent(in) :: options
        character(:), allocatable :: text

        text = '{"systemPrompt":'//quoted(options%system_prompt)// &
               ',"maxSteps":'//json_number(int(options%max_steps, int64))// &
               ',"maxTokens":'//json_number(options%max_tokens)// &
               ',"context":{"maxTokens":'//json_number(options%context%max_tokens)// &
               ',"keepRecent":'//json_number(int(options%context%keep_recent, int64))//'}'// &
               ',"maxToolResultBytes":'//json_number(int(huge(0), int64)) ! the Fortran Core cuts nothing
        if (own_model(options) /= '') text = text//',"model":'//own_model(options)
        if (associated(options%limits)) text = text//',"modelCallLimit":'//json_number(options%limits%model_limit)// &
                                               ',"toolCallLimit":'//json_number(options%limits%tool_limit)
        if (associated(options%selection)) text = text//',"toolSelection":'//names_json(options%selection%selected)
        if (options%redact_pii .or. options%redact_emails) text = text//',"pii":{"dialect":"contract"}'
        text = text//'}'
    end function

    !> Registers the Fortran objects without callbacks, which makes their tasks come to `drive`.
    subroutine add_parts(options, agent, status, failure)
        type(agent_options), intent(in) :: options
        type(c_ptr), intent(in) :: agent
        integer(c_int), intent(out) :: status
        type(c_ptr), intent(inout) :: failure
        type(tool_spec), allocatable :: specs(:)
        integer :: i

        status = 0
        if (own_model(options) == '') &
            status = praxo_agent_set_model(agent, c_null_funptr, c_null_ptr, c_null_funptr, failure)
        if (status == 0 .and. associated(options%gate)) &
            status = praxo_agent_add_policy(agent, c_null_funptr, c_null_ptr, c_null_funptr, failure)
        if (status == 0 .and. associated(options%events)) &
            status = praxo_agent_add_sink(agent, c_null_ptr, c_null_funptr, c_null_ptr, c_null_funptr, failure)
        if (.not. associated(options%tools)) return
        allocate (specs, source=options%tools%specs())
        do i = 1, size(specs)
            if (status /= 0) return
            status = praxo_agent_add_tool(agent, '{'//spec_members(specs(i))//',"parallel":false}'//c_null_char, &
                                          c_null_funptr, c_null_ptr, c_null_funptr, failure)
        end do
    end subroutine

    recursive subroutine drive(options, run, run_id, result, error)
        type(agent_options), intent(in) :: options
        type(c_ptr), intent(in) :: run
        character(*), intent(in) :: run_id
        type(run_result), intent(inout) :: result
        type(sdk_error), intent(out) :: error
        type(c_task), pointer :: task
        type(c_ptr) :: address, failure
        type(exchange) :: past
        type(answer) :: reply
        type(sdk_error) :: own_error
        integer(c_int) :: status

        do
            status = praxo_run_next(run, -1_c_int64_t, address, failure)
            if (status /= 0) exit
            call c_f_pointer(address, task)
            select case (task%kind)
            case (task_model)
                call count_for(options%limits, run_id, 'model', reply)
                if (.not. reply%error%failed()) call ask_model(options%provider, task%body, past, reply)
            case (task_tool)
                call count_for(options%limits, run_id, 'tool', reply)
                if (.not. reply%error%failed()) call ask_tool(options%tools, task%body, past, reply)
            case (task_policy)
                call ask_policy(options%gate, task%body, reply)
            case (task_event)
                call notify_sink(options%events, task%body, reply)
            case default ! the end: nothing that run_agent configures raises another kind
                call read_outcome(task%body, result)
                status = praxo_run_result(run, c_null_ptr, failure)
                exit
            end select
            if (reply%error%failed()) then
                own_error%code = reply%error%code
                own_error%message = string_value(reply%error%message)
                reply%kind = answer_fail
                reply%data = reply%error%code
            end if
            status = praxo_run_reply(run, task%id, reply%kind, reply%data, len(reply%data, c_size_t), c_null_ptr, failure)
            if (status /= 0) exit
        end do
        call take_error(status, failure, error)
        call rename_refusal(past%res, error)
        if (own_error%failed()) error = own_error
    end subroutine

    !> The library bounds each run by itself. This adds a call to what `limits` has counted under the same id, in
    !> earlier runs and in the program's own checks.
    subroutine count_for(limits, run_id, kind, reply)
        type(call_limit), pointer, intent(in) :: limits
        character(*), intent(in) :: run_id, kind
        type(answer), intent(out) :: reply

        if (associated(limits) .and. len(run_id) > 0) call limits%check(run_id, kind, reply%error)
    end subroutine

    !> Gives the library's refusal of a model's response the Fortran Core's code.
    subroutine rename_refusal(res, error)
        type(response), intent(in) :: res
        type(sdk_error), intent(inout) :: error
        integer :: i

        if (min(res%usage%input_tokens, res%usage%output_tokens) < 0) then
            call rename_error(error, 'AGENT_INVALID_USAGE', 'INVALID_REQUEST')
        else if (max(res%usage%input_tokens, res%usage%output_tokens) > 0) then
            call rename_error(error, 'AGENT_INVALID_USAGE', 'AGENT_MAX_TOKENS')
        end if
        if (.not. allocated(res%message%tool_calls)) return
        do i = lbound(res%message%tool_calls, 1), ubound(res%message%tool_calls, 1)
            if (string_value(res%message%tool_calls(i)%name) /= '') cycle
            call rename_error(error, 'MODEL_ERROR', 'INVALID_REQUEST')
            call rename_error(error, 'TOOL_NOT_FOUND', 'INVALID_REQUEST')
        end do
    end subroutine

    subroutine read_outcome(body, result)
        type(c_ptr), intent(in) :: body
        type(run_result), intent(out) :: result
        type(c_outcome), pointer :: outcome

        call c_f_pointer(body, outcome)
        result%run_id = from_c(outcome%run_id)
        result%output = from_c(outcome%output, outcome%output_length)
        result%steps = int(outcome%steps)
        result%usage = usage(outcome%input_tokens, outcome%output_tokens)
    end subroutine

end module
