package serial_test

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"harvest/pkg/xmltree"
	"harvest/pkg/xmltree/serial"
)

// serialise writes a fragment with parameters given as "name=value …", and
// returns the output or the error's code. Text that starts with "!" is written
// unescaped, and "|" divides text into pieces.
func serialise(t *testing.T, fragment, settings string) string {
	t.Helper()
	doc, err := xmltree.ParseString("<top>"+fragment+"</top>", xmltree.Options{})
	if err != nil {
		t.Fatal(err)
	}
	p := serial.Params{
		OmitXMLDeclaration:   serial.Yes,
		CDATASectionElements: []xmltree.Name{xmltree.NewName("", "cdata")},
		SuppressIndentation:  []xmltree.Name{xmltree.NewName("", "flat")},
	}
	for setting := range strings.FieldsSeq(settings) {
		if name, value, _ := strings.Cut(setting, "="); name == "map" {
			p.CharacterMap = map[rune]string{'«': "<%", '\t': "\t"}
		} else {
			err = cmp.Or(err, p.Set(name, value))
		}
	}
	format, compileErr := serial.Compile(p)
	var out []byte
	if err = cmp.Or(err, compileErr); err == nil {
		var s serial.Serializer
		s.Begin(format, []byte("kept"))
		writeChildren(t, &s.Writer, doc.Element())
		out, err = s.Finish()
	}
	if e, ok := errors.AsType[*serial.Error](err); ok {
		return e.Code
	}
	return string(out[len("kept"):])
}

