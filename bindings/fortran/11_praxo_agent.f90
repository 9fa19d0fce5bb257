!> Runs an agent. The loop is the library's. This module takes its tasks one at a time, so C never calls Fortran.
module praxo_agent
    use, intrinsic :: iso_fortran_env, only: int64
    use praxo_c
    use praxo_context, only: context_budget
    use praxo_interfaces
    use praxo_json, only: json_list, json_number, quoted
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
        if (status == 0) call drive(options, run, result, error)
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
        if (.not. associated(options%provider)) return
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
        if (associated(options%selection)) then
            if (allocated(options%selection%selected)) text = text//',"toolSelection":'//names_json(options%selection%selected)
        end if
        if (options%redact_pii .or. options%redact_emails) text = text//',"pii":{"dialect":"contract"}'
        text = text//'}'
    end function

    function names_json(names) result(text)
        type(string_item), intent(in) :: names(:)
        character(:), allocatable :: text
        type(json_list) :: list
        integer :: i

        do i = 1, size(names)
            call list%add(quoted(names(i)%value))
        end do
        text = list%json()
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
        if (own_model(options) == '' .and. associated(options%provider)) &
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

    recursive subroutine drive(options, run, result, error)
        type(agent_options), intent(in) :: options
        type(c_ptr), intent(in) :: run
        type(run_result), intent(inout) :: result
        type(sdk_error), intent(out) :: error
        type(c_task), pointer :: task
        type(c_ptr) :: address, failure
        type(request) :: req
        type(answer) :: reply
        type(sdk_error) :: own_error
        integer(c_int) :: status

        do
            status = praxo_run_next(run, -1_c_int64_t, address, failure)
            if (status /= 0) exit
            call c_f_pointer(address, task)
            select case (task%kind)
            case (task_model)
                call ask_model(options%provider, task%body, req, reply)
            case (task_tool)
                call ask_tool(options%tools, task%body, reply)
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
        if (own_error%failed()) error = own_error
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
