package xmltree_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"harvest/pkg/xmltree"
	"harvest/pkg/xmltree/serial"
)

func parse(t testing.TB, text string, opts xmltree.Options) *xmltree.Document {
	t.Helper()
	doc, err := xmltree.Parse([]byte(text), opts)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// xml returns n serialised without a declaration.
func xml(t interface{ Fatal(...any) }, n xmltree.Node) string {
	out, err := serial.Append(nil, n, serial.Params{Method: serial.XML, OmitXMLDeclaration: serial.Yes})
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func check[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

// files is a resolver that offers its entries.
func files(contents map[string]string) xmltree.Resolver {
	return func(_, systemID string) ([]byte, string, error) {
		if text, ok := contents[systemID]; ok {
			return []byte(text), "", nil
		}
		return nil, "", fs.ErrNotExist
	}
}

var wellFormed = []struct{ in, want string }{
	{`<?xml version='1.0' standalone="no" ?> <!--c--> <a  b = 'c' ></a > <?p  d ?>`, `<!--c--><a b="c"/><?p d ?>`},
	{`<?xml-stylesheet x?><é·/>`, `<?xml-stylesheet x?><é·/>`},
	{"<a>x&amp;<![CDATA[<]]]]><![CDATA[]]>&#x1F600;&#65;]</a>", "<a>x&amp;&lt;]]😀A]</a>"},
	{"<?xml version='1.0'\r\n?><a b='1\r\n2\t3&#10;'>1\r\n2\r3&#13;</a>", "<a b=\"1 2 3&#xA;\">1\n2\n3&#xD;</a>"},
	{`<a xmlns="u" xmlns:p="v" p:b="1"><p:c xmlns="" xmlns:p="v"><a/></p:c><a/></a>`,
		`<a xmlns="u" xmlns:p="v" p:b="1"><p:c xmlns=""><a/></p:c><a/></a>`},
	{`<a xml:id=" x  y "/>`, `<a xml:id="x y"/>`},
	{`<!DOCTYPE a [<!ENTITY e "1<b c='&f;'/>&f;"><!ENTITY f '"&#38;#60;'><!ENTITY f "ignored">]><a>0&e;2</a>`,
		`<a>01<b c="&#34;&lt;"/>"&lt;2</a>`},
	{`<!DOCTYPE a [<!ENTITY % p "<!ENTITY e 'x'>">%p;]><a>&e;</a>`, `<a>x</a>`},
	{`<!DOCTYPE a [<!ATTLIST a xmlns CDATA #FIXED "u" b NMTOKENS " x  y " c (m|n) "m" d CDATA #IMPLIED>]><a c=" n "/>`,
		`<a xmlns="u" c="n" b="x y"/>`},
	{`<!DOCTYPE a [<!ELEMENT a ((b|c)*,d?)><!ELEMENT b (#PCDATA|c)*>]><a> <b> </b> </a>`, `<a><b> </b></a>`},
	{`<!DOCTYPE a SYSTEM "dblp.dtd"><a b="&ouml;">&eacute;&semi;&NotEqualTilde;&LT;</a>`, "<a b=\"ö\">é;\u2242\u0338&lt;</a>"},
	{`<!DOCTYPE a [<!ENTITY % p SYSTEM "p">%p;<!ATTLIST a b CDATA "may be overridden">]><a/>`, `<a/>`},
}

func TestWellFormed(t *testing.T) {
	for _, c := range wellFormed {
		check(t, c.in, xml(t, parse(t, c.in, xmltree.Options{}).Root()), c.want)
	}
}

var illFormed = []struct{ in, want string }{
	{"", "line 1, column 1: expected the root element"},
	{"<a>\r\n é<b></a>", "line 2, column 6: the end tag </a> does not match the start tag <b>"},
	{"<a>", "ends inside the element a"},
	{"<a/><b/>", "column 5: there is more content"},
	{"\n<?xml version='1.0'?><a/>", "line 2, column 1: an XML declaration is allowed only"},
	{"<?xml version='2.0'?><a/>", `version "2.0"`},
	{"<a>R & D</a>", `column 6: "&" must be written`},
	{"<a>]]></a>", `"]]>" must be written`},
	{"<a><!-- -- --></a>", `must not contain "--"`},
	{"<a>\x01</a>", "column 4: XML does not allow the character U+0001"},
	{"<a>0123456789\uFFFE</a>", "column 14: XML does not allow the character U+FFFE"},
	{"<a>&#xD800;</a>", "does not allow the character &#xD800;"},
	{"<a>&#18446744073709551681;</a>", "does not allow the character"},
	{"<a>caf\xE9</a>", "column 7: byte 0xE9 is not valid UTF-8"},
	{"<?xml version='1.0' encoding='US-ASCII'?>\n<a>\xE9</a>", "line 2, column 4: bytes that are not valid US-ASCII"},
	{"<?xml version='1.0' encoding='UTF-16'?><a/>", "its first bytes show another"},
	{"<?xml version='1.0' encoding='marc-8'?><a/>", `"marc-8" is not supported`},
	{"\xFF\xFE<\x00a\x00>\x00\x00\xD8<\x00", "column 4: bytes that are not valid UTF-16"},
	{`<a b="1" b="2"/>`, "column 10: the attribute b is given twice"},
	{`<a xmlns:p="u" xmlns:q="u" p:b="" q:b=""/>`, "under different prefixes"},
	{`<a b="1"c="2"/>`, "expected a space"},
	{`<a b="<"/>`, `"<" must be written`},
	{`<a><b xmlns:p="u"/><p:c/></a>`, "column 20: the prefix of p:c is not declared"},
	{`<a:b:c/>`, "check its colons"},
	{`<a xmlns:p=""/>`, "cannot be bound to an empty namespace"},
	{`<a xmlns:xml="u"/>`, "the prefix xml"},
	{"<a>&eacute;</a>", "column 4: the entity &eacute; is not declared"},
	{`<!DOCTYPE a SYSTEM "d"><a>&notanentity;</a>`, "&notanentity; is not a standard character entity"},
	{`<?xml version="1.0" standalone="yes"?><!DOCTYPE a SYSTEM "d"><a>&eacute;</a>`, "is not declared"},
	{`<!DOCTYPE a [<!ENTITY e SYSTEM "elsewhere.xml">]><a>&e;</a>`, "elsewhere.xml was not read"},
	{`<!DOCTYPE a [<!ENTITY e "&f;"><!ENTITY f "&e;">]><a>&e;</a>`, "&e; refers to itself"},
	{"<!DOCTYPE a [<!ENTITY e '<b>'>]>\n<a>&e;</b></a>", "line 2, column 7: in entity &e;: the input ends inside"},
	{`<!DOCTYPE a [<!ENTITY % p "x"><!ENTITY e "%p;">]><a/>`, "only between declarations"},
}

func TestIllFormed(t *testing.T) {
	var p xmltree.Parser // shared, to show that a failure leaves nothing behind
	for _, c := range illFormed {
		_, err := p.Parse([]byte(c.in), xmltree.Options{})
		if _, ok := errors.AsType[*xmltree.ParseError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.in, err, c.want)
		}
	}
	_, _ = p.ParseString(`<a xmlns="u"><b>`, xmltree.Options{})
	if doc, err := p.ParseString(`<a/>`, xmltree.Options{}); err != nil || doc.Element().Name().Space() != "" {
		t.Errorf("a namespace outlived its document: %v", err)
	}
}

func TestEncodings(t *testing.T) {
	for _, c := range []struct {
		name, text string
		encoding   encoding.Encoding
	}{
		{"utf-8", "é😀", unicode.UTF8BOM},
		{"UTF-16", "é😀\uFFFD", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"UTF-16BE", "é😀", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
		{"UTF-32", "é😀", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
		{"ISO-8859-1", "é\u0080", charmap.ISO8859_1},
		{"ISO-8859-2", "only ASCII", charmap.ISO8859_2},
		{"cp1252", "é€", charmap.Windows1252},
		{"IBM037", "é", charmap.CodePage037},
		{"Shift_JIS", "図書館", japanese.ShiftJIS},
		{"GB18030", "图\uFFFD", simplifiedchinese.GB18030},
	} {
		text := fmt.Sprintf("<?xml version='1.0' encoding='%s'?>\r\n<a>%s</a>", c.name, c.text)
		encoded, err := c.encoding.NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		check(t, c.name, parse(t, encoded, xmltree.Options{}).Root().StringValue(), c.text)
		if doc, err := xmltree.ParseString(text, xmltree.Options{}); err != nil || doc.Root().StringValue() != c.text {
			t.Errorf("%s as a string: %v", c.name, err)
		}
	}
}

func TestByteThatTheEncodingLacks(t *testing.T) {
	_, err := xmltree.Parse([]byte("<?xml version='1.0' encoding='windows-1252'?>\n<a>\xE9\x81</a>"), xmltree.Options{})
	check(t, "error", fmt.Sprint(err), "line 2, column 5: bytes that are not valid windows-1252")
}

// repeat joins n copies of format, numbered from 0.
func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "+", fmt.Sprint(i+1)).Replace(format))
	}
	return b.String()
}

