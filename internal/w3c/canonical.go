package w3c

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"harvest/pkg/xmltree"
)

const xmlSpace = " \t\r\n"

// Comparison compares XML as Canonical XML with comments does: declarations,
// quoting, references and the order of attributes do not count; prefixes,
// namespaces in scope and white space do.
type Comparison struct {
	IgnorePrefixes bool // and namespace declarations
}

// Same returns an error that shows where two documents or fragments first differ.
func (c Comparison) Same(got, want string) error {
	g, err := c.Canonical(got)
	if err != nil {
		return fmt.Errorf("the result is not XML: %w: %.300q", err, got)
	}
	w, err := c.Canonical(want)
	if err != nil {
		return fmt.Errorf("the expected result is not XML: %w", err)
	}
	return SameText(g, w)
}

// SameText returns an error that shows where two strings first differ.
func SameText(got, want string) error {
	if got == want {
		return nil
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	around := func(s string) string { return s[max(at-100, 0):min(at+150, len(s))] }
	return fmt.Errorf("differs at byte %d:\n   got %q\n  want %q", at, around(got), around(want))
}

// Canonical returns a form of a document or fragment that is the same for all
// that compare equal. White space at either end is dropped.
func (c Comparison) Canonical(text string) (string, error) {
	root, err := ParseFragment(text, "")
	if err != nil {
		return "", err
	}
	var b strings.Builder
	c.writeChildren(&b, root, map[string]string{"": "", "xml": xmltree.XMLNamespace})
	return strings.Trim(b.String(), xmlSpace), nil
}

var declaration = regexp.MustCompile(`^\x{FEFF}?\s*(<\?xml\s[^>]*\?>)?`)

// ParseFragment returns a document node for a document, or for text that could
// be the content of an element.
func ParseFragment(text, baseURI string) (xmltree.Node, error) {
	if doc, err := xmltree.Parse([]byte(text), xmltree.Options{URI: baseURI}); err == nil {
		return doc.Root(), nil
	}
	m := declaration.FindStringSubmatch(text)
	if m[1] != "" {
		text = text[len(m[0]):]
	}
	doc, err := xmltree.Parse([]byte(m[1]+"<fragment>"+text+"</fragment>"), xmltree.Options{})
	if err != nil {
		return xmltree.Node{}, err
	}
	var b xmltree.Builder
	b.BeginDocument(baseURI)
	for child := range doc.Element().Children() {
		if err := b.Copy(child, true); err != nil {
			return xmltree.Node{}, err
		}
	}
	return b.Finish(), nil
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", "'", "&apos;")

func (c Comparison) writeChildren(b *strings.Builder, parent xmltree.Node, scope map[string]string) {
	hasText := false
	for n := range parent.Children() {
		hasText = hasText || n.Kind() == xmltree.TextNode && !xmltree.IsWhitespace(n.StringValue())
	}
	for n := range parent.Children() {
		switch n.Kind() {
		case xmltree.ElementNode:
			c.writeElement(b, n, scope)
		case xmltree.CommentNode:
			fmt.Fprintf(b, "<!--%s-->", n.StringValue())
		case xmltree.ProcessingInstructionNode:
			fmt.Fprintf(b, "<?%s %s?>", n.Name().Local(), n.StringValue())
		default:
			// A parser drops the space between the top-level nodes of a document.
			if hasText || parent.Kind() != xmltree.DocumentNode {
				b.WriteString(escaper.Replace(n.StringValue()))
			}
		}
	}
}

func (c Comparison) name(n xmltree.Node) string {
	if c.IgnorePrefixes {
		return n.Name().String()
	}
	return n.QName().String()
}

func (c Comparison) writeElement(b *strings.Builder, n xmltree.Node, outer map[string]string) {
	scope := map[string]string{"": "", "xml": xmltree.XMLNamespace}
	if !c.IgnorePrefixes {
		for _, ns := range n.Namespaces() {
			scope[ns.Prefix] = ns.URI
		}
	}
	b.WriteString("<" + c.name(n))
	if !maps.Equal(scope, outer) {
		for _, prefix := range slices.Sorted(maps.Keys(scope)) {
			if scope[prefix] != outer[prefix] {
				fmt.Fprintf(b, " %s='%s'", strings.TrimSuffix("xmlns:"+prefix, ":"), escaper.Replace(scope[prefix]))
			}
		}
	}
	var attributes []string
	for a := range n.Attributes() {
		attributes = append(attributes, " "+c.name(a)+"='"+escaper.Replace(a.StringValue())+"'")
	}
	slices.Sort(attributes)
	b.WriteString(strings.Join(attributes, "") + ">")
	c.writeChildren(b, n, scope)
	b.WriteString("</" + c.name(n) + ">")
}
