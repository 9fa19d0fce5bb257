!> praxo_json and praxo_unicode.
program json_test
    use, intrinsic :: iso_fortran_env, only: real64
    use fixtures
    use praxo_json
    use praxo_unicode
    implicit none

    character(*), parameter :: e_acute = char(195)//char(169), emoji = char(240)//char(159)//char(152)//char(128)

    call test_reading()
    call test_refusals()
    call test_editing()
    call test_equality()
    call test_large_document()
    call test_strings()
    call check(praxo_handle_count() == 0, 'no handle is left')

contains

    subroutine parse(raw, doc)
        character(*), intent(in) :: raw
        type(json_document), intent(out) :: doc
        type(sdk_error) :: error

        call parse_json(raw, doc, error)
        call check_code(error, '')
    end subroutine

    subroutine check_encoding(doc, node, want, code)
        type(json_document), intent(in) :: doc
        integer, intent(in) :: node
        character(*), intent(in) :: want, code
        type(sdk_error) :: error

        call check_text(encode_json(doc, node, error), want)
        call check_code(error, code)
    end subroutine

    subroutine test_reading()
        type(json_document) :: doc, never_parsed
        integer, allocatable :: items(:)
        real(real64) :: number
        logical :: ok

        call parse(' { "k" : 1, "list": [ -2.5E+1, "\u00e9\"]: ", {"k":null}, [], true, false, 1e999 ], "k":"\\", "k ":{} } ', doc)
        call check(size(doc%nodes) == 13, 'one node a value')
        allocate (items, source=json_children(doc, json_get(doc, 1, 'list')))
        call check(all(doc%nodes(items)%kind == ['N', 'S', 'O', 'A', 'T', 'F', 'N']), 'the kinds')
        call check(all(doc%nodes(items)%parent == 3), 'the parent')
        call check_text(json_text(doc, items(1))//json_text(doc, items(2))//json_text(doc, items(5)), &
                        '-2.5E+1'//e_acute//'"]: true')
        call check_text(json_text(doc, json_get(doc, 1, 'k')), '\')
        call check_text(json_kind(doc, json_get(doc, 1, 'k '))//json_kind(doc, json_get(doc, items(3), 'k')), 'OZ')
        number = json_real(doc, items(1), ok)
        call check(ok .and. nint(number) == -25, 'a number')
        number = json_real(doc, items(7), ok)
        call check(.not. ok, 'a number beyond real64')
        number = json_real(doc, items(2), ok)
        call check(.not. ok, 'a string is no number')
        call check(json_get(doc, 1, 'absent') == 0 .and. json_get(doc, 3, '') == 0 .and. json_get(doc, 0, 'k') == 0, 'no member')
        call check_text(json_kind(doc, 14)//json_text(doc, -1)//json_kind(never_parsed, 1), '  ')
        call check(size(json_children(doc, 2)) + size(json_children(doc, items(4))) == 0, 'no children')
        call check_encoding(doc, 1, '{"k":1,"list":[-2.5E+1,"'//e_acute// &
                            '\"]: ",{"k":null},[],true,false,1e999],"k":"\\","k ":{}}', '')
        call check_encoding(doc, items(3), '{"k":null}', '')
        call check_encoding(doc, 0, '', 'JSON_INVALID')
        call parse('7', doc)
        call check_encoding(doc, 1, '7', '')
    end subroutine

    subroutine test_refusals()
        character(12), parameter :: bad(*) = [character(12) :: '', '[1,]', '1 2', '{"a"}', '"\udead"', '"open', '007', &
                                              '1'//achar(0), '"'//char(233)//'"']
        type(json_document) :: doc
        type(sdk_error) :: error
        integer :: i

        do i = 1, size(bad)
            call parse_json(trim(bad(i)), doc, error)
            call check_code(error, 'JSON_INVALID')
            call check(size(doc%nodes) == 0, 'a failure leaves no nodes')
        end do
        call parse_json(repeat('[', 300)//repeat(']', 300), doc, error)
        call check_code(error, 'JSON_CAPACITY')
    end subroutine

    subroutine test_editing()
        type(json_document) :: doc, built
        type(json_node), allocatable :: grown(:)

        call parse('{"a":[1,2],"b":"x"}', doc)
        allocate (grown(7))
        grown(:5) = doc%nodes
        grown(6) = json_node('T', 2, '', '')
        grown(7) = doc%nodes(5)
        grown(7)%parent = 2
        grown(3)%parent = 0
        grown(5)%text = 'y"'
        call move_alloc(grown, doc%nodes)
        call check_encoding(doc, 1, '{"a":[2,true,"x"],"b":"y\""}', '')
        doc%nodes(4)%text = '2,3'
        call check_encoding(doc, 1, '', 'JSON_INVALID')

        allocate (built%nodes(2))
        built%nodes(1)%kind = 'O'
        built%nodes(2) = json_node('N', 1, 'n', ' 0.5 ')
        call check_encoding(built, 1, '{"n":0.5}', '')
    end subroutine

    subroutine test_equality()
        type(json_document) :: a, b

        call parse('[{"x":1,"y":"s","x":2.50},18014398509481985,"s"]', a)
        call parse('[{"y":"s","x":25e-1},18014398509481984,"s "]', b)
        call check(json_equal(a, 2, b, 2), 'order, spelling and overridden keys do not count')
        call check(.not. json_equal(a, 6, b, 5), 'every digit counts')
        call check(.not. json_equal(a, 7, b, 6), 'a trailing space counts')
        call check(.not. json_equal(a, 0, b, 0), 'nothing equals nothing')
    end subroutine

    subroutine test_large_document()
        type(json_document) :: doc
        integer, allocatable :: items(:)
        character(:), allocatable :: raw
        integer :: i, total

        total = 20000
        raw = '['//repeat('{"id":"a"},', total - 1)//'{"id":"a"}]'
        call parse(raw, doc)
        allocate (items, source=json_children(doc, 1))
        call check(size(items) == total, 'every item')
        do i = 1, total
            call check(json_get(doc, items(i), 'id') == 2*i + 1, 'each member')
        end do
        call check_encoding(doc, 1, raw, '')
    end subroutine

    subroutine test_strings()
        type(sdk_error) :: error
        character(:), allocatable :: literal, text
        integer :: cursor

        call check(valid_utf8(awkward//emoji), 'UTF-8')
        call check(valid_utf8(''), 'an empty text')
        call check(.not. valid_utf8(emoji(:3)), 'a cut character')
        call check(unicode_length('a'//e_acute//emoji//' ') == 4, 'code points')
        call check_text(quote_json(char(233), error), '')
        call check_code(error, 'JSON_INVALID')

        literal = quote_json(awkward, error)
        cursor = 3
        call decode_json_string('x:'//literal//',"next"', cursor, text, error)
        call check_code(error, '')
        call check_text(text, awkward)
        call check(cursor == 3 + len(literal), 'the cursor is past the string')
        cursor = 1
        call decode_json_string('"\ud83d\ude00"', cursor, text, error)
        call check_text(text, emoji)
        do cursor = 0, 7
            block
                integer :: at

                at = cursor
                call decode_json_string('"\x" \', at, text, error)
                call check_code(error, 'JSON_INVALID')
            end block
        end do
    end subroutine

end program
