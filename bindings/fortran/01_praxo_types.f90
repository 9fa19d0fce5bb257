!> The values of the Fortran Core's agent interface. Tool arguments are JSON text, and all text is UTF-8.
!> In what the library gives back, every component is allocated, though it may be empty.
module praxo_types
    use, intrinsic :: iso_fortran_env, only: int64
    implicit none
    private
    public :: sdk_error, string_item, usage, tool_call, tool_spec, message, request, response, session, event
    public :: action, decision, run_result, text_message, string_value, same_string

    !> Holds a code after a failure, and nothing otherwise.
    type :: sdk_error
        character(:), allocatable :: code
        character(:), allocatable :: message !< An addition: the cause, for people.
    contains
        procedure :: failed
    end type

    type :: string_item
        character(:), allocatable :: value
    end type

    type :: usage
        integer(int64) :: input_tokens = 0, output_tokens = 0
    end type

    type :: tool_call
        character(:), allocatable :: id, name, arguments
    end type

    type :: tool_spec
        character(:), allocatable :: name, description
        character(:), allocatable :: parameters !< An addition: a JSON Schema that the arguments must satisfy.
    end type

    type :: message
        character(:), allocatable :: role, content, tool_call_id
        type(tool_call), allocatable :: tool_calls(:)
    end type

    type :: request
        type(message), allocatable :: messages(:)
        type(tool_spec), allocatable :: tools(:)
    end type

    type :: response
        type(message) :: message
        type(usage) :: usage
    end type

    type :: session
        character(:), allocatable :: id
        type(message), allocatable :: messages(:)
    end type

    type :: event
        character(:), allocatable :: kind, session_id, run_id, tool_name, arguments
    end type

    !> What a policy is asked about. The kind is "model.generate" or "tool.invoke".
    type :: action
        character(:), allocatable :: kind, session_id, tool_name, arguments
    end type

    type :: decision
        logical :: allowed = .false.
        character(:), allocatable :: reason
    end type

    type :: run_result
        character(:), allocatable :: run_id, output
        integer :: steps = 0
        type(usage) :: usage
    end type

contains

    pure logical function failed(self)
        class(sdk_error), intent(in) :: self

        failed = allocated(self%code)
        if (failed) failed = len(self%code) > 0
    end function

    !> A message without calls. `call_id` names the call whose result it is.
    pure function text_message(role, content, call_id) result(made)
        character(*), intent(in) :: role, content
        character(*), intent(in), optional :: call_id
        type(message) :: made

        made%role = role
        made%content = content
        made%tool_call_id = string_value(call_id)
        allocate (made%tool_calls(0))
    end function

    !> A text, or an empty one if it is not allocated.
    pure function string_value(value) result(text)
        character(*), intent(in), optional :: value ! an unallocated argument counts as absent
        character(:), allocatable :: text

        text = ''
        if (present(value)) text = value
    end function

    !> Equality in which trailing spaces count.
    pure logical function same_string(a, b)
        character(*), intent(in) :: a, b

        same_string = len(a) == len(b) .and. a == b
    end function

end module
