package cel

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// What one unit of cost buys, beside one simple operation.
const (
	bytesPerUnit = 64  // copied or searched
	jsonPerUnit  = 8   // bytes of an object that are decoded and compared
	stepsPerUnit = 128 // the worst case of a pattern, or of a naive search
	pathCost     = 100 // a few system calls
)

// tariff prices calls against a cost limit, which is its value. The library's own prices assume types that
// are known when compiling, and are charged only after a call, when one large call has done its harm.
type tariff uint64

// explosive lists the functions whose work or result can be far larger than their arguments.
var explosive = []string{operators.In, overloads.Matches, "indexOf", "lastIndexOf", "replace", "split", "join", "format"}

var oneUnit uint64 = 1

// CallCost implements interpreter.ActualCostEstimator.
func (t tariff) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	if extra := t.surcharge(function, args); extra > 0 {
		return new(1 + extra)
	}
	return &oneUnit
}

// surcharge gives what a call costs beyond one unit.
func (t tariff) surcharge(function string, args []ref.Val) uint64 {
	var total uint64
	for _, arg := range args {
		total += bulk(arg)
	}
	if len(args) < 2 {
		if function == "join" && len(args) == 1 {
			return t.weigh(args[0], 0)
		}
		return total
	}
	first, second := args[0], args[1]
	switch function {
	case operators.Equals, operators.NotEquals, overloads.StartsWith, overloads.EndsWith:
		if isComposite(first) && isComposite(second) {
			return t.weigh(first, t.weigh(second, 0))
		}
		return min(bulk(first), bulk(second))
	case operators.In:
		switch second.(type) {
		case *factList, *labelList:
		case traits.Lister:
			return t.weigh(second, 0)
		}
	case operators.Add:
		return total + items(second) // the list on the left is not copied
	case overloads.Matches:
		if compiled, ok := second.(*pattern); ok {
			return length(first) * uint64(compiled.steps) / stepsPerUnit
		}
	case "indexOf", "lastIndexOf":
		return total + length(first)*length(second)/stepsPerUnit
	case "replace":
		return total + occurrences(first, second)*length(args[2])/bytesPerUnit
	case "split":
		return total + occurrences(first, second)
	case "join":
		return t.weigh(first, items(first)*length(second)/bytesPerUnit)
	case "format":
		return t.weigh(second, total)
	case grantedFunction:
		return pathCost + length(first)
	}
	return total
}

// weigh adds to total the cost of visiting all of a value. It stops once that is past the limit, since a
// list may hold the same list many times over.
func (t tariff) weigh(value ref.Val, total uint64) uint64 {
	total += 1 + bulk(value)
	switch v := value.(type) {
	case *object:
		total += uint64(len(v.raw)) / jsonPerUnit
	case *types.Optional:
		if v.HasValue() {
			total = t.weigh(v.GetValue(), total)
		}
	case traits.Iterable:
		mapping, isMap := v.(traits.Mapper)
		for each := v.Iterator(); total <= uint64(t) && each.HasNext() == types.True; {
			item := each.Next()
			if total = t.weigh(item, total); isMap {
				total = t.weigh(mapping.Get(item), total)
			}
		}
	}
	return total
}

// guard makes an overload of an explosive function refuse a call that alone is past the limit.
func (t tariff) guard(name string, overload *functions.Overload) *functions.Overload {
	if !slices.Contains(explosive, name) {
		return overload
	}
	return &functions.Overload{Operator: overload.Operator, Function: t.checked(name, overload)}
}

// guardEquality guards == and !=, which the library plans without an overload. Beside a constant they are cheap.
func (t tariff) guardEquality(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok || call.Function() != operators.Equals && call.Function() != operators.NotEquals {
		return step, nil
	}
	for _, arg := range call.Args() {
		if _, isConstant := arg.(interpreter.InterpretableConst); isConstant {
			return step, nil
		}
	}
	wanted := call.Function() == operators.Equals
	equality := &functions.Overload{Binary: func(a, b ref.Val) ref.Val {
		return types.Bool((types.Equal(a, b) == types.True) == wanted)
	}}
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), t.checked(call.Function(), equality)), nil
}

func (t tariff) checked(name string, overload *functions.Overload) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		if t.surcharge(name, args) > uint64(t) {
			abort()
		}
		return invoke(overload, args...)
	}
}

// abort ends an evaluation as the library does at the cost limit. An error value would let a loop go on.
func abort() {
	panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: "operation cancelled: cost limit exceeded"})
}

// bulk gives the cost of going once over a string or a number.
func bulk(value ref.Val) uint64 {
	if number, ok := value.(*decimal); ok {
		const perOperation, digitsPerUnit = 4, 2
		return perOperation + uint64(number.digits())/digitsPerUnit
	}
	return length(value) / bytesPerUnit
}

func length(value ref.Val) uint64 {
	switch v := value.(type) {
	case types.String:
		return uint64(len(v))
	case types.Bytes:
		return uint64(len(v))
	}
	return 0
}

func items(value ref.Val) uint64 {
	if list, ok := value.(traits.Lister); ok {
		return uint64(list.Size().(types.Int))
	}
	return 0
}

func occurrences(text, part ref.Val) uint64 {
	whole, _ := text.(types.String)
	sought, _ := part.(types.String)
	return uint64(strings.Count(string(whole), string(sought)))
}

func isComposite(value ref.Val) bool {
	switch value.(type) {
	case traits.Iterable, *types.Optional:
		return true
	}
	return false
}
