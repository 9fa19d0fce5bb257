package cel

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/cockroachdb/apd/v3"
)

// Limits on a number that is read, as for a tool's arguments, and on the digits of one that is computed.
const (
	maxDigits    = 400
	maxExponent  = 400
	maxPrecision = 2000
)

// decimal is an exact number that is not a 64-bit integer. Those are always types.Int, so the library's
// equality, membership and indexing are right for every number without knowing this type.
type decimal struct {
	value apd.Decimal
	// divisor is positive, and set only when the quotient has no finite decimal form, so that 1 / 3 * 3 is 1.
	divisor *apd.Decimal
}

func isNumber(value ref.Val) bool {
	switch value.(type) {
	case types.Int, *decimal:
		return true
	}
	return false
}

// parseNumber reads a number in decimal notation.
func parseNumber(text string) (ref.Val, error) {
	const punctuation = len("-.e+400")
	if len(text) > maxDigits+punctuation {
		return nil, fmt.Errorf("a number has more than %d digits", maxDigits)
	}
	if isInteger(text) {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return types.Int(n), nil
		}
	}
	number := &decimal{}
	_, _, err := number.value.SetString(text)
	// The digits after the point count towards apd's exponent.
	exponent := number.value.Exponent
	if err != nil || number.value.Form != apd.Finite || exponent > maxExponent || exponent < -maxExponent-maxDigits {
		return nil, fmt.Errorf("%.40q is not a number with an exponent within ±%d", text, maxExponent)
	}
	return number.canonical(), nil
}

// isInteger saves the error that ParseInt would allocate.
func isInteger(text string) bool {
	for i := range len(text) {
		if text[i] == '.' || text[i] > '9' {
			return false
		}
	}
	return true
}

// toNumber is the function number, which reads a string.
func toNumber(value ref.Val) ref.Val {
	if isNumber(value) {
		return value
	}
	text, ok := value.(types.String)
	if !ok {
		return types.NewErr("number needs a string or a number, not %s", typeName(value))
	}
	number, err := parseNumber(string(text))
	if err != nil {
		return types.WrapErr(err)
	}
	return number
}

// canonical gives a types.Int if one holds the number.
func (d *decimal) canonical() ref.Val {
	if d.divisor != nil {
		return d
	}
	const int64Digits = 19
	d.value.Reduce(&d.value)
	if d.value.Exponent >= 0 && d.value.NumDigits()+int64(d.value.Exponent) <= int64Digits {
		if n, err := d.value.Int64(); err == nil {
			return types.Int(n)
		}
	}
	return d
}

// digits measures the work that the number causes.
func (d *decimal) digits() int {
	size := func(n *apd.Decimal) int { return int(n.NumDigits()) + int(max(n.Exponent, -n.Exponent)) }
	if d.divisor != nil {
		return size(&d.value) + size(d.divisor)
	}
	return size(&d.value)
}

// Equal implements ref.Val.
func (d *decimal) Equal(other ref.Val) ref.Val {
	return types.Bool(isNumber(other) && compare(d, other) == 0)
}

// ConvertToType implements ref.Val.
func (d *decimal) ConvertToType(to ref.Type) ref.Val {
	switch {
	case to == types.TypeType:
		return types.DoubleType
	case to == types.StringType && d.divisor == nil:
		return types.String(d.value.Text('f'))
	}
	return types.NewErr("the number has no exact form as %s", to.TypeName())
}

// ConvertToNative implements ref.Val.
func (*decimal) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("an exact number has no native form")
}

// Type implements ref.Val.
func (*decimal) Type() ref.Type { return types.DoubleType }

// Value implements ref.Val.
func (d *decimal) Value() any { return d }
