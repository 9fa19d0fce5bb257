package limit

import "github.com/libpraxo/libpraxo/core/fault"

// Fallback tries the candidates in order and gives the first success. If all fail it gives the first error.
func Fallback[C, R any](candidates []C, try func(C) (R, error)) (R, error) {
	var none R
	var first error
	for _, candidate := range candidates {
		result, err := try(candidate)
		if err == nil {
			return result, nil
		}
		if first == nil {
			first = err
		}
	}
	if first == nil {
		return none, fault.New(fault.InvalidOptions, "a fallback needs at least one candidate")
	}
	return none, first
}
