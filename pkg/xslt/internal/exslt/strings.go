package exslt

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
)

func stringsModule() module {
	return module{
		"tokenize":   nodeSet("o?o", tokenize).using(xpeval.Volatile),
		"split":      nodeSet("o?o", split).using(xpeval.Volatile),
		"concat":     text("n", concat),
		"padding":    text("o?o", padding),
		"align":      text("oo?o", align),
		"replace":    nodeSet("ooo", replace).using(xpeval.Volatile),
		"encode-uri": text("oo?o", encodeURI),
		"decode-uri": text("o?o", decodeURI),
	}
}

func tokenize(c call) xdm.Sequence {
	s, delimiters := c.str(0), c.strOr(1, " \t\r\n")
	if delimiters == "" {
		return tokens(c, strings.SplitSeq(s, ""))
	}
	return tokens(c, strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(delimiters, r) }))
}

func split(c call) xdm.Sequence { return tokens(c, strings.SplitSeq(c.str(0), c.strOr(1, " "))) }

// tokens makes a token element of each part that is not empty.
func tokens(c call, parts iter.Seq[string]) xdm.Sequence {
	name := xmltree.NewQName("", "", "token")
	var b xmltree.Builder
	b.BeginDocument("")
	for part := range parts {
		if part != "" {
			c.GrowTree(b.Size() + len(part))
			b.StartElement(name)
			b.Text(part)
			b.EndElement()
		}
	}
	root, mark := b.Finish(), c.Mark()
	c.MadeTree(root.Document())
	for n := range root.Children() {
		c.Work(1)
		c.Push(xdm.NewNode(n))
	}
	return c.Since(mark)
}

// A builder accounts for a string as it grows.
type builder struct {
	strings.Builder
	call
}

func (b *builder) add(s string) {
	if b.Len()+len(s) > b.Cap() {
		b.Allocate(b.Len() + len(s))
	}
	b.WriteString(s)
}

func concat(c call) string {
	b := builder{call: c}
	for _, n := range c.nodes(0) {
		b.add(n.String())
	}
	return b.String()
}

func padding(c call) string {
	length, fill := c.num(0), []rune(c.strOr(1, " "))
	if math.IsNaN(length) || length < 1 || len(fill) == 0 {
		return ""
	}
	n := int(min(length, math.MaxInt32))
	c.Allocate(n)
	return strings.Repeat(string(fill), n/len(fill)) + string(fill[:n%len(fill)])
}

func align(c call) string {
	s, field := []rune(c.str(0)), []rune(c.str(1))
	spare, start := max(len(field)-len(s), 0), 0
	switch c.strOr(2, "left") {
	case "right":
		start = spare
	case "center":
		start = spare / 2
	}
	copy(field[start:], s)
	return string(field)
}

// replace goes through the string once, preferring the longest search string
// at each place. An empty one matches between characters. The result is a text node.
func replace(c call) xdm.Sequence {
	type pair struct{ old, new string }
	s, replacements := c.str(0), c.items(2)
	var pairs []pair
	var held xpeval.Hoard
	for i, search := range c.items(1) {
		pairs = append(pairs, pair{old: held.Add(c.Context, search.String())})
		if i < len(replacements) {
			pairs[i].new = held.Add(c.Context, replacements[i].String())
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(len(b.old), len(a.old)) })
	b := builder{call: c}
	for afterPlain := false; s != ""; {
		c.Work(1 + len(pairs))
		i := slices.IndexFunc(pairs, func(p pair) bool { return strings.HasPrefix(s, p.old) })
		if i >= 0 && pairs[i].old != "" {
			b.add(pairs[i].new)
			s, afterPlain = s[len(pairs[i].old):], false
			continue
		}
		if i >= 0 && afterPlain {
			b.add(pairs[i].new)
		}
		_, size := utf8.DecodeRuneInString(s)
		b.add(s[:size])
		s, afterPlain = s[size:], true
	}
	return c.Single(xdm.NewNode(xmltree.NewText(b.String())))
}

// inUTF8 checks an encoding argument. EXSLT has any other give an empty string.
func inUTF8(c call, i int) bool { return strings.EqualFold(c.strOr(i, "UTF-8"), "UTF-8") }

func encodeURI(c call) string {
	if !inUTF8(c, 2) {
		return ""
	}
	kept := "-_.!~*'()"
	if !c.args[1].Bool(c.Context) {
		kept += ";/?:@&=+$,[]"
	}
	var b strings.Builder
	for _, char := range []byte(c.str(0)) {
		if lower := char | 0x20; 'a' <= lower && lower <= 'z' || '0' <= char && char <= '9' || strings.IndexByte(kept, char) >= 0 {
			b.WriteByte(char)
		} else {
			fmt.Fprintf(&b, "%%%02X", char)
		}
	}
	return b.String()
}

// decodeURI leaves a stray % alone, and gives nothing if the result is not XML text.
func decodeURI(c call) string {
	s := c.str(0)
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '%' {
			if char, err := url.PathUnescape(s[i:min(i+3, len(s))]); err == nil {
				b.WriteString(char)
				i += 2
				continue
			}
		}
		b.WriteByte(s[i])
	}
	s = b.String()
	if !inUTF8(c, 1) || !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return !xmltree.IsChar(r) }) {
		return ""
	}
	return s
}
