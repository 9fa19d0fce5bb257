!> The modules that need no agent: schemas, patterns, checkpoints, tool calls, paths, manifests, memory and stream kinds.
program operations_test
    use fixtures
    implicit none

    call test_schema()
    call test_pattern()
    call test_checkpoint()
    call test_toolcall()
    call test_paths()
    call test_manifest()
    call test_memory()
    call test_stream()
    call check(praxo_handle_count() == 0, 'no handle is left')

contains

    subroutine test_schema()
        use praxo_schema
        character(*), parameter :: rules = '{"type":"array","items":{"type":"number","minimum":0,"maximum":9}}'
        type(validation_error), allocatable :: errors(:)
        type(sdk_error) :: error

        allocate (errors(2))
        call validate_schema(schema=rules, data='[-1,10]', errors=errors, error=error)
        call check_code(error, '')
        call check(size(errors) == 1, 'a bound of 0 is none in this dialect')
        call check(errors(1)%path == '$[1]' .and. len(errors(1)%message) > 0, errors(1)%path)
        call validate_schema(rules, '[', errors, error)
        call check_code(error, 'JSON_INVALID')
        call check(size(errors) == 0, 'no verdict')
        call validate_schema('{}'//achar(0)//'cut', '1', errors, error)
        call check_code(error, 'JSON_INVALID')
        call validate_schema('{"type":7}', '1', errors, error)
        call check_code(error, 'SCHEMA_INVALID')
    end subroutine

    subroutine test_pattern()
        use praxo_pattern
        type(sdk_error) :: error

        call check(match_pattern('(ab|"){2}\d $', 'xab"1 ', error), 'a match')
        call check(match_pattern('', 'x', error), 'an empty pattern')
        call check(.not. match_pattern('^b', 'ab', error), 'no match')
        call check_code(error, '')
        call check(.not. match_pattern('(', '(', error), 'a bad pattern')
        call check_code(error, 'SCHEMA_PATTERN_UNSUPPORTED')
    end subroutine

    subroutine test_checkpoint()
        use praxo_checkpoint
        type(checkpoint_allowlist) :: allowlist, empty
        type(sdk_error) :: error
        character(:), allocatable :: envelope

        call allowlist%register('', error)
        call check_code(error, 'INVALID_REQUEST')
        call allowlist%register('cut'//achar(0)//'short', error)
        call check_code(error, 'INVALID_REQUEST')
        call allowlist%register('mesh.grid', error)
        call allowlist%register('grid', error)
        call check_code(error, '')
        envelope = allowlist%marshal('grid', '{"n": 1.0}', error)
        call check_text(envelope, '{"type":"grid","data":{"n":1.0}}')
        call check_text(allowlist%unmarshal('{"data": [1, 2], "type": "mesh.grid"}', error), '[1,2]')
        call check_code(error, '')
        call check_text(empty%unmarshal(envelope, error), '')
        call check_code(error, 'CHECKPOINT_TYPE_NOT_ALLOWED')
        call check_text(allowlist%marshal('grid ', '1', error), '')
        call check_code(error, 'CHECKPOINT_TYPE_NOT_ALLOWED')
        call check_text(allowlist%marshal('grid', '1'//achar(0), error), '')
        call check_code(error, 'JSON_INVALID')
        call check_text(allowlist%unmarshal('{"type":"grid"}', error), '')
        call check_code(error, 'JSON_INVALID')
    end subroutine

    subroutine test_toolcall()
        use praxo_toolcall
        character(*), parameter :: markup = '<tool_call name="fs.read">{"path": "a"}</tool_call>'
        type(parsed_tool_call) :: parsed
        type(sdk_error) :: error

        parsed = parse_tool_call('Reading. '//markup)
        call check(parsed%found, 'a call')
        call check_text(parsed%name//parsed%input//parsed%call_id, 'fs.read{"path":"a"}')
        parsed = parse_tool_call('{"name":"n","call_id":"1","operation":"2","resource":"3","risk":"4","reason":"5",'// &
                                 '"idempotency_key":"6"}')
        call check_text(parsed%name//parsed%input//parsed%call_id//parsed%operation//parsed%resource//parsed%risk// &
                        parsed%reason//parsed%idempotency_key, 'n{}123456')
        parsed = parse_tool_call('No call.')
        call check(.not. parsed%found .and. parsed%name == '' .and. parsed%input == '{}', 'no call')
        call check_text(strip_markup(' <b>Reading.</b> '//markup), '<b>Reading.</b>')
        call check_text(strip_markup('caf'//char(233)//markup), 'caf'//char(233))
        call check_text(parse_input_json(' {"a": 1} ', error), '{"a":1}')
        call check_text(parse_input_json('[{}]', error), '')
        call check_code(error, 'INVALID_REQUEST')
        call check_text(parse_input_json('{', error), '')
        call check_code(error, 'JSON_INVALID')
    end subroutine

    subroutine test_paths()
        use praxo_policy
        type(path_checker) :: checker
        type(decision) :: verdict
        type(sdk_error) :: error

        call check_text(normalize_path('/a/./b\..\c '), '/a/c ')
        call check_text(normalize_path('')//normalize_path('a'//achar(0)), '')
        verdict = checker%check('/data', 'read', error)
        call check(.not. (verdict%allowed .or. error%failed()), 'no grants')
        allocate (checker%grants(1))
        checker%grants(1) = path_grant('/data', 'read')
        verdict = checker%check('/data/a', 'read', error)
        call check(verdict%allowed, verdict%reason)
        verdict = checker%check('/data/a', 'write', error)
        call check(.not. verdict%allowed .and. verdict%reason == 'insufficient grant', verdict%reason)
        verdict = checker%check('/data/../database', 'read', error)
        call check(.not. verdict%allowed .and. verdict%reason == 'outside roots', verdict%reason)
        verdict = checker%check('/data/a'//achar(0)//'/../../etc', 'read', error)
        call check(.not. verdict%allowed, 'a NUL does not cut the path')
        call check_code(error, 'POLICY_ERROR')
        verdict = checker%check('/data/a', 'run', error)
        call check_code(error, 'POLICY_ERROR')
    end subroutine

    subroutine test_manifest()
        use praxo_json
        use praxo_plugin
        character(*), parameter :: members = '{"schemaVersion":1,"id":"org.example.mesh","version":"2.1.0",'// &
                                   '"kind":"tool.provider.v1","protocol":"jsonrpc-2","isolation":"wasm",'// &
                                   '"entrypoint":{"type":"wasm","module":"mesh.wasm"}'
        type(plugin_manifest) :: manifest
        type(sdk_error) :: error

        call parse_manifest(members//'}', manifest, error)
        call check_code(error, '')
        call check_text(manifest%id//' '//manifest%version//' '//manifest%kind//' '//manifest%protocol//' '// &
                        manifest%isolation, 'org.example.mesh 2.1.0 tool.provider.v1 jsonrpc-2 wasm')
        associate (doc => manifest%document)
            call check_text(json_text(doc, json_get(doc, json_get(doc, 1, 'entrypoint'), 'module')), 'mesh.wasm')
        end associate
        call parse_manifest(members//',"colour":1}', manifest, error)
        call check_code(error, 'PLUGIN_INVALID')
        call check(index(error%message, 'colour') > 0, error%message)
        call parse_manifest(members, manifest, error)
        call check_code(error, 'PLUGIN_INVALID')
    end subroutine

    function ids(store, session_id, query, limit) result(text)
        type(memory_store), intent(in) :: store
        character(*), intent(in) :: session_id, query
        integer, intent(in) :: limit
        character(:), allocatable :: text
        type(memory_record), allocatable :: found(:)
        integer :: i

        allocate (found, source=store%search(session_id, query, limit))
        text = ''
        do i = 1, size(found)
            text = text//found(i)%id
        end do
    end function

    subroutine test_memory()
        type(memory_store) :: store, copy
        type(memory_record), allocatable :: found(:)

        call check_text(ids(store, 's', '', 0), '')
        call store%put('s', memory_record('a', 'event', 'Mesh', '2026-01-02T00:00:00Z'))
        call store%put('s', memory_record('b', 'any frame', awkward//'MESH', '2026-01-03T00:00:00Z'))
        call store%put('s ', memory_record('c', 'event', 'mesh', '2026-01-04T00:00:00Z'))
        copy = store
        call store%put('s', memory_record('d', 'event', 'mesh caf'//char(233), ''))
        call store%put('s', memory_record('e', 'event', 'grid', '2026-01-01T00:00:00Z'))
        call check_text(ids(store, 's', 'meSH', 0)//' '//ids(store, 's', '', 1)//' '//ids(copy, 's', '', -1), 'bad b ba')
        call check_text(ids(store, 's', 'A'//achar(0)//'"', 0)//ids(store, 's', 'mesh'//achar(0), 0), 'b')
        call check_text(ids(store, 's', 'CAF'//char(201), 0), 'd')
        allocate (found, source=store%search('s', '', 1))
        call check_text(found(1)%frame//found(1)%content//found(1)%created_at, 'any frame'//awkward//'MESH2026-01-03T00:00:00Z')
    end subroutine

    subroutine test_stream()
        use praxo_c
        use praxo_stream
        interface
            integer(c_int) function praxo_stream_kinds(text, failure) bind(c)
                import
                type(c_ptr), intent(out) :: text, failure
            end function
        end interface
        type(stream_part) :: part
        type(c_ptr) :: text, failure
        character(:), allocatable :: listed
        integer :: i

        listed = ''
        do i = 1, size(stream_kinds)
            listed = listed//',"'//trim(stream_kinds(i))//'"'
        end do
        call check(praxo_stream_kinds(text, failure) == 0, 'the library lists its kinds')
        call check_text(take_text(text), '['//listed(2:)//']')
        part = stream_part('values', '{}')
        call check(part%kind == stream_kinds(1) .and. part%data == '{}', 'a part')
    end subroutine

end program