func writeChildren(t *testing.T, w *xmltree.Writer, parent xmltree.Node) {
	for _, n := range slices.Concat(slices.Collect(parent.Attributes()), slices.Collect(parent.Children())) {
		switch n.Kind() {
		case xmltree.ElementNode:
			w.StartCopy(n, true)
			writeChildren(t, w, n)
			w.EndElement()
		case xmltree.TextNode:
			for piece := range strings.SplitSeq(n.StringValue(), "|") {
				if raw, ok := strings.CutPrefix(piece, "!"); ok {
					w.UnescapedText(raw)
				} else {
					w.Literal(xmltree.NewLiteral(piece))
				}
			}
		default:
			if err := w.Copy(n, true); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestOutput(t *testing.T) {
	const xhtml = `xmlns="http://www.w3.org/1999/xhtml"`
	for _, c := range []struct{ in, settings, want string }{
		// The xml method.
		{`<a b="&#9;&#10;&quot;'&lt;">&#13;"&gt;&amp;&#x85;&#x2028;é</a>`, "", `<a b="&#x9;&#xA;&#34;'&lt;">&#xD;"&gt;&amp;&#x85;&#x2028;é</a>`},
		{"<!--c--><a/>", "omit-xml-declaration=no standalone=yes doctype-system=s doctype-public=p",
			`<?xml version="1.0" encoding="UTF-8" standalone="yes"?><!--c-->` + "\n<!DOCTYPE a\n  PUBLIC \"p\" \"s\">\n<a/>"},
		{"<a/>", "doctype-public=p", "<a/>"},
		{"", "omit-xml-declaration=no version=1.1", `<?xml version="1.1" encoding="UTF-8"?>`},
		{"<a>é€|!&lt;€</a>", "encoding=ISO-8859-1", "<a>\xE9&#x20ac;<&#x20ac;</a>"},
		{"<a/>", "encoding=UTF-16", "\xFE\xFF\x00<\x00a\x00/\x00>"},
		{"<a/>", "byte-order-mark=yes", "\uFEFF<a/>"},
		{"<cdata>&lt;]]|&gt;é<b>&lt;</b>x</cdata>", "encoding=ascii",
			"<cdata><![CDATA[<]]]]><![CDATA[>]]>&#xe9;<b>&lt;</b><![CDATA[x]]></cdata>"},
		{`<a b="«&lt;">«&lt;|!«</a><cdata>«</cdata>`, "map", `<a b="<%&lt;"><%&lt;«</a><cdata><![CDATA[«]]></cdata>`},
		{"<a b='e\u0301'>e|\u0301</a>", "normalization-form=NFC", `<a b="é">é</a>`},

		// Indentation.
		{"<a> <b/><!--c--><b><!--c--></b>\n<b> </b></a>", "indent=yes", "<a>\n   <b/>\n   <!--c-->\n   <b><!--c--></b>\n   <b> </b>\n</a>\n"},
		{"<a>t<b><c/></b>u<b/></a>", "indent=yes", "<a>t<b>\n      <c/>\n   </b>u<b/>\n</a>\n"},
		{`<a><b xml:space="preserve"><c/></b><flat><c/></flat></a>`, "indent=yes", "<a>\n   <b xml:space=\"preserve\"><c/></b>\n   <flat><c/></flat>\n</a>\n"},
		{"<a>\t<b/></a>", "indent=yes map", "<a>\t<b/>\n</a>\n"},
		{"<a>x|\n |\n  |y| | |z|\n|\n</a>", "indent=yes", "<a>x\n  y  z\n\n</a>\n"},

		// The html and xhtml methods.
		{`<?p d?><HTML><head><meta http-equiv="content-type"/><title/></head><p>a<b>b</b><BR/></p></HTML>`, "version=4.0",
			"<?p d><HTML>\n   <head>\n      <meta http-equiv=\"Content-Type\" content=\"text/html; charset=UTF-8\">\n" +
				"      <title></title>\n   </head>\n   <p>a<b>b</b><BR></p>\n</HTML>"},
		{`<a href="é &amp;" title="&lt;&amp;{é" checked="Checked">&#160;</a><script>&lt;</script><x:y xmlns:x="u"/>`, "method=html indent=no",
			`<a href="%C3%A9 &amp;" title="<&{é" checked>&nbsp;</a><script><</script><x:y xmlns:x="u"/>`},
		{`<head/><a href="é"/>`, "method=html include-content-type=no escape-uri-attributes=no", `<head></head><a href="é"></a>`},
		{"<html/>", "version=5", "<!DOCTYPE HTML>\n<html></html>"},
		{"<html/>", "indent=no", "<!DOCTYPE HTML><html></html>"},
		{"<html " + xhtml + "><br/><p/><script>&lt;</script></html>", "indent=no", "<html " + xhtml + "><br /><p></p><script>&lt;</script></html>"},
		{"x<html/>", "", "x<html/>"},

		// The text method.
		{"<a b='c'>&lt;<!--c--><b>«</b></a>&#13;", "method=text map indent=yes", "<<%\r"},

		// Errors.
		{"<a/><a/>", "doctype-system=s", "SEPM0004"},
		{"x", "omit-xml-declaration=no standalone=no", "SEPM0004"},
		{"", "standalone=yes", "SEPM0009"},
		{"", "undeclare-prefixes=yes", "SEPM0010"},
		{"", "indent=maybe", "SEPM0016"},
		{"", "method=json", "SEPM0016"},
		{"", "encoding=marc-8", "SESU0007"},
		{"", "normalization-form=NFX", "SESU0011"},
		{"", "version=2.0", "SESU0013"},
		{"<é/>", "encoding=US-ASCII", "SERE0008"},
		{"é", "method=text encoding=US-ASCII", "SERE0008"},
		{"<a>\u0301</a>", "normalization-form=fully-normalized", "SERE0012"},
		{"&#x85;", "method=html version=4.01", "SERE0014"},
		{"<?p >?>", "method=html", "SERE0015"},
	} {
		if got := serialise(t, c.in, c.settings); got != c.want {
			t.Errorf("%s with %s:\n got %q\nwant %q", c.in, c.settings, got, c.want)
		}
	}
}

func TestNoAutoXHTML(t *testing.T) {
	doc, _ := xmltree.ParseString(`<html xmlns="http://www.w3.org/1999/xhtml"/>`, xmltree.Options{})
	if out, err := serial.Append(nil, doc.Root(), serial.Params{NoAutoXHTML: true}); !strings.HasSuffix(string(out), "/>") {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestDeepIndentation(t *testing.T) {
	lines := strings.Split(serialise(t, strings.Repeat("<a>", 50)+strings.Repeat("</a>", 50), "indent=yes"), "\n")
	for depth, line := range lines[:50] {
		if strings.Index(line, "<") != 3*depth {
			t.Errorf("at depth %d: %q", depth, line)
		}
	}
}

func TestAttributeAloneIsAnError(t *testing.T) {
	_, err := serial.Append(nil, xmltree.NewAttribute(xmltree.NewQName("", "", "a"), ""), serial.Params{})
	if e, ok := errors.AsType[*serial.Error](err); !ok || e.Code != "SENR0001" {
		t.Errorf("got %v", err)
	}
}

func TestAnyTextSurvivesInAnyEncoding(t *testing.T) {
	a := xmltree.NewQName("", "", "a")
	texts := rapid.StringOf(rapid.SampledFrom([]rune("ab ]]>><&\"'\t\r\n\u007F\u0085\u00A0é€\u2028図\uFFFD😀")))
	encodings := rapid.SampledFrom([]string{"UTF-8", "UTF-16", "UTF-32LE", "US-ASCII", "ISO-8859-1", "windows-1252", "EUC-JP"})
	var s serial.Serializer
	rapid.Check(t, func(t *rapid.T) {
		p := serial.Params{Encoding: encodings.Draw(t, "encoding"), Indent: serial.Switch(rapid.IntRange(1, 2).Draw(t, "indent"))}
		if rapid.Bool().Draw(t, "cdata") {
			p.CDATASectionElements = []xmltree.Name{a.Name}
		}
		format, err := serial.Compile(p)
		if err != nil {
			t.Fatal(err)
		}
		first, second := texts.Draw(t, "first"), texts.Draw(t, "second")
		s.Begin(format, nil)
		s.StartElement(a)
		attributeErr := s.Attribute(a, first)
		s.Text(first)
		s.Literal(xmltree.NewLiteral(second))
		s.EndElement()
		out, finishErr := s.Finish()
		doc, err := xmltree.Parse(out, xmltree.Options{})
		if err := errors.Join(attributeErr, finishErr, err); err != nil {
			t.Fatalf("%q: %v", out, err)
		}
		if e := doc.Element(); e.StringValue() != first+second || e.FirstAttribute().StringValue() != first {
			t.Fatalf("wrote %q", out)
		}
	})
}
