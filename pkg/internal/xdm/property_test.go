package xdm

import (
	"math"
	"math/big"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"
)

// exactNumbers favours the edges of int64, where the fast paths end.
var exactNumbers = rapid.Custom(func(t *rapid.T) Item {
	n := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64, -1, 0, 1 << 32})).Draw(t, "n")
	if rapid.Bool().Draw(t, "integer") {
		return NewInteger(n)
	}
	return NewDecimal(apd.New(n, rapid.Int32Range(-20, 5).Draw(t, "exponent")))
})

func rational(it Item) *big.Rat {
	r, _ := new(big.Rat).SetString(it.String())
	return r
}

func TestExactArithmeticAgreesWithRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := exactNumbers.Draw(t, "a"), exactNumbers.Draw(t, "b")
		x, y := rational(a), rational(b)
		want := map[Operator]*big.Rat{Add: new(big.Rat).Add(x, y), Subtract: new(big.Rat).Sub(x, y), Multiply: new(big.Rat).Mul(x, y)}
		if y.Sign() != 0 {
			ratio := new(big.Rat).Quo(x, y)
			whole := new(big.Rat).SetInt(new(big.Int).Quo(ratio.Num(), ratio.Denom()))
			want[IntegerDivide], want[Modulo] = whole, new(big.Rat).Sub(x, new(big.Rat).Mul(whole, y))
			off := new(big.Rat).Sub(rational(Divide.Apply(a, b, 0)), ratio)
			if off.Abs(off).Cmp(big.NewRat(1, 2e18)) > 0 {
				t.Fatalf("%s div %s is off by %s", a, b, off)
			}
		}
		for op, result := range want {
			if got := op.Apply(a, b, 0); rational(got).Cmp(result) != 0 {
				t.Fatalf("%s %s %s = %s, want %s", a, op, b, got, result)
			}
		}
		if order, _ := (Comparer{}).Order(a, b); order != x.Cmp(y) {
			t.Fatalf("the order of %s and %s is %d", a, b, order)
		}
		if sameKey := (Comparer{}).Key(a) == (Comparer{}).Key(b); sameKey != (x.Cmp(y) == 0) {
			t.Fatalf("%s and %s have the same key: %v", a, b, sameKey)
		}
	})
}

func TestDoublesSurviveCasts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64().Draw(t, "f")
		for _, via := range []Type{String, Decimal} {
			if back := MustCast(MustCast(NewDouble(f), via), Double).Number(); back != f {
				t.Fatalf("%v came back from %s as %v", f, via, back)
			}
		}
	})
}

func TestEqualNumbersShareAKey(t *testing.T) {
	for _, text := range []string{"0", "-0", "7", "0.1", "-2.5", "100000000000000000000"} {
		double, decimal := MustCast(NewString(text), Double), MustCast(NewString(text), Decimal)
		if (Comparer{}).Key(double) != (Comparer{}).Key(decimal) {
			t.Errorf("%s has different keys as a double and as a decimal", text)
		}
	}
}
