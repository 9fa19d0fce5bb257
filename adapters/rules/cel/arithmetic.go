package cel

import (
	"cmp"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/cockroachdb/apd/v3"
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

var one = apd.Decimal{Coeff: *apd.NewBigInt(1)}

// fraction gives a number's numerator and positive denominator. Neither may be changed.
func fraction(number ref.Val) (top, bottom *apd.Decimal) {
	d, ok := number.(*decimal)
	switch {
	case !ok:
		return apd.New(int64(number.(types.Int)), 0), &one
	case d.divisor == nil:
		return &d.value, &one
	}
	return &d.value, d.divisor
}

// must takes the outcome of an apd operation. These fail only far beyond maxPrecision, which every result is
// held to; the evaluator would turn the panic into an error.
func must(_ apd.Condition, err error) {
	if err != nil {
		panic(err)
	}
}

// product is exact, as are sums: the base context does not round.
func product(a, b *apd.Decimal) *apd.Decimal {
	if b == &one {
		return a
	}
	result := &apd.Decimal{}
	must(apd.BaseContext.Mul(result, a, b))
	return result
}

// overCommon gives the numerators of a and b over one denominator.
func overCommon(a, b ref.Val) (x, y, denominator *apd.Decimal) {
	aTop, aBottom := fraction(a)
	bTop, bBottom := fraction(b)
	return product(aTop, bBottom), product(bTop, aBottom), product(aBottom, bBottom)
}

// quotient gives top / bottom as a number.
func quotient(top, bottom *apd.Decimal) ref.Val {
	if bottom.IsZero() {
		return types.NewErr("division by zero")
	}
	result := &decimal{}
	result.value.Set(top)
	if bottom != &one {
		// A quotient that ends does so within these digits: the worst divisor is a power of two.
		outcome, err := apd.BaseContext.WithPrecision(uint32(top.NumDigits()+3*bottom.NumDigits())).Quo(&result.value, top, bottom)
		must(outcome, err)
		if outcome.Inexact() {
			result.value.Set(top).Negative = top.Negative != bottom.Negative
			result.divisor = new(apd.Decimal).Abs(bottom)
		}
	}
	number := result.canonical()
	if result.digits() > maxPrecision {
		return types.NewErr("a result has more than %d digits", maxPrecision)
	}
	return number
}

// withInts tries the library's integer arithmetic, which reports an overflow.
func withInts(a, b ref.Val, operate func(types.Int, ref.Val) ref.Val) (ref.Val, bool) {
	x, xIsInt := a.(types.Int)
	if _, yIsInt := b.(types.Int); !xIsInt || !yIsInt {
		return nil, false
	}
	result := operate(x, b)
	return result, !types.IsError(result)
}

func compare(a, b ref.Val) int {
	if x, ok := a.(types.Int); ok {
		if y, ok := b.(types.Int); ok {
			return cmp.Compare(x, y)
		}
	}
	x, y, _ := overCommon(a, b)
	return x.Cmp(y)
}

func add(a, b ref.Val) ref.Val { return combine(a, b, types.Int.Add, apd.BaseContext.Add) }

func subtract(a, b ref.Val) ref.Val { return combine(a, b, types.Int.Subtract, apd.BaseContext.Sub) }

// remainder has the sign of a.
func remainder(a, b ref.Val) ref.Val {
	if b == types.IntZero {
		return types.NewErr("division by zero")
	}
	return combine(a, b, types.Int.Modulo, wide().Rem)
}

// combine applies an operation that works on numerators over a common denominator.
func combine(a, b ref.Val, ints func(types.Int, ref.Val) ref.Val, decimals func(d, x, y *apd.Decimal) (apd.Condition, error)) ref.Val {
	if result, ok := withInts(a, b, ints); ok {
		return result
	}
	x, y, denominator := overCommon(a, b)
	var top apd.Decimal
	must(decimals(&top, x, y))
	return quotient(&top, denominator)
}

func multiply(a, b ref.Val) ref.Val {
	if result, ok := withInts(a, b, types.Int.Multiply); ok {
		return result
	}
	aTop, aBottom := fraction(a)
	bTop, bBottom := fraction(b)
	return quotient(product(aTop, bTop), product(aBottom, bBottom))
}

func divide(a, b ref.Val) ref.Val {
	x, y, _ := overCommon(a, b)
	return quotient(x, y)
}

// truncate rounds towards zero.
func truncate(number ref.Val) ref.Val {
	top, bottom := fraction(number)
	var whole apd.Decimal
	must(wide().QuoInteger(&whole, top, bottom))
	return quotient(&whole, &one)
}

// wide is a context in which the whole part of any quotient of two numbers fits.
func wide() *apd.Context { return apd.BaseContext.WithPrecision(4 * maxPrecision) }
