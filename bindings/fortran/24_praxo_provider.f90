!> An addition to the Fortran Core: a model that one of the library's providers serves.
module praxo_provider
    use praxo_c
    use praxo_interfaces, only: model
    use praxo_text, only: quoted
    use praxo_types, only: request, response, sdk_error, string_value
    use praxo_wire, only: read_response, request_json
    implicit none
    private
    public :: provider_model

    !> It holds no handle, so it can be copied, and needs no closing. A bad `config` fails its first use.
    type, extends(model) :: provider_model
        !> The "model" of an agent's configuration: a JSON object, or provider:name.
        character(:), allocatable :: config
    contains
        procedure :: generate
        procedure, non_overridable :: config_json
    end type

contains

    function config_json(self) result(text)
        class(provider_model), intent(in) :: self
        character(:), allocatable :: text

        text = trim(string_value(self%config))
        if (index(text, '{') == 0) text = quoted(text)
    end function

    !> One model call, on its own. To the provider "script", each is the first step of a run.
    subroutine generate(self, req, res, error)
        class(provider_model), intent(inout) :: self
        type(request), intent(in) :: req
        type(response), intent(out) :: res
        type(sdk_error), intent(out) :: error
        type(c_ptr) :: agent, result, failure, output
        integer(c_size_t) :: length
        integer(c_int) :: status

        agent = c_null_ptr
        result = c_null_ptr
        status = praxo_agent_new('{"model":'//self%config_json()//'}'//c_null_char, agent, failure)
        if (status == 0) status = praxo_agent_generate(agent, request_json(req)//c_null_char, c_null_ptr, result, failure)
        if (status == 0) then
            output = praxo_result_output(result, length)
            call read_response(from_c(output, length), res)
        end if
        call take_error(status, failure, error)
        call praxo_result_free(result)
        call praxo_agent_free(agent)
    end subroutine

end module
