package cel

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// Limits on a number that is read, as for a tool's arguments, and on the digits of one that is computed.
const (
	maxDigits    = 400
	maxExponent  = 400
	maxPrecision = 2000
)

// decimal is an exact number that is not a 64-bit integer. Those are always types.Int, so the library's
// equality, membership and indexing are right for every number without knowing this type.
// It is kept as a fraction, so that 1 / 3 * 3 is 1.
type decimal big.Rat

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
	// Looking first saves the error that ParseInt would allocate.
	if !slices.ContainsFunc([]byte(text), func(c byte) bool { return c == '.' || c > '9' }) {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return types.Int(n), nil
		}
	}
	if isBoundedDecimal(text) {
		if number, ok := new(big.Rat).SetString(text); ok {
			return canonical(number), nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a number with an exponent within ±%d", text, maxExponent)
}

// isBoundedDecimal keeps from big.Rat what else it would read: fractions, other bases and huge exponents.
func isBoundedDecimal(text string) bool {
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return false
	}
	mantissa, power, scaled := strings.Cut(strings.ToLower(text), "e")
	if !scaled {
		return true
	}
	_, places, _ := strings.Cut(mantissa, ".")
	exponent, err := strconv.ParseInt(power, 10, 32)
	ofLastDigit := int(exponent) - len(places)
	return err == nil && -maxExponent-maxDigits <= ofLastDigit && ofLastDigit <= maxExponent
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
func canonical(number *big.Rat) ref.Val {
	if number.IsInt() && number.Num().IsInt64() {
		return types.Int(number.Num().Int64())
	}
	return (*decimal)(number)
}

// fraction gives a number's value, which may not be changed.
func fraction(number ref.Val) *big.Rat {
	if d, ok := number.(*decimal); ok {
		return (*big.Rat)(d)
	}
	return new(big.Rat).SetInt64(int64(number.(types.Int)))
}

// digits measures the work that the number causes.
func (d *decimal) digits() int {
	const digitsPerBit = 0.30103
	return int(float64(fraction(d).Num().BitLen()+fraction(d).Denom().BitLen()) * digitsPerBit)
}

// Equal implements ref.Val.
func (d *decimal) Equal(other ref.Val) ref.Val {
	return types.Bool(isNumber(other) && compare(d, other) == 0)
}

// ConvertToType implements ref.Val.
func (d *decimal) ConvertToType(to ref.Type) ref.Val {
	switch to {
	case types.TypeType:
		return types.DoubleType
	case types.StringType:
		if places, ends := fraction(d).FloatPrec(); ends {
			return types.String(fraction(d).FloatString(places))
		}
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
