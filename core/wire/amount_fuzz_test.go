package wire_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Amounts are read in base ten, written so that they can be read again, and reckon as exact numbers do.
func FuzzAmount(f *testing.F) {
	f.Add("0.25", `"-1/3"`)
	f.Add("999999999999999999", "1e-17")
	f.Add("-0.10", "0")
	f.Add(`"010/03"`, "1")
	f.Add("1e4096", "1e-4000")
	f.Add(`"1/3"`, "1e-2500")
	f.Fuzz(func(t *testing.T, first, second string) {
		a, okA := wire.ParseAmount(first)
		b, okB := wire.ParseAmount(second)
		if !okA || !okB || jsontext.Check(first) != nil || jsontext.Check(second) != nil {
			return
		}
		if above, below, isFraction := strings.Cut(jsontext.Unquote(first), "/"); first[0] == '"' && isFraction {
			x, _ := new(big.Int).SetString(above, 10)
			if y, _ := new(big.Int).SetString(below, 10); new(big.Rat).SetFrac(x, y).Cmp(a.Rat()) != 0 {
				t.Fatalf("it is read as %s", a)
			}
		}
		sum, difference := wire.AmountOf(new(big.Rat).Add(a.Rat(), b.Rat())), wire.AmountOf(new(big.Rat).Sub(a.Rat(), b.Rat()))
		if a.Plus(b) != sum || a.Minus(b) != difference || a.Compare(b) != a.Rat().Cmp(b.Rat()) {
			t.Fatalf("the sum is %s, the difference %s and the order %d", a.Plus(b), a.Minus(b), a.Compare(b))
		}
		for _, amount := range []wire.Amount{a, sum} {
			if again, ok := wire.StoredAmount(amount.JSON()); !ok || again != amount {
				t.Fatalf("%.80s is read again as %.80s", amount, again)
			}
		}
	})
}
