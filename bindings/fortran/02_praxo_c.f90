!> Internal: the part of praxo.h that the binding calls, and its texts and errors as Fortran values.
module praxo_c
    use, intrinsic :: iso_c_binding
    use praxo_types, only: sdk_error
    implicit none

    enum, bind(c) ! praxo_task_kind
        enumerator :: task_model = 1, task_tool = 2, task_policy = 3, task_event = 5
    end enum

    enum, bind(c) ! praxo_answer
        enumerator :: answer_none = 0, answer_json = 1, answer_text = 2, answer_fail = 4, answer_allow = 5, answer_deny = 6
    end enum

    ! The library fills these structs, so each is declared only as far as it is read.

    type, bind(c) :: c_task
        integer(c_int64_t) :: id
        integer(c_int) :: kind
        type(c_ptr) :: run, user, body
    end type

    type, bind(c) :: c_request
        type(c_ptr) :: run
        integer(c_int64_t) :: task_id
        type(c_ptr) :: run_id
        integer(c_int64_t) :: step
        integer(c_size_t) :: message_count, tool_count, kept_count
    end type

    type, bind(c) :: c_tool_call
        type(c_ptr) :: run, id, name, arguments
    end type

    type, bind(c) :: c_action
        type(c_ptr) :: run, type, name, arguments
        integer(c_size_t) :: arguments_length
        type(c_ptr) :: run_id, session_id
    end type

    type, bind(c) :: c_event
        type(c_ptr) :: run, type, session_id, run_id, data
    end type

    type, bind(c) :: c_outcome
        integer(c_int) :: status
        type(c_ptr) :: run_id, output
        integer(c_size_t) :: output_length
        integer(c_int64_t) :: steps, input_tokens, output_tokens
    end type

    abstract interface
        integer(c_int) function json_text_at(json, pointer, text) bind(c)
            import
            character(kind=c_char), intent(in) :: json(*), pointer(*)
            type(c_ptr), intent(inout) :: text
        end function

        integer(c_int) function handle_from_json(json, handle, error) bind(c)
            import
            character(kind=c_char), intent(in) :: json(*)
            type(c_ptr), intent(inout) :: handle, error
        end function
    end interface

    procedure(json_text_at), bind(c, name='praxo_json_items') :: praxo_json_items
    procedure(json_text_at), bind(c, name='praxo_json_raw') :: praxo_json_raw
    procedure(json_text_at), bind(c, name='praxo_json_string') :: praxo_json_string
    procedure(handle_from_json), bind(c, name='praxo_agent_new') :: praxo_agent_new
    procedure(handle_from_json), bind(c, name='praxo_session_new') :: praxo_session_new

    ! What takes an argument by VALUE has a body of its own: through PROCEDURE(), gfortran 12 passes a reference
    ! instead in some calls.
    interface
        subroutine praxo_agent_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        subroutine praxo_error_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        subroutine praxo_result_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        subroutine praxo_run_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        subroutine praxo_session_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        subroutine praxo_text_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        type(c_ptr) function praxo_error_code(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end function

        type(c_ptr) function praxo_error_message(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end function

        type(c_ptr) function praxo_result_output(handle, length) bind(c)
            import
            type(c_ptr), value :: handle
            integer(c_size_t), intent(out) :: length
        end function

        type(c_ptr) function praxo_text_data(handle, length) bind(c)
            import
            type(c_ptr), value :: handle
            integer(c_size_t), intent(out) :: length
        end function

        integer(c_int) function praxo_agent_add_policy(agent, fn, user, free_user, error) bind(c)
            import
            type(c_ptr), value :: agent, user
            type(c_funptr), value :: fn, free_user
            type(c_ptr), intent(inout) :: error
        end function

        integer(c_int) function praxo_agent_set_model(agent, fn, user, free_user, error) bind(c)
            import
            type(c_ptr), value :: agent, user
            type(c_funptr), value :: fn, free_user
            type(c_ptr), intent(inout) :: error
        end function

        integer(c_int) function praxo_agent_add_tool(agent, json, fn, user, free_user, error) bind(c)
            import
            type(c_ptr), value :: agent, user
            character(kind=c_char), intent(in) :: json(*)
            type(c_funptr), value :: fn, free_user
            type(c_ptr), intent(inout) :: error
        end function

        integer(c_size_t) function c_strlen(string) bind(c, name='strlen')
            import
            type(c_ptr), value :: string
        end function

        integer(c_int) function praxo_json_int(json, pointer, value) bind(c)
            import
            character(kind=c_char), intent(in) :: json(*), pointer(*)
            integer(c_int64_t), intent(inout) :: value
        end function

        integer(c_int) function praxo_json_quote(text, length, quoted) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            type(c_ptr), intent(inout) :: quoted
        end function

        integer(c_int) function praxo_context_estimate(messages, tokens, error) bind(c)
            import
            character(kind=c_char), intent(in) :: messages(*)
            integer(c_int64_t), intent(inout) :: tokens
            type(c_ptr), value :: error
        end function

        integer(c_int) function praxo_context_compact(messages, max_tokens, keep_recent, compacted, error) bind(c)
            import
            character(kind=c_char), intent(in) :: messages(*)
            integer(c_int64_t), value :: max_tokens, keep_recent
            type(c_ptr), intent(inout) :: compacted
            type(c_ptr), value :: error
        end function

        integer(c_int) function praxo_agent_add_sink(agent, types, fn, user, free_user, error) bind(c)
            import
            type(c_ptr), value :: agent, types, user
            type(c_funptr), value :: fn, free_user
            type(c_ptr), intent(inout) :: error
        end function

        integer(c_int) function praxo_agent_generate(agent, request, options, result, error) bind(c)
            import
            type(c_ptr), value :: agent, options
            character(kind=c_char), intent(in) :: request(*)
            type(c_ptr), intent(inout) :: result, error
        end function

        type(c_ptr) function praxo_request_json(request, skip, length) bind(c)
            import
            type(c_ptr), value :: request
            integer(c_size_t), value :: skip
            integer(c_size_t), intent(out) :: length
        end function

        integer(c_int) function praxo_run_start(agent, session, prompt, options, run, next, error) bind(c)
            import
            type(c_ptr), value :: agent, session, next
            character(kind=c_char), intent(in) :: prompt(*), options(*)
            type(c_ptr), intent(inout) :: run, error
        end function

        integer(c_int) function praxo_run_next(run, timeout_ms, task, error) bind(c)
            import
            type(c_ptr), value :: run
            integer(c_int64_t), value :: timeout_ms
            type(c_ptr), intent(inout) :: task, error
        end function

        integer(c_int) function praxo_run_reply(run, task_id, answer, data, length, next, error) bind(c)
            import
            type(c_ptr), value :: run, next
            integer(c_int64_t), value :: task_id
            integer(c_int), value :: answer
            character(kind=c_char), intent(in) :: data(*)
            integer(c_size_t), value :: length
            type(c_ptr), intent(inout) :: error
        end function

        integer(c_int) function praxo_run_result(run, result, error) bind(c)
            import
            type(c_ptr), value :: run, result
            type(c_ptr), intent(inout) :: error
        end function
    end interface

contains

    !> Copies `length` bytes of the library's, or without it the bytes up to a NUL.
    function from_c(address, length) result(text)
        type(c_ptr), intent(in) :: address
        integer(c_size_t), intent(in), optional :: length
        character(:), allocatable :: text
        character(kind=c_char), pointer :: bytes(:)
        integer(c_size_t) :: count, i

        if (present(length)) then
            count = length
        else
            count = c_strlen(address)
        end if
        allocate (character(count) :: text)
        if (count > 0) call c_f_pointer(address, bytes, [count])
        do i = 1, count
            text(i:i) = bytes(i)
        end do
    end function

    !> Copies a praxo_text and frees it.
    function take_text(handle) result(text)
        type(c_ptr), intent(in) :: handle
        character(:), allocatable :: text
        type(c_ptr) :: address
        integer(c_size_t) :: length

        address = praxo_text_data(handle, length)
        text = from_c(address, length)
        call praxo_text_free(handle)
    end function

    !> Copies the praxo_error of a call that failed, and frees it.
    subroutine take_error(status, handle, error)
        integer(c_int), intent(in) :: status
        type(c_ptr), intent(in) :: handle
        type(sdk_error), intent(out) :: error

        if (status == 0) return
        error%code = from_c(praxo_error_code(handle))
        error%message = from_c(praxo_error_message(handle))
        call praxo_error_free(handle)
    end subroutine

    !> Takes what a call gave: its praxo_text, or else its praxo_error and an empty `output`.
    subroutine take_output(status, text, failure, output, error)
        integer(c_int), intent(in) :: status
        type(c_ptr), intent(in) :: text, failure
        character(:), allocatable, intent(out) :: output
        type(sdk_error), intent(out) :: error

        output = ''
        if (status == 0) output = take_text(text)
        call take_error(status, failure, error)
    end subroutine

    pure subroutine fail(error, code, message)
        type(sdk_error), intent(out) :: error
        character(*), intent(in) :: code, message

        error%code = code
        error%message = message
    end subroutine

    !> Gives one of the library's codes the name that the Fortran Core has for it.
    pure subroutine rename_error(error, ours, theirs)
        type(sdk_error), intent(inout) :: error
        character(*), intent(in) :: ours, theirs

        if (.not. error%failed()) return
        if (error%code == ours) error%code = theirs
    end subroutine

end module
