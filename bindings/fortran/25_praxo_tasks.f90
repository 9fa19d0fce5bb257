!> Internal: gives one of a run's tasks to the Fortran object that it is for.
module praxo_tasks
    use praxo_c
    use praxo_interfaces
    use praxo_text, only: compact_json, raw_at, string_at
    use praxo_types
    use praxo_wire, only: read_messages, read_specs, response_json
    implicit none
    private
    public :: answer, exchange, ask_model, ask_tool, ask_policy, notify_sink

    type :: answer
        integer(c_int) :: kind = answer_none
        character(:), allocatable :: data
        type(sdk_error) :: error !< The model's or the tool's own. It overrules the rest.
    end type

    !> What a run's tasks leave for those that follow.
    type :: exchange
        type(request) :: req !< The previous one, of which only what has changed is read again.
        type(response) :: res !< The model's last.
        logical, allocatable :: plain(:) !< For each result of a tool, whether it was no JSON.
    end type

contains

    recursive subroutine ask_model(provider, body, past, reply)
        class(model), intent(inout) :: provider
        type(c_ptr), intent(in) :: body
        type(exchange), intent(inout) :: past
        type(answer), intent(out) :: reply
        type(c_request), pointer :: task
        type(c_ptr) :: address
        integer(c_size_t) :: length
        character(:), allocatable :: text

        call c_f_pointer(body, task)
        length = 0
        address = praxo_request_json(body, task%kept_count, length)
        text = from_c(address, length)
        call read_messages(raw_at(text, '/messages'), int(task%kept_count), past%req%messages, past%plain)
        if (.not. allocated(past%req%tools)) call read_specs(raw_at(text, '/tools'), past%req%tools)
        call provider%generate(past%req, past%res, reply%error)
        if (reply%error%failed()) return
        reply%kind = answer_json
        reply%data = response_json(past%res)
    end subroutine

    recursive subroutine ask_tool(tools, body, past, reply)
        type(registry), intent(inout) :: tools
        type(c_ptr), intent(in) :: body
        type(exchange), intent(inout) :: past
        type(answer), intent(out) :: reply
        type(c_tool_call), pointer :: task
        character(:), allocatable :: name, arguments, json
        type(sdk_error) :: not_json

        call c_f_pointer(body, task)
        name = from_c(task%name)
        arguments = from_c(task%arguments)
        call tools%invoke(name, arguments, reply%data, reply%error)
        call compact_json(reply%data, json, not_json)
        reply%kind = merge(answer_text, answer_json, not_json%failed())
        if (.not. allocated(past%plain)) allocate (past%plain(0))
        past%plain = [past%plain, not_json%failed()]
    end subroutine

    recursive subroutine ask_policy(gate, body, reply)
        class(policy), intent(inout) :: gate
        type(c_ptr), intent(in) :: body
        type(answer), intent(out) :: reply
        type(c_action), pointer :: task
        type(action) :: item
        type(decision) :: verdict

        call c_f_pointer(body, task)
        item%kind = from_c(task%type)
        item%session_id = from_c(task%session_id)
        item%tool_name = ''
        item%arguments = ''
        if (item%kind == 'tool.invoke') then
            item%tool_name = from_c(task%name)
            item%arguments = from_c(task%arguments)
        end if
        verdict = gate%check(item)
        reply%kind = merge(answer_allow, answer_deny, verdict%allowed)
        reply%data = string_value(verdict%reason)
    end subroutine

    recursive subroutine notify_sink(sink, body, reply)
        class(event_sink), intent(inout) :: sink
        type(c_ptr), intent(in) :: body
        type(answer), intent(out) :: reply
        type(c_event), pointer :: task
        type(event) :: item
        character(:), allocatable :: data

        call c_f_pointer(body, task)
        item%kind = from_c(task%type)
        item%session_id = from_c(task%session_id)
        item%run_id = from_c(task%run_id)
        data = from_c(task%data)
        item%tool_name = string_at(data, '/name')
        item%arguments = raw_at(data, '/arguments')
        call sink%emit(item)
        reply%data = ''
    end subroutine

end module
