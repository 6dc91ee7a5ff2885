package xpeval

import (
	"math"

	"harvest/pkg/internal/picture"
	"harvest/pkg/internal/xdm"
)

func (l library) addNumbers() {
	l.add("number", oneDouble, func(call *Call) Expr { return Expr{Num: call.Args[0].Num} }, optionalItem).orContextItem()
	l.add("abs", optionalNumber, absolute, optionalNumber)
	l.add("floor", optionalNumber, rounding(xdm.Floor), optionalNumber)
	l.add("ceiling", optionalNumber, rounding(xdm.Ceiling), optionalNumber)
	l.add("round", optionalNumber, rounding(xdm.HalfUp), optionalNumber, oneInteger).optionally(1)
	l.add("round-half-to-even", optionalNumber, rounding(xdm.HalfEven), optionalNumber, oneInteger).optionally(1)
	l.add("format-number", oneString, formatNumber, optionalNumber, oneString, optionalString).optionally(1)
	l.add("format-integer", oneString, formatInteger, xdm.Integer.Optional(), oneString, optionalString).optionally(1)

	for name, f := range map[string]func(float64) float64{
		"sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "log10": log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"exp10": func(x float64) float64 { return math.Pow(10, x) },
	} {
		l.add("math:"+name, optionalDouble, unary(func(it xdm.Item) xdm.Item { return xdm.NewDouble(f(it.Number())) }), optionalDouble)
	}
	l.add("math:pi", oneDouble, func(*Call) Expr { return *Constant(xdm.NewDouble(math.Pi)) })
	l.add("math:pow", optionalDouble, ofTwoDoubles(math.Pow), optionalDouble, xdm.Numeric.One())
	l.add("math:atan2", oneDouble, ofTwoDoubles(math.Atan2), oneDouble, oneDouble)
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func ofTwoDoubles(f func(x, y float64) float64) func(*Call) Expr {
	return func(call *Call) Expr {
		return *binary(xdm.Double, call.Args[0], call.Args[1], func(_ *Context, x, y xdm.Item) xdm.Item {
			return xdm.NewDouble(f(x.Number(), y.Number()))
		})
	}
}

func absolute(call *Call) Expr {
	e := unary(func(it xdm.Item) xdm.Item {
		if math.Signbit(it.Number()) {
			return xdm.Negate(it)
		}
		if it.Type().IsInteger() {
			return xdm.MustCast(it, xdm.Integer)
		}
		return it
	})(call)
	e.Type = primitiveNumber(call.Args[0].Type)
	return e
}

func rounding(mode xdm.Rounding) func(*Call) Expr {
	return func(call *Call) Expr {
		places := Constant(xdm.NewInteger(0))
		if len(call.Args) > 1 {
			places = call.Args[1]
		}
		return *binary(primitiveNumber(call.Args[0].Type).Type, call.Args[0], places, func(_ *Context, x, y xdm.Item) xdm.Item {
			return xdm.Round(x, y.ClampedInt(), mode)
		})
	}
}

// FormatNumber formats a number by a picture, and no item as NaN.
func FormatNumber(it xdm.Item, p *picture.Number) string {
	if i, ok := it.Int64(); ok {
		return p.Int(i)
	}
	switch t := it.Type(); {
	case t.Is(xdm.Decimal):
		return p.Decimal(it.Decimal())
	case t == xdm.Float:
		return p.Float(it.Number(), 32)
	}
	return p.Float(it.Number(), 64)
}

func formatNumber(call *Call) Expr {
	format := prepared(call, call.Args[1], call.optionalString(2), func(text, name string) (*picture.Number, error) {
		if name != "" {
			return nil, xdm.Errorf("FODF1280", "there is no decimal format named %s", xdm.Quote(name))
		}
		return picture.ParseNumber(text, nil)
	})
	return Expr{Str: func(c *Context) string { return c.made(FormatNumber(call.Args[0].First(c), format(c))) }}
}

func formatInteger(call *Call) Expr {
	language := call.optionalString(2)
	return Expr{Str: func(c *Context) string {
		it := call.Args[0].First(c)
		if !it.Exists() {
			return ""
		}
		return c.made(xdm.Must(picture.FormatInteger(it.BigInt(), call.Args[1].Str(c), language.Str(c))))
	}}
}
