package jsontext

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Equal reports whether two texts hold the same value. Numbers are compared as decimals, and the order of keys is ignored.
func Equal(a, b string) (bool, error) {
	if err := Check(a); err != nil {
		return false, err
	}
	if a == b {
		return true, nil
	}
	if err := Check(b); err != nil {
		return false, err
	}
	return Fingerprint(a) == Fingerprint(b), nil
}

// Fingerprint gives a map key for a checked text, which it shares with just the texts that are Equal to it.
func Fingerprint(text string) string {
	normal, _ := appendNormal(nil, text, skipSpace(text, 0))
	return string(normal)
}

// appendNormal appends a form of the value at i that only equal values share, and gives the offset after the value.
func appendNormal(dst []byte, text string, i int) ([]byte, int) {
	switch text[i] {
	case '{':
		return appendNormalObject(dst, text, i)
	case '[':
		dst = append(dst, '[')
		for i = skipSpace(text, i+1); text[i] != ']'; i = SkipSeparator(text, i) {
			dst, i = appendNormal(dst, text, i)
			dst = append(dst, ',')
		}
		return append(dst, ']'), i + 1
	}
	end := ValueEnd(text, i)
	switch raw := text[i:end]; raw[0] {
	case '"':
		return AppendString(dst, Unquote(raw)), end
	case 't', 'f', 'n':
		return append(dst, raw...), end
	default:
		return appendNormalNumber(dst, raw), end
	}
}

// appendNormalObject appends a digest of the sorted members, so that the objects around this one need not copy them again.
func appendNormalObject(dst []byte, text string, i int) ([]byte, int) {
	base := len(dst)
	values := map[string]span{}
	for i = skipSpace(text, i+1); text[i] != '}'; i = SkipSeparator(text, i) {
		key, value := KeyAt(text, i)
		start := len(dst)
		dst, i = appendNormal(AppendString(dst, key), text, value)
		values[key] = span{start, len(dst)}
	}
	digest := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(values)) {
		digest.Write(dst[values[key].start:values[key].end])
	}
	return digest.Sum(append(dst[:base], '{')), i + 1
}

// appendNormalNumber appends the sign, the significant digits and the power of ten.
func appendNormalNumber(dst []byte, number string) []byte {
	mantissa, negative := strings.CutPrefix(number, "-")
	exponent := "0"
	if e := strings.IndexAny(mantissa, "eE"); e >= 0 {
		mantissa, exponent = mantissa[:e], mantissa[e+1:]
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return append(dst, '0')
	}
	if negative {
		dst = append(dst, '-')
	}
	dst = append(append(dst, strings.TrimRight(digits, "0")...), 'e')
	return appendSum(dst, exponent, int64(len(digits)-len(fraction)))
}

// appendSum appends the sum of a decimal integer of any length and a small one. math/big would take quadratic time.
func appendSum(dst []byte, integer string, carry int64) []byte {
	if n, err := strconv.ParseInt(integer, 10, 62); err == nil {
		return strconv.AppendInt(dst, n+carry, 10)
	}
	if integer[0] == '-' {
		dst, carry = append(dst, '-'), -carry
	}
	digits := []byte("0" + strings.TrimLeft(integer, "+-"))
	for i := len(digits) - 1; carry != 0; i-- {
		sum := int64(digits[i]-'0') + carry
		digit := (sum%10 + 10) % 10
		digits[i], carry = '0'+byte(digit), (sum-digit)/10
	}
	return append(dst, bytes.TrimLeft(digits, "0")...)
}
