!> Internal: the part of praxo_ops.h and praxo_core.h that the binding calls. A Fortran value can be copied and is
!> never closed, so it owns no handle. That is why memory and call limits use praxo_core.h, whose state is the caller's.
module praxo_c_ops
    use praxo_c
    implicit none

    integer(c_int), parameter :: status_failed = 1, paths_text_only = 1

    type, bind(c) :: c_repair
        type(c_ptr) :: run, output
        integer(c_size_t) :: output_length
        type(c_ptr) :: errors
        integer(c_int64_t) :: attempt
    end type

    type, bind(c) :: c_call_limit
        integer(c_int) :: model_limit = 0, tool_limit = 0, models = 0, tools = 0
    end type

    type, bind(c) :: c_memory_record
        type(c_ptr) :: session, id, frame, content, created_at
    end type

    type, bind(c) :: c_memory_store
        type(c_ptr) :: records
        integer(c_size_t) :: length
        integer(c_int) :: sequence
    end type

    type, bind(c) :: c_arena
        type(c_ptr) :: head
    end type

    abstract interface
        type(c_ptr) function count_call(limit) bind(c)
            import
            type(c_call_limit), intent(inout) :: limit
        end function

        subroutine change_arena(arena) bind(c)
            import
            type(c_arena), intent(inout) :: arena
        end subroutine
    end interface

    procedure(handle_from_json), bind(c, name='praxo_path_normalize') :: praxo_path_normalize
    procedure(count_call), bind(c, name='px_call_limit_model') :: px_call_limit_model
    procedure(count_call), bind(c, name='px_call_limit_tool') :: px_call_limit_tool
    procedure(change_arena), bind(c, name='px_arena_init') :: px_arena_init
    procedure(change_arena), bind(c, name='px_arena_free') :: px_arena_free

    ! As in praxo_c, what takes an argument by VALUE has a body of its own.
    interface
        subroutine praxo_allowlist_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        subroutine praxo_grants_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        subroutine praxo_redactor_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        subroutine praxo_schema_free(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine

        integer(c_int) function praxo_json_compact(text, length, made, error) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            type(c_ptr), intent(inout) :: made, error
        end function

        integer(c_int) function praxo_structured_extract(text, length, made, error) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            type(c_ptr), intent(inout) :: made, error
        end function

        integer(c_int) function praxo_toolcall_parse(text, length, made, error) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            type(c_ptr), intent(inout) :: made, error
        end function

        integer(c_int) function praxo_toolcall_strip(text, length, made, error) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            type(c_ptr), intent(inout) :: made, error
        end function

        integer(c_int) function praxo_redact_json(handle, text, length, made, error) bind(c)
            import
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            type(c_ptr), intent(inout) :: made, error
        end function

        integer(c_int) function praxo_redact_text(handle, text, length, made, error) bind(c)
            import
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            type(c_ptr), intent(inout) :: made, error
        end function

        integer(c_int) function praxo_schema_validate(handle, text, length, made, error) bind(c)
            import
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            type(c_ptr), intent(inout) :: made, error
        end function

        integer(c_int) function praxo_json_double(json, pointer, value) bind(c)
            import
            character(kind=c_char), intent(in) :: json(*), pointer(*)
            real(c_double), intent(inout) :: value
        end function

        integer(c_int) function praxo_json_equal(a, a_length, b, b_length, equal, error) bind(c)
            import
            character(kind=c_char), intent(in) :: a(*), b(*)
            integer(c_size_t), value :: a_length, b_length
            integer(c_int), intent(inout) :: equal
            type(c_ptr), value :: error
        end function

        integer(c_int) function praxo_schema_new(json, dialect, limits, schema, error) bind(c)
            import
            character(kind=c_char), intent(in) :: json(*), dialect(*)
            type(c_ptr), value :: limits
            type(c_ptr), intent(inout) :: schema, error
        end function

        integer(c_int) function praxo_structured_apply(schema, text, length, max_repairs, fn, user, valid, error) bind(c)
            import
            type(c_ptr), value :: schema, user
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            integer(c_int64_t), value :: max_repairs
            type(c_funptr), value :: fn
            type(c_ptr), intent(inout) :: valid, error
        end function

        integer(c_int) function praxo_reply_text(reply, text) bind(c)
            import
            type(c_ptr), value :: reply
            character(kind=c_char), intent(in) :: text(*)
        end function

        integer(c_int) function praxo_fallback(count, fn, user, answer, error) bind(c)
            import
            integer(c_size_t), value :: count
            type(c_funptr), value :: fn
            type(c_ptr), value :: user
            type(c_ptr), intent(inout) :: answer, error
        end function

        integer(c_int) function praxo_redactor_new(built_in, patterns, redactor, error) bind(c)
            import
            integer(c_int), value :: built_in
            character(kind=c_char), intent(in) :: patterns(*)
            type(c_ptr), intent(inout) :: redactor, error
        end function

        integer(c_int) function praxo_allowlist_new(allowlist, error) bind(c)
            import
            type(c_ptr), intent(inout) :: allowlist, error
        end function

        integer(c_int) function praxo_allowlist_register(allowlist, type, error) bind(c)
            import
            type(c_ptr), value :: allowlist
            character(kind=c_char), intent(in) :: type(*)
            type(c_ptr), intent(inout) :: error
        end function

        integer(c_int) function praxo_checkpoint_marshal(allowlist, type, value, envelope, error) bind(c)
            import
            type(c_ptr), value :: allowlist
            character(kind=c_char), intent(in) :: type(*), value(*)
            type(c_ptr), intent(inout) :: envelope, error
        end function

        integer(c_int) function praxo_checkpoint_unmarshal(allowlist, envelope, type, value, error) bind(c)
            import
            type(c_ptr), value :: allowlist, type
            character(kind=c_char), intent(in) :: envelope(*)
            type(c_ptr), intent(inout) :: value, error
        end function

        integer(c_int) function praxo_grants_new(json, mode, grants, error) bind(c)
            import
            character(kind=c_char), intent(in) :: json(*)
            integer(c_int), value :: mode
            type(c_ptr), intent(inout) :: grants, error
        end function

        integer(c_int) function praxo_grants_check(grants, path, need, allowed, reason, error) bind(c)
            import
            type(c_ptr), value :: grants
            character(kind=c_char), intent(in) :: path(*), need(*)
            integer(c_int), intent(inout) :: allowed
            type(c_ptr), intent(inout) :: reason, error
        end function

        integer(c_int) function praxo_selection_filter(selection, tools, advertised, error) bind(c)
            import
            character(kind=c_char), intent(in) :: selection(*), tools(*)
            type(c_ptr), intent(inout) :: advertised, error
        end function

        integer(c_int) function praxo_selection_check(selection, name, error) bind(c)
            import
            character(kind=c_char), intent(in) :: selection(*), name(*)
            type(c_ptr), intent(inout) :: error
        end function

        integer(c_int) function praxo_plugin_validate(text, length, trust, manifest, error) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            type(c_ptr), value :: trust
            type(c_ptr), intent(inout) :: manifest, error
        end function

        integer(c_size_t) function px_memory_search(arena, store, session, query, limit, found) bind(c)
            import
            type(c_arena), intent(inout) :: arena
            type(c_memory_store), intent(in) :: store
            character(kind=c_char), intent(in) :: session(*), query(*)
            integer(c_int), value :: limit
            type(c_ptr), intent(inout) :: found
        end function
    end interface

end module
