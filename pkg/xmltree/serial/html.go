package serial

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"harvest/pkg/xmltree"
)

const xhtmlNamespace = "http://www.w3.org/1999/xhtml"

// htmlTraits are what HTML says of an element. They are 0 for other elements.
type htmlTraits uint8

const (
	htmlElement htmlTraits = 1 << iota
	voidElement
	inlineElement
	preformatted
	rawTextElement
	headElement
	metaElement
)

// htmlName returns a name as the tables here spell it.
func (e *emitter) htmlName(local string) string {
	if e.method == HTML {
		return strings.ToLower(local)
	}
	return local
}

func (e *emitter) traitsOf(name xmltree.Name) htmlTraits {
	switch space := name.Space(); {
	case space == "" && (e.method == HTML || e.html5):
	case space == xhtmlNamespace && (e.method == XHTML || e.html5):
	default:
		return 0
	}
	switch e.htmlName(name.Local()) {
	case "area", "base", "col", "link", "hr", "param":
		return htmlElement | voidElement
	case "br", "img", "input", "embed":
		return htmlElement | voidElement | inlineElement
	case "basefont", "frame", "isindex":
		if !e.html5 {
			return htmlElement | voidElement
		}
	case "keygen", "source", "track", "wbr":
		if e.html5 {
			return htmlElement | voidElement | inlineElement
		}
	case "meta":
		return htmlElement | voidElement | metaElement
	case "head":
		return htmlElement | headElement
	case "pre", "title", "xmp":
		return htmlElement | preformatted
	case "textarea":
		return htmlElement | preformatted | inlineElement
	case "script":
		return htmlElement | preformatted | rawTextElement | inlineElement
	case "style":
		return htmlElement | preformatted | rawTextElement
	case "a", "abbr", "acronym", "applet", "audio", "b", "bdi", "bdo", "big", "button", "canvas", "cite", "code",
		"data", "del", "dfn", "em", "font", "i", "iframe", "ins", "kbd", "label", "map", "mark", "meter", "object",
		"output", "picture", "progress", "q", "ruby", "s", "samp", "select", "small", "span", "strike", "strong",
		"sub", "sup", "time", "tt", "u", "var", "video":
		return htmlElement | inlineElement
	}
	return htmlElement
}

// htmlEmptyTagEnd returns what closes the start tag of an empty element, or ""
// if it takes an end tag.
func (e *emitter) htmlEmptyTagEnd() string {
	switch void := e.traits&voidElement != 0; {
	case e.method == HTML && e.traits&htmlElement == 0:
		return "/>"
	case e.method == XHTML && void:
		return " />"
	}
	return ""
}

// htmlAttribute writes what follows the name of an attribute of an HTML element.
func (e *emitter) htmlAttribute(element string, a *xmltree.Attribute) {
	name, where := "", inAttribute
	if a.Name.Space() == "" {
		name = e.htmlName(a.Name.Local())
	}
	if e.method == HTML {
		if where = inHTMLAttribute; isBooleanAttribute(name) && strings.EqualFold(a.Value, name) {
			return
		}
	}
	e.write(`="`)
	if e.format.params.EscapeURIAttributes != No && isURIAttribute(e.htmlName(element), name) {
		e.escape(escapeURI(a.Value), where)
	} else {
		e.rewrite(a.Value, where)
	}
	e.write(`"`)
}

func isBooleanAttribute(name string) bool {
	switch name {
	case "async", "autofocus", "autoplay", "checked", "compact", "controls", "declare", "default", "defer", "disabled",
		"formnovalidate", "hidden", "ismap", "loop", "multiple", "muted", "nohref", "noresize", "noshade", "novalidate",
		"nowrap", "open", "readonly", "required", "reversed", "selected":
		return true
	}
	return false
}

func isURIAttribute(element, name string) bool {
	on := func(elements ...string) bool { return slices.Contains(elements, element) }
	switch name {
	case "href":
		return on("a", "area", "base", "link")
	case "src":
		return on("audio", "embed", "frame", "iframe", "img", "input", "script", "source", "track", "video")
	case "action":
		return on("form")
	case "archive", "codebase":
		return on("applet", "object")
	case "background":
		return on("body")
	case "cite":
		return on("blockquote", "del", "ins", "q")
	case "classid", "data":
		return on("object")
	case "datasrc":
		return on("button", "div", "input", "object", "select", "span", "table", "textarea")
	case "for":
		return on("script")
	case "formaction":
		return on("button", "input")
	case "longdesc":
		return on("frame", "iframe", "img")
	case "name":
		return on("a")
	case "poster":
		return on("video")
	case "profile":
		return on("head")
	case "usemap":
		return on("img", "input", "object")
	}
	return false
}

// escapeURI is fn:escape-html-uri, applied to the NFC form.
func escapeURI(uri string) string {
	var out []byte
	for _, c := range []byte(norm.NFC.String(uri)) {
		if c < ' ' || c > '~' {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

// addMeta declares the encoding at the start of a head element.
func (e *emitter) addMeta(head xmltree.QName) {
	p := &e.format.params
	if p.IncludeContentType == No {
		return
	}
	meta := xmltree.NewQName(head.Prefix, head.Space(), "meta")
	e.traits &^= headElement // or this one would be replaced too
	e.StartElement(meta, nil, []xmltree.Attribute{
		{Name: xmltree.NewQName("", "", "http-equiv"), Value: "Content-Type"},
		{Name: xmltree.NewQName("", "", "content"), Value: cmp.Or(p.MediaType, "text/html") + "; charset=" + p.Encoding},
	})
	e.EndElement(meta)
	e.traits |= headElement
}

// isReplacedMeta reports whether a new element says what addMeta has said.
func (e *emitter) isReplacedMeta(traits htmlTraits, attributes []xmltree.Attribute) bool {
	return traits&metaElement != 0 && e.traits&headElement != 0 && e.format.params.IncludeContentType != No &&
		slices.ContainsFunc(attributes, func(a xmltree.Attribute) bool {
			return strings.EqualFold(a.Name.String(), "http-equiv") && strings.EqualFold(strings.TrimSpace(a.Value), "Content-Type")
		})
}

func (e *emitter) endHTMLInstruction(data string) {
	if strings.Contains(data, ">") {
		e.failf("SERE0015", `a processing instruction in HTML cannot contain ">"`)
	}
	e.write(">")
}
