!> A model, tools and a policy for the test programs, written to the Fortran Core's interface.
module fixtures
    use, intrinsic :: iso_c_binding, only: c_size_t
    use, intrinsic :: iso_fortran_env, only: error_unit
    use praxo_agent
    use praxo_interfaces
    use praxo_runtime
    use praxo_types
    implicit none

    character(*), parameter :: awkward = 'a'//achar(0)//'"}'//achar(92)//char(195)//char(169)//achar(10)//'b  '

    !> Makes `calls` until it has seen `turns` requests, then answers with the content of the last message.
    type, extends(model) :: scripted_model
        type(tool_call), allocatable :: calls(:)
        integer :: turns = 1, requests = 0
        character(:), allocatable :: code
        type(usage) :: spent = usage(3, 4)
        type(request) :: last
    contains
        procedure :: generate => scripted_generate
    end type

    !> Gives its `result`, or else its arguments and how often it has run.
    type, extends(tool) :: echo_tool
        integer :: runs = 0
        character(:), allocatable :: result, code
    contains
        procedure :: invoke => echo_invoke
    end type

    !> Answers by running another agent.
    type, extends(tool) :: agent_tool
        type(agent_options) :: options
    contains
        procedure :: invoke => agent_invoke
    end type

    type, extends(policy) :: logging_policy
        character(:), allocatable :: denied, log
    contains
        procedure :: check => logging_check
    end type

    type, extends(event_sink) :: logging_sink
        character(:), allocatable :: log
    contains
        procedure :: emit => logging_emit
    end type

    interface
        integer(c_size_t) function praxo_handle_count() bind(c)
            import
        end function
    end interface

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what

        if (holds) return
        write (error_unit, '(2a)') 'failed: ', what
        error stop 1
    end subroutine

    subroutine check_text(got, want)
        character(*), intent(in) :: got, want

        call check(same_string(got, want), 'got <'//got//'>, want <'//want//'>')
    end subroutine

    subroutine check_code(error, want)
        type(sdk_error), intent(in) :: error
        character(*), intent(in) :: want

        call check(same_string(string_value(error%code), want) .and. (error%failed() .eqv. want /= ''), &
                   'got <'//string_value(error%code)//': '//string_value(error%message)//'>, want <'//want//'>')
    end subroutine

    function kinds_of(sink) result(text)
        type(recording_sink), intent(in) :: sink
        character(:), allocatable :: text
        integer :: i

        text = ''
        if (.not. allocated(sink%items)) return
        do i = 1, size(sink%items)
            text = text//sink%items(i)%kind//';'
        end do
    end function

    subroutine scripted_generate(self, req, res, error)
        class(scripted_model), intent(inout) :: self
        type(request), intent(in) :: req
        type(response), intent(out) :: res
        type(sdk_error), intent(out) :: error

        self%last = req
        self%requests = self%requests + 1
        res%usage = self%spent
        if (allocated(self%code)) then
            error%code = self%code
        else if (allocated(self%calls) .and. self%requests <= self%turns) then
            res%message%tool_calls = self%calls
        else
            res%message = text_message('assistant', req%messages(size(req%messages))%content)
        end if
    end subroutine

    subroutine echo_invoke(self, arguments, output, error)
        class(echo_tool), intent(inout) :: self
        character(*), intent(in) :: arguments
        character(:), allocatable, intent(out) :: output
        type(sdk_error), intent(out) :: error

        self%runs = self%runs + 1
        output = '['//arguments//','//achar(iachar('0') + self%runs)//']'
        if (allocated(self%result)) output = self%result
        if (allocated(self%code)) error%code = self%code
    end subroutine

    recursive subroutine agent_invoke(self, arguments, output, error)
        class(agent_tool), intent(inout) :: self
        character(*), intent(in) :: arguments
        character(:), allocatable, intent(out) :: output
        type(sdk_error), intent(out) :: error
        type(session) :: state
        type(run_result) :: result

        call run_agent(self%options, state, arguments, '', result, error)
        output = result%output
    end subroutine

    function logging_check(self, item) result(verdict)
        class(logging_policy), intent(inout) :: self
        type(action), intent(in) :: item
        type(decision) :: verdict

        self%log = string_value(self%log)//item%kind//' '//item%session_id//' '//item%tool_name//item%arguments//';'
        verdict%allowed = item%kind /= string_value(self%denied)
        if (.not. verdict%allowed) verdict%reason = 'not today'
    end function

    subroutine logging_emit(self, item)
        class(logging_sink), intent(inout) :: self
        type(event), intent(in) :: item

        self%log = string_value(self%log)//item%kind//';'
    end subroutine

end module