func TestLimits(t *testing.T) {
	bomb := func(leaf string) string {
		return "<!DOCTYPE a [" + repeat(30, `<!ENTITY e# "&e+;&e+;&e+;">`) + `<!ENTITY e30 "` + leaf + `">]>`
	}
	small := xmltree.Limits{Expansion: 1000}
	var names []byte
	for i := range 251_000 {
		names = fmt.Appendf(names, "<n%d/>", i)
	}
	for name, c := range map[string]struct {
		in     string
		limits xmltree.Limits
		want   string
	}{
		"size":          {"<a>text</a>", xmltree.Limits{Size: 10}, "size"},
		"depth":         {strings.Repeat("<a>", 10_001), xmltree.Limits{}, "depth"},
		"bomb":          {bomb("ha") + "<a>&e0;</a>", xmltree.Limits{}, "entity expansion"},
		"empty bomb":    {bomb("") + "<a>&e0;</a>", small, "entity expansion"},
		"in attribute":  {bomb("ha") + "<a b='&e0;'/>", small, "entity expansion"},
		"parameters":    {"<!DOCTYPE a [" + repeat(30, `<!ENTITY % e# "&&e+;&&e+;">`) + `<!ENTITY % e30 "">%e0;]><a/>`, small, "entity expansion"},
		"defaults":      {"<!DOCTYPE a [<!ATTLIST a " + repeat(99, "b# CDATA '' ") + ">]><a>" + repeat(99, "<a/>") + "</a>", small, "entity expansion"},
		"nested":        {"<!DOCTYPE a [" + repeat(99, `<!ENTITY e# "&e+;">`) + "]><a>&e0;</a>", xmltree.Limits{}, "entity nesting"},
		"distinct name": {"<a>" + string(names) + "</a>", xmltree.Limits{}, "distinct names"},
	} {
		_, err := xmltree.ParseString(strings.ReplaceAll(c.in, "&&", "&#37;"), xmltree.Options{Limits: c.limits})
		if limit, ok := errors.AsType[*xmltree.LimitError](err); !ok || limit.Limit != c.want {
			t.Errorf("%s: got %v, want the %s limit", name, err, c.want)
		}
	}
	parse(t, "<a><a/></a>", xmltree.Options{Limits: xmltree.Limits{Size: 11, Depth: 2}})
}

