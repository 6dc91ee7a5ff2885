package xslt

import (
	"strings"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/internal/xpsyntax"
)

// A stringer computes a string, and leaves the stack as it found it.
type stringer func(*run) string

// joined returns the string values of an expression with a separator between.
func joined(value *xpeval.Expr, separator stringer) stringer {
	if value.Type.AtMostOne() {
		return firstString(value)
	}
	return func(r *run) string {
		mark := r.Mark()
		seq := value.Eval(&r.Context)
		s := r.simpleContent(seq, separator(r))
		r.Release(mark)
		return s
	}
}

func firstString(value *xpeval.Expr) stringer {
	str := value.Str
	return func(r *run) string { return str(&r.Context) }
}

func fixed(s string) stringer { return func(*run) string { return s } }

// A valueTemplate is text with expressions in braces.
type valueTemplate struct {
	eval stringer // nil if the attribute is absent
	// text is the value if it is constant.
	text     string
	constant bool
}

// or returns the value, or the default if the attribute is absent.
func (t valueTemplate) or(r *run, absent string) string {
	if t.eval == nil {
		return absent
	}
	return t.eval(r)
}

func (c *compiler) attributeTemplate(e *element, attribute string) valueTemplate {
	text, ok := e.attribute(attribute)
	if !ok {
		return valueTemplate{}
	}
	return c.valueTemplate(e, text)
}

func (c *compiler) valueTemplate(e *element, text string) valueTemplate {
	var parts []stringer
	var literal strings.Builder
	endLiteral := func() {
		if literal.Len() > 0 {
			parts = append(parts, fixed(literal.String()))
			literal.Reset()
		}
	}
	for rest := text; rest != ""; {
		switch {
		case strings.HasPrefix(rest, "{{"), strings.HasPrefix(rest, "}}"):
			literal.WriteByte(rest[0])
			rest = rest[2:]
		case rest[0] == '}':
			e.fail("XTSE0370", "a } outside an expression must be doubled, in %s", xdm.Quote(text))
		case rest[0] == '{':
			endLiteral()
			var part stringer
			part, rest = c.enclosed(e, rest[1:])
			parts = append(parts, part)
		default:
			literal.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	if len(parts) == 0 {
		return valueTemplate{fixed(literal.String()), literal.String(), true}
	}
	if endLiteral(); len(parts) == 1 {
		return valueTemplate{eval: parts[0]}
	}
	return valueTemplate{eval: func(r *run) string {
		mark := len(r.pieces)
		for _, part := range parts {
			if s := part(r); s != "" {
				r.pieces = append(r.pieces, s)
			}
		}
		return r.joinPieces(mark)
	}}
}

// enclosed compiles the expression that follows an opening brace.
func (c *compiler) enclosed(e *element, text string) (value stringer, rest string) {
	if !strings.Contains(text, "}") {
		e.fail("XTSE0350", "the { before %s is never closed", xdm.Quote(text))
	}
	syntax, rest, err := xpsyntax.ParseEnclosed(text, e.xpathScope())
	e.reject(err, "XPST0003")
	compiled := c.translate(e, syntax)
	if e.backwards() && !e.isText() {
		return firstString(compiled), rest
	}
	return joined(compiled, fixed(" ")), rest
}
