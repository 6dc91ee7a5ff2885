package xmltree_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"harvest/pkg/xmltree"
)

var qname = xmltree.NewQName

func TestWriter(t *testing.T) {
	source := parse(t, `<s xmlns="d" xmlns:p="u"><p:t p:a="1"><p:v xmlns=""/></p:t></s>`, xmltree.Options{}).Element().FirstChild()
	for want, write := range map[string]func(w *xmltree.Writer) error{
		`<p:e xmlns:p="u">1 2x3  45</p:e>`: func(w *xmltree.Writer) error {
			w.Atomic("1")
			w.Atomic("2")
			w.Text("x")
			w.Atomic("3")
			w.Atomic("")
			w.Atomic("4")
			w.Text("")
			w.Atomic("5")
			return w.Copy(xmltree.NewText(""), true)
		},
		`<p:e xmlns:p="u" a="2"/>`: func(w *xmltree.Writer) error {
			w.Text("")
			return errors.Join(w.Attribute(qname("", "", "a"), "1"), w.Attribute(qname("", "", "a"), "2"))
		},
		`<p:e xmlns:p="u" xmlns:p_1="v" xmlns:ns0="w" p:a="" p_1:a="" ns0:a=""/>`: func(w *xmltree.Writer) error {
			return errors.Join(w.Attribute(qname("", "u", "a"), ""), w.Attribute(qname("p", "v", "a"), ""), w.Attribute(qname("", "w", "a"), ""))
		},
		`<p_0:e xmlns:p="v" xmlns:p_0="u"/>`: func(w *xmltree.Writer) error { return w.Namespace("p", "v") },
		`<p:e xmlns="d" xmlns:p="u"><p:c xmlns=""/></p:e>`: func(w *xmltree.Writer) error {
			w.Namespaces([]xmltree.Namespace{{URI: "d"}})
			w.DisinheritNamespaces()
			w.StartElement(qname("p", "u", "c"))
			defer w.EndElement()
			return w.Namespace("p", "u")
		},
		`<p:e xmlns:p="u"><p:t xmlns="d" p:a="1"><p:v xmlns=""/></p:t><p:t p:a="1"><p:v/></p:t></p:e>`: func(w *xmltree.Writer) error {
			return errors.Join(w.Copy(source, true), w.Copy(source, false))
		},
		"XTDE0410": func(w *xmltree.Writer) error {
			w.Comment("")
			return w.Copy(source.FirstAttribute(), true)
		},
		"XTDE0420": func(w *xmltree.Writer) error {
			w.StartDocument()
			return w.Namespace("q", "v")
		},
		"XTDE0430": func(w *xmltree.Writer) error {
			w.Namespaces([]xmltree.Namespace{{Prefix: "q", URI: "v"}})
			return w.Namespace("q", "w")
		},
		"XTDE0440": func(w *xmltree.Writer) error {
			w.StartElement(qname("", "", "c"))
			return w.Namespace("", "v")
		},
	} {
		var b xmltree.Builder
		b.BeginElement("")
		b.StartElement(qname("p", "u", "e"))
		if err, ok := errors.AsType[*xmltree.ContentError](write(&b.Writer)); ok {
			check(t, "error", err.Code, want)
			continue
		}
		b.EndElement()
		check(t, "content", xml(t, b.Finish()), want)
	}
}

// However prefixes collide, every name must keep its namespace and every
// namespace node its prefix, once the result is serialised and parsed again.
func TestFixUpKeepsNamesAndNamespaces(t *testing.T) {
	prefixes, spaces := rapid.SampledFrom([]string{"", "p", "q", "p_1", "ns0"}), rapid.SampledFrom([]string{"", "u", "v", "w"})
	lists := [][]xmltree.Namespace{nil, {{Prefix: "p", URI: "u"}}, {{Prefix: "p", URI: "v"}, {Prefix: "q", URI: "u"}}}
	type element struct {
		name       xmltree.Name
		namespaces []xmltree.Namespace
		attributes map[xmltree.Name]string
	}
	var b xmltree.Builder
	rapid.Check(t, func(t *rapid.T) {
		drawName := func() xmltree.QName { return qname(prefixes.Draw(t, "prefix"), spaces.Draw(t, "space"), "n") }
		var want []element
		b.BeginDocument("")
		for range rapid.IntRange(1, 8).Draw(t, "elements") {
			for b.Depth() > 1 && rapid.Bool().Draw(t, "close") {
				b.EndElement()
			}
			name, list := drawName(), rapid.SampledFrom(lists).Draw(t, "list")
			e := element{name.Name, slices.Clone(list), map[xmltree.Name]string{}}
			b.StartElement(name)
			b.Namespaces(list)
			if rapid.IntRange(0, 4).Draw(t, "inherit") == 0 {
				b.DisinheritNamespaces()
			}
			for i := range rapid.IntRange(0, 4).Draw(t, "nodes") {
				if n := drawName(); rapid.Bool().Draw(t, "attribute") {
					e.attributes[n.Name] = fmt.Sprint(i)
					if err := b.Attribute(n, fmt.Sprint(i)); err != nil {
						t.Fatal(err)
					}
				} else if n.Space() != "" && b.Namespace(n.Prefix, n.Space()) == nil {
					e.namespaces = append(e.namespaces, xmltree.Namespace{Prefix: n.Prefix, URI: n.Space()})
				}
			}
			want = append(want, e)
		}
		for b.Depth() > 0 {
			b.EndElement()
		}
		text := xml(t, b.Finish())
		doc, err := xmltree.ParseString(text, xmltree.Options{})
		if err != nil {
			t.Fatal(text, err)
		}
		n := doc.Root()
		for i, e := range want {
			n = n.Next()
			ok := n.Name() == e.name
			for _, ns := range e.namespaces {
				ok = ok && slices.Contains(n.Namespaces(), ns)
			}
			for name, value := range e.attributes {
				got, _ := n.AttributeValue(name)
				ok = ok && got == value
			}
			if !ok {
				t.Fatalf("element %d of %s is not %v", i, text, e)
			}
		}
	})
}

func TestCopyingATemporaryTreeAllocatesNothingForItsNamespaces(t *testing.T) {
	list := parse(t, "<a"+repeat(30, " xmlns:p#='u#'")+"/>", xmltree.Options{}).Element().Namespaces()
	e := qname("p3", "u3", "e")
	var inner, outer xmltree.Builder
	var copied xmltree.Node
	allocations := testing.AllocsPerRun(100, func() {
		inner.BeginDocument("")
		inner.StartElement(e)
		inner.Namespaces(list)
		inner.EndElement()
		outer.BeginDocument("")
		check(t, "copying", outer.Copy(inner.Finish(), true), nil)
		copied = outer.Finish()
	})
	check(t, "one allocation for each tree", allocations, 2)
	check(t, "namespaces kept", slices.Equal(copied.FirstChild().Namespaces(), list), true)
}

func TestBuiltTreesShareMemoryButNotContent(t *testing.T) {
	var b xmltree.Builder
	build := func(local, text string) xmltree.Node {
		b.BeginDocument("")
		b.StartElement(qname("", "u", local))
		b.Text(text)
		b.Text(text)
		b.EndElement()
		return b.Finish()
	}
	var roots []xmltree.Node
	for i := range 5000 {
		roots = append(roots, build(fmt.Sprint("e", i), fmt.Sprint(i)))
	}
	for i, root := range roots {
		check(t, "tree", xml(t, root), fmt.Sprintf(`<e%d xmlns="u">%[1]d%[1]d</e%[1]d>`, i))
	}
}
