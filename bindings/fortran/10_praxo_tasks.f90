!> Internal: gives one of a run's tasks to the Fortran object that it is for.
module praxo_tasks
    use praxo_c
    use praxo_interfaces
    use praxo_json, only: raw_at, string_at
    use praxo_types
    use praxo_wire, only: read_messages, read_specs, response_json
    implicit none
    private
    public :: answer, ask_model, ask_tool, ask_policy, notify_sink

    type :: answer
        integer(c_int) :: kind = answer_none
        character(:), allocatable :: data
        type(sdk_error) :: error !< The model's or the tool's own. It overrules the rest.
    end type

contains

    !> `req` is the run's previous request, of which only what has changed is read again.
    recursive subroutine ask_model(provider, body, req, reply)
        class(model), intent(inout) :: provider
        type(c_ptr), intent(in) :: body
        type(request), intent(inout) :: req
        type(answer), intent(out) :: reply
        type(c_request), pointer :: task
        type(response) :: res
        type(c_ptr) :: address
        integer(c_size_t) :: length
        character(:), allocatable :: text

        call c_f_pointer(body, task)
        length = 0
        address = praxo_request_json(body, task%kept_count, length)
        text = from_c(address, length)
        call read_messages(raw_at(text, '/messages'), int(task%kept_count), req%messages)
        if (.not. allocated(req%tools)) call read_specs(raw_at(text, '/tools'), req%tools)
        call provider%generate(req, res, reply%error)
        if (reply%error%failed()) return
        reply%kind = answer_json
        reply%data = response_json(res)
    end subroutine

    recursive subroutine ask_tool(tools, body, reply)
        type(registry), intent(inout) :: tools
        type(c_ptr), intent(in) :: body
        type(answer), intent(out) :: reply
        type(c_tool_call), pointer :: task
        character(:), allocatable :: name, arguments

        call c_f_pointer(body, task)
        name = from_c(task%name)
        arguments = from_c(task%arguments)
        call tools%invoke(name, arguments, reply%data, reply%error)
        if (reply%data /= '') reply%kind = answer_json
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
