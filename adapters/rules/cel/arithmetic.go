package cel

import (
	"cmp"
	"math/big"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// numericOperator gives what the named binary operator does with two numbers, or nil for any other function.
func numericOperator(name string) functions.BinaryOp {
	switch name {
	case operators.Less:
		return func(a, b ref.Val) ref.Val { return types.Bool(compare(a, b) < 0) }
	case operators.LessEquals:
		return func(a, b ref.Val) ref.Val { return types.Bool(compare(a, b) <= 0) }
	case operators.Greater:
		return func(a, b ref.Val) ref.Val { return types.Bool(compare(a, b) > 0) }
	case operators.GreaterEquals:
		return func(a, b ref.Val) ref.Val { return types.Bool(compare(a, b) >= 0) }
	case operators.Add:
		return add
	case operators.Subtract:
		return subtract
	case operators.Multiply:
		return multiply
	case operators.Divide:
		return divide
	case operators.Modulo:
		return remainder
	}
	return nil
}

func compare(a, b ref.Val) int {
	if x, ok := a.(types.Int); ok {
		if y, ok := b.(types.Int); ok {
			return cmp.Compare(x, y)
		}
	}
	return fraction(a).Cmp(fraction(b))
}

func add(a, b ref.Val) ref.Val { return combine(a, b, types.Int.Add, (*big.Rat).Add) }

func subtract(a, b ref.Val) ref.Val { return combine(a, b, types.Int.Subtract, (*big.Rat).Sub) }

func multiply(a, b ref.Val) ref.Val { return combine(a, b, types.Int.Multiply, (*big.Rat).Mul) }

func divide(a, b ref.Val) ref.Val {
	if b == types.IntZero {
		return types.NewErr("division by zero")
	}
	return bounded(new(big.Rat).Quo(fraction(a), fraction(b)))
}

// remainder has the sign of a.
func remainder(a, b ref.Val) ref.Val {
	if b == types.IntZero {
		return types.NewErr("division by zero")
	}
	return combine(a, b, types.Int.Modulo, func(result, x, y *big.Rat) *big.Rat {
		times := wholePart(result.Quo(x, y))
		return result.Sub(x, times.Mul(times, y))
	})
}

// combine tries the library's integer arithmetic, which reports an overflow, and then that of fractions.
func combine(a, b ref.Val, ints func(types.Int, ref.Val) ref.Val, fractions func(result, x, y *big.Rat) *big.Rat) ref.Val {
	x, xIsInt := a.(types.Int)
	if _, yIsInt := b.(types.Int); xIsInt && yIsInt {
		if result := ints(x, b); !types.IsError(result) {
			return result
		}
	}
	return bounded(fractions(new(big.Rat), fraction(a), fraction(b)))
}

// bounded gives a computed number, or an error if it has grown too long.
func bounded(result *big.Rat) ref.Val {
	if (*decimal)(result).digits() > maxPrecision {
		return types.NewErr("a result has more than %d digits", maxPrecision)
	}
	return canonical(result)
}

// truncate rounds towards zero.
func truncate(number ref.Val) ref.Val { return canonical(wholePart(fraction(number))) }

func wholePart(number *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Quo(number.Num(), number.Denom()))
}
