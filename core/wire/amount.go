package wire

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Amount is an exact number as text: a decimal such as "0.25", or a fraction such as "1/3" if it has no decimal
// form. The empty one is absent, and counts as 0.
type Amount string

// maxAmountBytes bounds the text and the exponent of an amount that a user gives.
const maxAmountBytes = 4096

// AmountOf gives the amount of a number.
func AmountOf(number *big.Rat) Amount {
	if places, ends := number.FloatPrec(); ends {
		return Amount(number.FloatString(places))
	}
	return Amount(number.String())
}

// CountOf gives the amount of a whole number.
func CountOf(n int64) Amount { return Amount(strconv.FormatInt(n, 10)) }

// ParseAmount reads a JSON number, or a string that holds one or a fraction.
func ParseAmount(value string) (Amount, bool) { return parseAmount(value, maxAmountBytes) }

// StoredAmount is ParseAmount for what we wrote. A sum of fractions can have any length.
func StoredAmount(value JSON) (Amount, bool) { return parseAmount(string(value), len(value)) }

func parseAmount(value string, longest int) (Amount, bool) {
	if strings.HasPrefix(value, `"`) {
		value = jsontext.Unquote(value)
	}
	if _, power, scaled := strings.Cut(strings.ToLower(value), "e"); scaled {
		if exponent, err := strconv.ParseInt(power, 10, 32); err != nil || max(exponent, -exponent) > maxAmountBytes {
			return "", false
		}
	}
	if len(value) > longest || strings.Trim(value, "0123456789+-.eE/") != "" {
		return "", false
	}
	number, ok := new(big.Rat), false
	if above, below, isFraction := strings.Cut(value, "/"); isFraction { // Rat.SetString would take 010 for octal
		x, _ := new(big.Int).SetString(above, 10)
		y, _ := new(big.Int).SetString(below, 10)
		if ok = x != nil && y != nil && y.Sign() > 0; ok {
			number.SetFrac(x, y)
		}
	} else {
		_, ok = number.SetString(value)
	}
	if !ok {
		return "", false
	}
	return AmountOf(number), true
}

// Rat gives the amount's value.
func (a Amount) Rat() *big.Rat {
	if number, ok := new(big.Rat).SetString(string(a)); ok {
		return number
	}
	return new(big.Rat)
}

// places gives how many digits follow the point.
func (a Amount) places() int {
	if point := strings.IndexByte(string(a), '.'); point >= 0 {
		return len(a) - point - 1
	}
	return 0
}

// scaled gives the amount times ten to the power of places, if two such can be added without overflow. Sums of money
// then need no big numbers.
func (a Amount) scaled(places int) (n int64, ok bool) {
	digits, negative := strings.CutPrefix(string(a), "-")
	zeros := places - a.places()
	for _, c := range []byte(digits) {
		if c != '.' {
			if n = 10*n + int64(c-'0'); c-'0' > 9 {
				return 0, false
			}
		}
	}
	for range zeros {
		n *= 10
	}
	if negative {
		n = -n
	}
	return n, len(digits)+zeros <= 18
}

// aligned gives two amounts as whole numbers of the same unit, if they are small.
func aligned(a, b Amount) (x, y int64, places int, ok bool) {
	places = max(a.places(), b.places())
	x, smallA := a.scaled(places)
	y, smallB := b.scaled(places)
	return x, y, places, smallA && smallB
}

// Plus gives the sum.
func (a Amount) Plus(b Amount) Amount {
	x, y, places, ok := aligned(a, b)
	if !ok {
		return AmountOf(new(big.Rat).Add(a.Rat(), b.Rat()))
	}
	sum := x + y
	for ; places > 0 && sum%10 == 0; places-- {
		sum /= 10
	}
	var room [24]byte
	text, sign := strconv.AppendInt(room[:0], sum, 10), int(uint64(sum)>>63)
	for len(text)-sign <= places {
		text = slices.Insert(text, sign, '0')
	}
	if places > 0 {
		text = slices.Insert(text, len(text)-places, '.')
	}
	return Amount(text)
}

// Minus gives the difference.
func (a Amount) Minus(b Amount) Amount {
	if positive, negative := strings.CutPrefix(string(b), "-"); negative {
		return a.Plus(Amount(positive))
	}
	return a.Plus("-" + cmp.Or(b, "0"))
}

// Compare gives -1, 0 or +1 as a is less than, equal to or more than b.
func (a Amount) Compare(b Amount) int {
	if x, y, _, ok := aligned(a, b); ok {
		return cmp.Compare(x, y)
	}
	return a.Rat().Cmp(b.Rat())
}

// JSON gives a number, or a string for a fraction. It is absent if the amount is.
func (a Amount) JSON() JSON {
	if strings.Contains(string(a), "/") {
		return JSON(`"` + a + `"`)
	}
	return JSON(a)
}

// MarshalJSON writes what JSON gives.
func (a Amount) MarshalJSON() ([]byte, error) { return a.JSON().MarshalJSON() }

// UnmarshalJSON reads what ParseAmount does.
func (a *Amount) UnmarshalJSON(text []byte) error {
	var r Reader
	*a = r.Amount("an amount", string(text))
	return r.Err
}

// Amount reads an exact number.
func (r *Reader) Amount(what, value string) Amount {
	amount, ok := ParseAmount(value)
	if !ok && value != "null" {
		r.Fail("%s must be a number", what)
	}
	return amount
}

// Price is what a million tokens cost. CachedInput and CacheWrite are as Input where they are absent.
type Price struct {
	Input       Amount `json:"input"`
	Output      Amount `json:"output"`
	CachedInput Amount `json:"cachedInput"`
	CacheWrite  Amount `json:"cacheWrite"`
}

// Of gives the cost of the tokens.
func (p *Price) Of(u Usage) Amount {
	total := new(big.Rat)
	add := func(tokens int64, price Amount) {
		if tokens > 0 {
			total.Add(total, new(big.Rat).Mul(big.NewRat(tokens, 1e6), price.Rat()))
		}
	}
	add(max(u.InputTokens-u.CachedTokens, 0)-u.CacheWriteTokens, p.Input)
	add(u.CachedTokens, cmp.Or(p.CachedInput, p.Input))
	add(u.CacheWriteTokens, cmp.Or(p.CacheWrite, p.Input))
	add(u.OutputTokens, p.Output)
	return AmountOf(total)
}
