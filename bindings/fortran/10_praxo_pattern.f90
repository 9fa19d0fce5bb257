!> Patterns in RE2's syntax.
module praxo_pattern
    use praxo_schema, only: validate_schema, validation_error
    use praxo_text, only: quoted
    use praxo_types, only: sdk_error
    implicit none
    private
    public :: match_pattern

contains

    !> Whether the pattern matches anywhere in the text. A bad one is SCHEMA_PATTERN_UNSUPPORTED, and matches nothing.
    logical function match_pattern(pattern, text, error) result(matched)
        character(*), intent(in) :: pattern, text
        type(sdk_error), intent(out) :: error
        type(validation_error), allocatable :: errors(:)

        call validate_schema('{"type":"string","pattern":'//quoted(pattern)//'}', quoted(text), errors, error)
        matched = size(errors) == 0 .and. .not. error%failed()
    end function

end module
