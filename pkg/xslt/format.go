package xslt

import (
	"harvest/pkg/internal/picture"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
)

// decimalFormats holds the xsl:decimal-format declarations by name.
type decimalFormats map[xmltree.Name]*picture.DecimalFormat

func decimalSymbols(f *picture.DecimalFormat) map[string]*rune {
	return map[string]*rune{
		"decimal-separator": &f.DecimalSeparator, "grouping-separator": &f.GroupingSeparator,
		"exponent-separator": &f.ExponentSeparator, "minus-sign": &f.Minus, "percent": &f.Percent,
		"per-mille": &f.PerMille, "zero-digit": &f.ZeroDigit, "digit": &f.Digit, "pattern-separator": &f.PatternSeparator,
	}
}

func (c *compiler) declareDecimalFormats() {
	type property struct {
		format xmltree.Name
		name   string
	}
	var properties contest[property, string]
	formats := decimalFormats{{}: new(picture.DefaultDecimalFormat())}
	declarations := c.declared("decimal-format")
	for _, d := range declarations {
		name := d.name()
		if formats[name] == nil {
			formats[name] = new(picture.DefaultDecimalFormat())
		}
		f := formats[name]
		for a := range d.node.Attributes() {
			attribute := a.Name().String()
			switch symbol := decimalSymbols(f)[attribute]; {
			case symbol != nil:
				*symbol = d.character(attribute)
			case attribute == "infinity":
				f.Infinity = a.StringValue()
			case attribute == "NaN":
				f.NaN = a.StringValue()
			default:
				continue
			}
			properties.enter(property{name, attribute}, d, a.StringValue(), equal)
		}
	}
	describe := func(p property) string { return "the " + p.name + " of xsl:decimal-format" }
	properties.settle("XTSE1290", describe, func(property, *contender[string]) {})
	for _, d := range declarations {
		d.reject(formats[d.name()].Validate(), "XTSE1300")
	}
	c.sheet.decimalFormats = formats
}

// stringArgument returns the text of an argument, or "" if it is left out.
func stringArgument(call *xpeval.Call, i int) valueTemplate {
	if i >= len(call.Args) {
		return valueTemplate{fixed(""), "", true}
	}
	if text, ok := call.Args[i].ConstantString(); ok {
		return valueTemplate{fixed(text), text, true}
	}
	return valueTemplate{eval: firstString(call.Args[i])}
}

func (c *compiler) formatNumber(e *element, call *xpeval.Call) xpeval.Expr {
	value, text, name, sheet := call.Args[0], stringArgument(call, 1), stringArgument(call, 2), c.sheet
	named := len(call.Args) == 3
	parse := func(r *run) *picture.Number {
		format := sheet.decimalFormats[xmltree.Name{}]
		if named {
			q, fault := e.expand(name.eval(r), "")
			if format = sheet.decimalFormats[q.Name]; fault != goodName || format == nil {
				xdm.Raise("XTDE1280", "there is no decimal format named %s", xdm.Quote(name.eval(r)))
			}
		}
		parsed, err := picture.ParseNumber(text.eval(r), format)
		checkInXSLT(err)
		return parsed
	}
	if text.constant && name.constant {
		parse = rewriteOnce(c, parse)
	}
	return xpeval.Expr{Str: func(x *xpeval.Context) string {
		return xpeval.FormatNumber(value.First(x), parse(runOf(x)))
	}}
}

// formatMoment is format-dateTime, format-date and format-time.
func (c *compiler) formatMoment(_ *element, call *xpeval.Call) xpeval.Expr {
	value, text := call.Args[0], stringArgument(call, 1)
	language, calendar, place := stringArgument(call, 2), stringArgument(call, 3), stringArgument(call, 4)
	parse := func(r *run) *picture.Date {
		parsed, err := picture.ParseDate(text.eval(r))
		checkInXSLT(err)
		return parsed
	}
	if text.constant {
		parse = rewriteOnce(c, parse)
	}
	return xpeval.Expr{First: func(x *xpeval.Context) xdm.Item {
		moment, r := value.First(x), runOf(x)
		if !moment.Exists() {
			return moment
		}
		formatted, err := parse(r).Format(moment.Moment(), language.eval(r), calendar.eval(r), place.eval(r))
		checkInXSLT(err)
		x.Allocate(len(formatted))
		return xdm.NewString(formatted)
	}}
}
