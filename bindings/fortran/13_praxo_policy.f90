!> Path grants. They compare text, as the Fortran Core's do, so a symbolic link escapes them.
module praxo_policy
    use praxo_c_ops
    use praxo_text, only: c_text, json_list, quoted
    use praxo_types, only: decision
    implicit none
    private
    public :: path_grant, path_checker, normalize_path

    type :: path_grant
        character(:), allocatable :: root, access !< The access is "read", "write" or "readwrite".
    end type

    type :: path_checker
        type(path_grant), allocatable :: grants(:)
    contains
        procedure :: check
    end type

contains

    !> Backslashes become slashes, and . and .. are folded. It is empty for what is no path.
    function normalize_path(path) result(normal)
        character(*), intent(in) :: path
        character(:), allocatable :: normal
        type(c_ptr) :: text, failure
        type(sdk_error) :: ignored
        integer(c_int) :: status

        status = praxo_path_normalize(c_text(path), text, failure)
        call take_output(status, text, failure, normal, ignored)
    end function

    !> Whether a grant holds `target` and covers `need`. A bad grant, target or need is POLICY_ERROR, and a denial.
    function check(self, target, need, error) result(verdict)
        class(path_checker), intent(in) :: self
        character(*), intent(in) :: target, need
        type(sdk_error), intent(out) :: error
        type(decision) :: verdict
        type(c_ptr) :: grants, reason, failure
        integer(c_int) :: status, allowed

        grants = c_null_ptr
        allowed = 0
        status = praxo_grants_new(c_text(grants_json(self%grants)), paths_text_only, grants, failure)
        if (status == 0) status = praxo_grants_check(grants, c_text(target), c_text(need), allowed, reason, failure)
        call take_output(status, reason, failure, verdict%reason, error)
        call praxo_grants_free(grants)
        call rename_error(error, 'INVALID_ARGUMENT', 'POLICY_ERROR')
        call rename_error(error, 'JSON_INVALID', 'POLICY_ERROR')
        verdict%allowed = allowed /= 0
        if (error%failed()) verdict%reason = error%message
    end function

    function grants_json(grants) result(text)
        type(path_grant), intent(in), optional :: grants(:)
        character(:), allocatable :: text
        type(json_list) :: list
        integer :: i

        if (present(grants)) then
            do i = 1, size(grants)
                call list%add('{"root":'//quoted(grants(i)%root)//',"access":'//quoted(grants(i)%access)//'}')
            end do
        end if
        text = list%json()
    end function

end module