func TestManyAttributesAndNamespaces(t *testing.T) {
	in := "<a" + repeat(3000, ` xmlns:p#="u#"`) + repeat(3000, ` p#:b="#"`) + `><p7:c xmlns:p7="v"/><p7:c/></a>`
	doc := parse(t, in, xmltree.Options{})
	if xml(t, doc.Root()) != in {
		t.Error("the document changed")
	}
	check(t, "namespace nodes", len(doc.Element().FirstChild().NamespaceNodes()), 3001)
}

func TestExternalEntities(t *testing.T) {
	doc := parse(t, `<!DOCTYPE a SYSTEM "dtd/a.dtd" [<!ENTITY % draft "IGNORE">]><a>&part;&eacute;<c/></a>`, xmltree.Options{
		URI: "test:/doc.xml",
		Resolver: files(map[string]string{
			"test:/dtd/a.dtd": `<!ENTITY % draft "INCLUDE"><!ENTITY % type "CDATA">
				<![%draft;[ <![IGNORE[ ]]> <!ATTLIST a state CDATA "draft"> ]]>
				<![INCLUDE[ <!ATTLIST a state %type; "final"> ]]>
				<!ENTITY part SYSTEM "../parts/b.xml"><!ENTITY logo PUBLIC "a  b" "logo.gif" NDATA gif>
				<!ENTITY % absent SYSTEM "absent.ent">%absent;`,
			"test:/parts/b.xml": "<?xml encoding='latin1'?><b>\xE9</b>",
		}),
	})
	check(t, "document", xml(t, doc.Root()), `<a state="final"><b>é</b>é<c/></a>`)
	check(t, "base in the entity", doc.Element().FirstChild().FirstChild().BaseURI(), "test:/parts/b.xml")
	check(t, "base after it", doc.Element().LastChild().BaseURI(), "test:/doc.xml")
	logo, _ := doc.UnparsedEntity("logo")
	check(t, "unparsed", logo, xmltree.UnparsedEntity{SystemID: "test:/dtd/logo.gif", PublicID: "a b", Notation: "gif"})

	_, err := xmltree.ParseString(`<!DOCTYPE a SYSTEM "d"><a/>`, xmltree.Options{
		Resolver: func(string, string) ([]byte, string, error) { return nil, "", fs.ErrPermission },
	})
	check(t, "the resolver's error is kept", errors.Is(err, fs.ErrPermission), true)
	_, err = xmltree.ParseString(`<!DOCTYPE a SYSTEM "d"><a/>`, xmltree.Options{Resolver: files(map[string]string{"d": "\n<!ELEMENT>"})})
	check(t, "error in the DTD", fmt.Sprint(err), "d, line 2, column 10: expected a space, found '>'")
}

