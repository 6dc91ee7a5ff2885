package exslt

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
)

func mathModule() module {
	m := module{
		"min":      number("n", func(c call) float64 { return extreme(c.items(0), math.Min) }),
		"max":      number("n", func(c call) float64 { return extreme(c.items(0), math.Max) }),
		"lowest":   nodeSet("n", func(c call) xdm.Sequence { return atExtreme(c.nodes(0), math.Min) }),
		"highest":  nodeSet("n", func(c call) xdm.Sequence { return atExtreme(c.nodes(0), math.Max) }),
		"power":    number("oo", func(c call) float64 { return math.Pow(c.num(0), c.num(1)) }),
		"atan2":    number("oo", func(c call) float64 { return math.Atan2(c.num(0), c.num(1)) }),
		"constant": number("oo", constant),
		"random":   number("", func(call) float64 { return rand.Float64() }).using(xpeval.Volatile),
	}
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "sqrt": math.Sqrt, "log": math.Log, "exp": math.Exp, "sin": math.Sin,
		"cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
	} {
		m[name] = number("o", func(c call) float64 { return f(c.num(0)) })
	}
	return m
}

// extreme is NaN if there are no nodes, or if any is not a number.
func extreme(nodes xdm.Sequence, pick func(a, b float64) float64) float64 {
	result := math.NaN()
	for i, n := range nodes {
		if v := n.Number(); i == 0 {
			result = v
		} else {
			result = pick(result, v)
		}
	}
	return result
}

func atExtreme(nodes xdm.Sequence, pick func(a, b float64) float64) xdm.Sequence {
	value := extreme(nodes, pick)
	return slices.DeleteFunc(nodes, func(n xdm.Item) bool { return n.Number() != value })
}

// constant takes the precision as a number of characters, the point included.
func constant(c call) float64 {
	value, known := map[string]float64{
		"PI": math.Pi, "E": math.E, "SQRRT2": math.Sqrt2, "SQRT1_2": 1 / math.Sqrt2,
		"LN2": math.Ln2, "LN10": math.Ln10, "LOG2E": math.Log2E,
	}[c.str(0)]
	precision := c.num(1)
	if math.IsNaN(precision) {
		xdm.Raise("XTDE1420", "the precision of math:constant() must be a number, not %s", xdm.Quote(c.str(1)))
	}
	if !known || precision < 1 {
		return math.NaN()
	}
	digits := strconv.FormatFloat(value, 'f', -1, 64)
	return xdm.NewString(digits[:int(min(precision, float64(len(digits))))]).Number()
}
