package main

// #include "bridge.h"
import "C"

import "github.com/libpraxo/libpraxo/core"

type resultBox struct {
	texts
	*core.Result
}

func resultText(h handle, slot int, length *C.size_t, build func(*core.Result) string) C.prx_address {
	return get(h, func(r *resultBox) C.prx_address {
		return r.text(slot, length, func() string { return build(r.Result) })
	})
}

//export prx_result_output
func prx_result_output(h handle, length *C.size_t) C.prx_address {
	return resultText(h, 0, length, func(r *core.Result) string { return r.Output })
}

//export prx_result_run_id
func prx_result_run_id(h handle) C.prx_address {
	return resultText(h, 1, nil, func(r *core.Result) string { return r.RunID })
}

//export prx_result_pending
func prx_result_pending(h handle, length *C.size_t) C.prx_address {
	return resultText(h, 2, length, func(r *core.Result) string { return string(r.PendingJSON()) })
}

//export prx_result_json
func prx_result_json(h handle, length *C.size_t) C.prx_address {
	return resultText(h, 3, length, func(r *core.Result) string { return string(r.AppendJSON(nil)) })
}

//export prx_result_steps
func prx_result_steps(h handle) C.int64_t {
	return get(h, func(r *resultBox) C.int64_t { return C.int64_t(r.Steps) })
}

//export prx_result_input_tokens
func prx_result_input_tokens(h handle) C.int64_t {
	return get(h, func(r *resultBox) C.int64_t { return C.int64_t(r.Usage.InputTokens) })
}

//export prx_result_output_tokens
func prx_result_output_tokens(h handle) C.int64_t {
	return get(h, func(r *resultBox) C.int64_t { return C.int64_t(r.Usage.OutputTokens) })
}

//export prx_result_session
func prx_result_session(h handle, out, errorOut *handle) C.praxo_status {
	return giveSession(out, errorOut, func() (*core.Session, error) {
		r, err := lookup[*resultBox](h, "result")
		if err != nil {
			return nil, err
		}
		return r.Session(), nil
	})
}

//export prx_result_free
func prx_result_free(h handle) { free[*resultBox](h) }
