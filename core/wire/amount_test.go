package wire_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/libpraxo/libpraxo/core/wire"
)

func TestAmountsAreExactAtEverySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() *big.Rat {
		unit := new(big.Int).Exp(big.NewInt([]int64{10, 10, 3}[random.IntN(3)]), big.NewInt(int64(random.IntN(20)*random.IntN(2))), nil)
		return new(big.Rat).SetFrac(big.NewInt(int64(random.Uint64())>>random.IntN(64)), unit)
	}
	for range 20_000 {
		x, y := draw(), draw()
		a, b := wire.AmountOf(x), wire.AmountOf(y)
		if a.Plus(b) != wire.AmountOf(new(big.Rat).Add(x, y)) || a.Minus(b) != wire.AmountOf(new(big.Rat).Sub(x, y)) || a.Compare(b) != x.Cmp(y) {
			t.Fatalf("%s and %s: sum %s, difference %s, order %d", a, b, a.Plus(b), a.Minus(b), a.Compare(b))
		}
		if a.Plus("") != a || a.Minus(a) != "0" {
			t.Fatalf("%s: with none %s, without itself %s", a, a.Plus(""), a.Minus(a))
		}
	}
}
