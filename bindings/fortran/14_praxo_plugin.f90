!> Plugin manifests. Nothing is executed, and no signature is verified.
module praxo_plugin
    use praxo_c_ops
    use praxo_json, only: json_document, parse_json
    use praxo_text, only: string_at
    implicit none
    private
    public :: plugin_manifest, parse_manifest

    type :: plugin_manifest
        character(:), allocatable :: id, version, kind, protocol, isolation
        type(json_document) :: document !< The whole manifest, as it was written.
    end type

contains

    !> A fault in the manifest is PLUGIN_INVALID, and the error's message names it.
    subroutine parse_manifest(raw, manifest, error)
        character(*), intent(in) :: raw
        type(plugin_manifest), intent(out) :: manifest
        type(sdk_error), intent(out) :: error
        character(:), allocatable :: json
        type(c_ptr) :: text, failure
        integer(c_int) :: status

        status = praxo_plugin_validate(raw, len(raw, c_size_t), c_null_ptr, text, failure)
        call take_output(status, text, failure, json, error)
        call rename_error(error, 'PLUGIN_INVALID_MANIFEST', 'PLUGIN_INVALID')
        manifest%id = string_at(json, '/id')
        manifest%version = string_at(json, '/version')
        manifest%kind = string_at(json, '/kind')
        manifest%protocol = string_at(json, '/protocol')
        manifest%isolation = string_at(json, '/isolation')
        if (status == 0) call parse_json(raw, manifest%document, error)
    end subroutine

end module
