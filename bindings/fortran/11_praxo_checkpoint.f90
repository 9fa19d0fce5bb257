!> JSON values in the envelope {"type", "data"}, for registered types only.
module praxo_checkpoint
    use praxo_c_ops
    use praxo_text, only: c_text, compact_json
    implicit none
    private
    public :: checkpoint_allowlist

    type :: checkpoint_allowlist
        character(:), allocatable, private :: names ! each ends in a NUL
    contains
        procedure :: register
        procedure :: marshal
        procedure :: unmarshal
    end type

contains

    !> A name that is empty, or is not UTF-8, is INVALID_REQUEST.
    subroutine register(self, name, error)
        class(checkpoint_allowlist), intent(inout) :: self
        character(*), intent(in) :: name
        type(sdk_error), intent(out) :: error
        type(c_ptr) :: allowlist, failure
        integer(c_int) :: status

        call make_allowlist(c_text(name), allowlist, status, failure)
        call take_error(status, failure, error)
        call praxo_allowlist_free(allowlist)
        call rename_error(error, 'CHECKPOINT_ERROR', 'INVALID_REQUEST')
        call rename_error(error, 'INVALID_ARGUMENT', 'INVALID_REQUEST')
        if (error%failed()) return
        if (.not. allocated(self%names)) self%names = ''
        if (index(c_null_char//self%names, c_null_char//c_text(name)) == 0) self%names = self%names//c_text(name)
    end subroutine

    !> Fails with CHECKPOINT_TYPE_NOT_ALLOWED, or with JSON_INVALID for a bad value.
    function marshal(self, name, value, error) result(envelope)
        class(checkpoint_allowlist), intent(in) :: self
        character(*), intent(in) :: name, value
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: envelope
        type(c_ptr) :: allowlist, text, failure
        integer(c_int) :: status

        call make_allowlist(self%names, allowlist, status, failure)
        if (status == 0) status = praxo_checkpoint_marshal(allowlist, c_text(name), c_text(value), text, failure)
        call take_output(status, text, failure, envelope, error)
        call praxo_allowlist_free(allowlist)
        call rename_error(error, 'CHECKPOINT_ERROR', 'JSON_INVALID')
    end function

    !> Fails with CHECKPOINT_TYPE_NOT_ALLOWED, or with JSON_INVALID for a bad envelope.
    function unmarshal(self, envelope, error) result(value)
        class(checkpoint_allowlist), intent(in) :: self
        character(*), intent(in) :: envelope
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: value, data
        type(c_ptr) :: allowlist, text, failure
        integer(c_int) :: status

        call make_allowlist(self%names, allowlist, status, failure)
        if (status == 0) status = praxo_checkpoint_unmarshal(allowlist, c_text(envelope), c_null_ptr, text, failure)
        call take_output(status, text, failure, data, error)
        call praxo_allowlist_free(allowlist)
        call rename_error(error, 'CHECKPOINT_ERROR', 'JSON_INVALID')
        value = ''
        if (status == 0) call compact_json(data, value, error)
    end function

    subroutine make_allowlist(names, allowlist, status, failure)
        character(*), intent(in), optional :: names
        type(c_ptr), intent(out) :: allowlist, failure
        integer(c_int), intent(out) :: status
        integer :: first

        allowlist = c_null_ptr
        status = praxo_allowlist_new(allowlist, failure)
        if (.not. present(names)) return
        first = 1
        do while (status == 0 .and. first <= len(names))
            status = praxo_allowlist_register(allowlist, names(first:), failure)
            first = first + index(names(first:), c_null_char)
        end do
    end subroutine

end module