func TestStripSpace(t *testing.T) {
	const in = `<a> <k> </k> <b xml:space="preserve"> <b> </b><b xml:space="default"> </b></b>&#32;<![CDATA[ ]]><b> &#120; </b></a>`
	const want = `<a><k> </k><b xml:space="preserve"> <b> </b><b xml:space="default"/></b><b> x </b></a>`
	strip := func(name xmltree.Name) bool { return name.Local() != "k" }
	stripped := parse(t, in, xmltree.Options{StripSpace: strip})
	check(t, "while parsing", xml(t, stripped.Root()), want)
	check(t, "nothing to strip", xmltree.StripSpace(stripped.Element(), strip), stripped.Element())

	a := parse(t, in, xmltree.Options{}).Element()
	last := xmltree.StripSpace(a.LastChild(), strip)
	check(t, "afterwards", xml(t, last.Root()), want)
	check(t, "counterpart", last, last.Document().Element().LastChild())
	check(t, "dropped", xmltree.StripSpace(a.FirstChild(), strip).IsZero(), true)
}

func TestStylesheetOptions(t *testing.T) {
	a := parse(t, "<!--\n-->\n<a>x<!--\n-->y<?p?>z<b\nc=''/>\r\n<d/></a>", xmltree.Options{Lines: true, OmitComments: true}).Element()
	check(t, "joined text", a.FirstChild().StringValue(), "xyz")
	b := a.FirstChild().NextSibling()
	check(t, "lines", [...]int{a.Line(), b.Line(), b.FirstAttribute().Line(), a.LastChild().Line()}, [...]int{3, 4, 4, 6})
}

func TestRecycleKeepsStringsAndOtherDocuments(t *testing.T) {
	var p xmltree.Parser
	read := func(text string) *xmltree.Document {
		doc, err := p.ParseString(text, xmltree.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return doc
	}
	const first = `<a xmlns="u" b="&lt;">1&amp;2</a>`
	kept, recycled := read(first), read("<c>3&amp;4</c>")
	text := recycled.Root().StringValue()
	p.Recycle(recycled)
	read("<e>" + repeat(5000, "<n# xmlns='v'>&lt;</n#>") + "</e>")
	check(t, "after the names were dropped", xml(t, read(first).Root()), first)
	check(t, "string", text, "3&4")
	check(t, "kept document", xml(t, kept.Root()), first)
}
