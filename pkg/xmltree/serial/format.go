package serial

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"harvest/pkg/xmltree"
)

// A Format is a checked set of parameters. It never changes, so any number of
// goroutines may share it.
type Format struct {
	params     Params
	charset    outputCharset
	normalize  bool
	form       norm.Form
	cdata      map[xmltree.Name]bool
	unindented map[xmltree.Name]bool
	// rewrites says that text needs more than escaping, and so has to be
	// gathered from its pieces first.
	rewrites bool
}

// Compile checks the parameters. The error is an [*Error].
func Compile(p Params) (*Format, error) {
	p.CharacterMap = maps.Clone(p.CharacterMap)
	p.Encoding = cmp.Or(p.Encoding, "UTF-8")
	f := &Format{params: p, cdata: nameSet(p.CDATASectionElements), unindented: nameSet(p.SuppressIndentation)}
	if err := cmp.Or(p.Method.check(), f.charset.find(p.Encoding), f.findForm(), p.checkFor(p.Method)); err != nil {
		return nil, err
	}
	f.rewrites = f.normalize || len(p.CharacterMap) > 0
	return f, nil
}

func nameSet(names []xmltree.Name) map[xmltree.Name]bool {
	if len(names) == 0 {
		return nil
	}
	set := map[xmltree.Name]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

const fullyNormalized = "fully-normalized"

func (f *Format) findForm() error {
	switch f.params.NormalizationForm {
	case "", "none":
		return nil
	case "NFC", fullyNormalized:
		f.form = norm.NFC
	case "NFD":
		f.form = norm.NFD
	case "NFKC":
		f.form = norm.NFKC
	case "NFKD":
		f.form = norm.NFKD
	default:
		return errorf("SESU0011", "the normalization form %q is not supported", f.params.NormalizationForm)
	}
	f.normalize = true
	return nil
}

// checkFor returns an error if the parameters do not suit that method.
func (p *Params) checkFor(method Method) error {
	if method == Auto || method == Text {
		return nil
	}
	if strings.Contains(p.DoctypeSystem, `"`) && strings.Contains(p.DoctypeSystem, "'") {
		return errorf("SEPM0016", "doctype-system cannot hold both kinds of quotation mark")
	}
	if strings.ContainsFunc(p.DoctypePublic, func(r rune) bool { return r > '~' || strings.ContainsRune("\"&<>[\\]^`{|}~", r) }) {
		return errorf("SEPM0016", "doctype-public %q is not a valid public identifier", p.DoctypePublic)
	}
	if method == HTML {
		// Under Auto the version may well have been meant for XML.
		version := cmp.Or(p.HTMLVersion, p.Version, "5")
		if p.Method == HTML && version != "5" && version != "5.0" && !slices.Contains(olderHTML, version) {
			return errorf("SESU0013", "HTML version %s is not supported", version)
		}
		return nil
	}
	version := cmp.Or(p.Version, "1.0")
	switch omit := p.OmitXMLDeclaration == Yes; {
	case version != "1.0" && version != "1.1":
		return errorf("SESU0013", "XML version %s is not supported", version)
	case omit && p.Standalone != Default:
		return errorf("SEPM0009", "standalone needs the XML declaration, which is omitted")
	case omit && version != "1.0" && p.DoctypeSystem != "":
		return errorf("SEPM0009", "an XML %s document needs the XML declaration, which is omitted", version)
	case p.UndeclarePrefixes == Yes && version == "1.0":
		return errorf("SEPM0010", "undeclare-prefixes needs XML 1.1")
	}
	return nil
}

var olderHTML = []string{"3.2", "4", "4.0", "4.01"}

func (p *Params) isHTML5(method Method) bool {
	version := p.HTMLVersion
	if method == HTML {
		return !slices.Contains(olderHTML, cmp.Or(version, p.Version))
	}
	return version == "5" || version == "5.0"
}
