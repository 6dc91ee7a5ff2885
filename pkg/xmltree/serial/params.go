package serial

import (
	"strings"

	"harvest/pkg/xmltree"
)

// A Method is a way of writing a tree.
type Method string

// The output methods. Auto picks HTML or XHTML if the output starts with an
// html element, and XML otherwise.
const (
	Auto  Method = ""
	XML   Method = "xml"
	HTML  Method = "html"
	XHTML Method = "xhtml"
	Text  Method = "text"
)

// A Switch is a parameter that is yes, no or not given.
type Switch uint8

// The values of a Switch.
const (
	Default Switch = iota
	Yes
	No
)

func (s Switch) or(fallback bool) bool { return s == Yes || s == Default && fallback }

// Params are the serialisation parameters, named as in xsl:output. The zero
// value gives that instruction's defaults.
type Params struct {
	Method Method
	// NoAutoXHTML makes Auto pick XML in place of XHTML, as XSLT 1.0 does.
	NoAutoXHTML bool
	Version     string // of XML, or of HTML for the html method
	Encoding    string
	// HTMLVersion "5" or "5.0" selects HTML5, for the html and xhtml methods.
	// It is the default for html only.
	HTMLVersion string
	// MediaType is used in the meta element of HTML and XHTML.
	MediaType string
	// NormalizationForm is NFC, NFD, NFKC, NFKD, fully-normalized or none.
	NormalizationForm            string
	DoctypePublic, DoctypeSystem string

	ByteOrderMark       Switch
	EscapeURIAttributes Switch
	IncludeContentType  Switch
	Indent              Switch
	OmitXMLDeclaration  Switch
	Standalone          Switch // Default omits it
	UndeclarePrefixes   Switch

	CDATASectionElements []xmltree.Name
	SuppressIndentation  []xmltree.Name
	// CharacterMap gives strings to be written, unescaped, for characters in
	// text and attribute values.
	CharacterMap map[rune]string
}

// Set sets a parameter from its name and value in xsl:output, such as
// "omit-xml-declaration" and "yes". Lists of names and character maps depend on
// the stylesheet, and cannot be set this way. The error is an [*Error].
func (p *Params) Set(name, value string) error {
	token := strings.Trim(value, " \t\r\n")
	switch name {
	case "method":
		p.Method = Method(token)
		return p.Method.check()
	case "version":
		p.Version = token
	case "encoding":
		p.Encoding = token
	case "html-version":
		p.HTMLVersion = token
	case "media-type":
		p.MediaType = token
	case "normalization-form":
		p.NormalizationForm = token
	case "doctype-public":
		p.DoctypePublic = value
	case "doctype-system":
		p.DoctypeSystem = value
	default:
		return p.setSwitch(name, token)
	}
	return nil
}

func (p *Params) setSwitch(name, value string) error {
	target := map[string]*Switch{
		"byte-order-mark":       &p.ByteOrderMark,
		"escape-uri-attributes": &p.EscapeURIAttributes,
		"include-content-type":  &p.IncludeContentType,
		"indent":                &p.Indent,
		"omit-xml-declaration":  &p.OmitXMLDeclaration,
		"standalone":            &p.Standalone,
		"undeclare-prefixes":    &p.UndeclarePrefixes,
	}[name]
	switch {
	case target == nil:
		return errorf("SEPM0016", "the serialisation parameter %s is not supported", name)
	case value == "yes" || value == "true" || value == "1":
		*target = Yes
	case value == "no" || value == "false" || value == "0":
		*target = No
	case value == "omit" && name == "standalone":
		*target = Default
	default:
		return errorf("SEPM0016", `%s must be "yes" or "no", not %q`, name, value)
	}
	return nil
}

func (m Method) check() error {
	switch m {
	case Auto, XML, HTML, XHTML, Text:
		return nil
	}
	return errorf("SEPM0016", "the output method %q is not supported", string(m))
}
