package xslt

import (
	"bytes"
	"cmp"
	"errors"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
	"harvest/pkg/xslt/internal/access"
)

// lookup returns a lookup file, the same one throughout the run.
func (r *run) lookup(id lookupID) (*lookup, error) {
	entry := r.lookups[id]
	if entry == nil {
		var err error
		r.Work(100)
		if entry, err = r.sheet.library.get(r.ctx, id, r.sheet.source); err != nil {
			r.checkLimits()
			r.checkRecoverable(err)
			r.tainted = r.tainted || r.sharing > 0 // the file may yet appear
			return nil, err
		}
		if r.lookups == nil {
			r.lookups = map[lookupID]*lookup{}
		}
		r.lookups[id] = entry
		// The run holds its files even when the library has dropped them.
		if r.meter.lookups += entry.size; r.meter.lookups > r.sheet.limits.Lookups+r.sheet.limits.Memory {
			r.raiseOutOfMemory()
		}
	}
	if r.sharing > 0 && id.parsed && !r.sheet.library.keep(entry) {
		r.tainted = true
	}
	return entry, nil
}

// checkRecoverable raises the errors that doc-available() and xsl:try must not
// mistake for a missing file.
func (r *run) checkRecoverable(err error) {
	_, overLimit := errors.AsType[*xmltree.LimitError](err)
	if overLimit || errors.Is(err, access.ErrTooLarge) || isUnavailable(err) {
		failure := xdm.AsError(err, "FODC0002")
		failure.Limit = true
		panic(failure)
	}
}

// document returns the document at an absolute URI.
func (r *run) document(uri string) (xmltree.Node, error) {
	uri, err := r.resolve(uri, "")
	if err != nil {
		return xmltree.Node{}, err
	}
	if source := r.source.Document(); source != nil && uri != "" && uri == source.URI() {
		r.tainted = r.tainted || r.sharing > 0
		return source.Root(), nil
	}
	entry, err := r.lookup(lookupID{uri, true})
	if err != nil {
		return xmltree.Node{}, err
	}
	return entry.doc.Root(), nil
}

// dereference returns the document, or the element in it, that a URI names.
func (r *run) dereference(reference, base string) xmltree.Node {
	address, fragment, hasFragment := strings.Cut(trim(reference), "#")
	uri := base
	if address != "" {
		var err error
		if uri, err = r.resolve(address, base); err != nil {
			xdm.Raise("FODC0005", "%v", err)
		}
	}
	root, err := r.document(uri)
	if err != nil {
		panic(xdm.AsError(err, "FODC0002"))
	}
	if !hasFragment {
		return root
	}
	if !xmltree.IsNCName(fragment) {
		xdm.Raise("XTRE1160", "the fragment of %s is not an id", xdm.Quote(reference))
	}
	return root.Document().ElementByID(fragment)
}

func (c *compiler) documentFunction(e *element, call *xpeval.Call) xpeval.Expr {
	args := call.Args
	if len(args) == 1 {
		c.noteLookup(e, args[0])
	}
	return xpeval.Expr{Eval: func(x *xpeval.Context) xdm.Sequence {
		references := args[0].Eval(x)
		var origin xmltree.Node
		if len(args) == 2 {
			origin = args[1].First(x).Node()
		}
		mark := x.Mark()
		for _, reference := range references {
			x.Work(10)
			if !reference.IsTextual() {
				xdm.Raise("XPTY0004", "document() needs addresses, not an %s", reference.Type())
			}
			base := e.baseURI
			if n := cmp.Or(origin, reference.Node()); !n.IsZero() {
				base = cmp.Or(n.BaseURI(), base)
			}
			if n := runOf(x).dereference(reference.String(), base); !n.IsZero() {
				x.Push(xdm.NewNode(n))
			}
		}
		return xdm.SortNodes(x.Since(mark))
	}}
}

func (*compiler) unparsedEntity(_ *element, call *xpeval.Call) xpeval.Expr {
	name, public := call.Args[0], call.Name.Local == "unparsed-entity-public-id"
	return xpeval.Expr{Uses: xpeval.UsesRoot, First: func(x *xpeval.Context) xdm.Item {
		n := x.Item.Node()
		if n.IsZero() || n.Root().Kind() != xmltree.DocumentNode {
			code := "XTDE1370"
			if public {
				code = "XTDE1380"
			}
			xdm.Raise(code, "%s() needs a context node in a tree whose root is a document node", call.Name.Local)
		}
		entity, _ := n.Document().UnparsedEntity(name.Str(x))
		if public {
			return xdm.NewString(entity.PublicID)
		}
		return xdm.NewText(xdm.AnyURI, entity.SystemID)
	}}
}

// textReader compiles the arguments of the unparsed-text functions. The reader
// gives no item for no address.
func (c *compiler) textReader(e *element, call *xpeval.Call) func(*xpeval.Context) (xdm.Item, *xdm.Error) {
	href, encoding := call.Args[0], stringArgument(call, 1)
	c.noteLookup(e, href)
	return func(x *xpeval.Context) (xdm.Item, *xdm.Error) {
		r, reference := runOf(x), href.First(x)
		if !reference.Exists() {
			return reference, nil
		}
		uri, err := resolveURI(trim(reference.String()), e.baseURI)
		if err != nil || strings.Contains(reference.String(), "#") {
			return xdm.Item{}, xdm.Errorf("XTDE1170", "%s is not the address of a text file", xdm.Quote(reference.String()))
		}
		entry, err := r.lookup(lookupID{uri: uri})
		if err != nil {
			return xdm.Item{}, xdm.AsError(err, "XTDE1170")
		}
		r.Allocate(len(entry.content))
		text, failure := decodeText(entry.content, encoding.eval(r))
		return xdm.NewString(text), failure
	}
}

// declaredEncoding returns the encoding in an XML declaration, or "".
func declaredEncoding(content []byte) string {
	if !bytes.HasPrefix(content, []byte("<?xml ")) {
		return ""
	}
	declaration, _, _ := bytes.Cut(content, []byte("?>"))
	_, rest, _ := bytes.Cut(declaration, []byte("encoding"))
	if words := strings.FieldsFunc(string(rest), func(r rune) bool { return strings.ContainsRune(`="'`+whitespace, r) }); len(words) > 0 {
		return words[0]
	}
	return ""
}

// decodeText goes by a byte order mark, else the given encoding, else an XML
// declaration, else UTF-8.
func decodeText(content []byte, encoding string) (string, *xdm.Error) {
	encoding = cmp.Or(encoding, declaredEncoding(content))
	var decoder transform.Transformer = transform.Nop
	if encoding != "" && !strings.EqualFold(encoding, "UTF-8") {
		known, err := ianaindex.IANA.Encoding(encoding)
		if err != nil || known == nil {
			return "", xdm.Errorf("XTDE1190", "the encoding %s is not supported", xdm.Quote(encoding))
		}
		decoder = known.NewDecoder()
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(decoder), content)
	if err != nil || !utf8.Valid(text) || wasReplaced(text, content) || bytes.ContainsFunc(text, func(r rune) bool { return !xmltree.IsChar(r) }) {
		code := "XTDE1190"
		if encoding == "" && !utf8.Valid(text) {
			code = "XTDE1200"
		}
		return "", xdm.Errorf(code, "the file is not %s text, or has characters that XML forbids", cmp.Or(encoding, "UTF-8"))
	}
	return xdm.Freeze(text), nil
}

// wasReplaced reports whether a decoder has put U+FFFD for bytes that it could
// not read, rather than for that character in some encoding of Unicode.
func wasReplaced(text, content []byte) bool {
	made := bytes.Count(text, []byte("\uFFFD"))
	if made == 0 {
		return false
	}
	for _, spelling := range []string{"\uFFFD", "\xFF\xFD", "\xFD\xFF", "\x84\x31\xA4\x37"} { // UTF-8, UTF-16, GB18030
		if bytes.Count(content, []byte(spelling)) >= made {
			return false
		}
	}
	return true
}

func (c *compiler) unparsedText(e *element, call *xpeval.Call) xpeval.Expr {
	read := c.textReader(e, call)
	return xpeval.Expr{First: func(x *xpeval.Context) xdm.Item {
		text, err := read(x)
		if err != nil {
			panic(err)
		}
		return text
	}}
}

func (c *compiler) unparsedTextLines(e *element, call *xpeval.Call) xpeval.Expr {
	read := c.unparsedText(e, call).First
	return xpeval.Expr{Push: func(x *xpeval.Context) {
		text := strings.ReplaceAll(strings.ReplaceAll(read(x).String(), "\r\n", "\n"), "\r", "\n")
		for line := range strings.Lines(text) {
			x.Work(1)
			x.Push(xdm.NewString(strings.TrimSuffix(line, "\n")))
		}
	}}
}

func (c *compiler) unparsedTextAvailable(e *element, call *xpeval.Call) xpeval.Expr {
	read := c.textReader(e, call)
	return xpeval.Expr{Bool: func(x *xpeval.Context) bool {
		text, err := read(x)
		return err == nil && text.Exists()
	}}
}

type reference struct{ text, base string }

// resolve is resolveURI, which is slow, for a run that may ask again and again.
func (r *run) resolve(text, base string) (string, error) {
	if uri, ok := r.addresses[reference{text, base}]; ok {
		return uri, nil
	}
	uri, err := resolveURI(text, base)
	if r.Work(len(text)); err == nil && len(r.addresses) < 1000 && len(text) < 1000 {
		memorise(&r.addresses, reference{text, base}, uri)
	}
	return uri, err
}

// resolveURI makes a reference absolute.
func resolveURI(reference, base string) (string, error) {
	resolved := xpeval.ResolveURI(reference, base)
	if isPlainPath(resolved) {
		return resolved, nil
	}
	return canonicalURI(resolved)
}

func canonicalURI(text string) (string, error) {
	uri, err := url.Parse(text)
	if err != nil {
		return "", err
	}
	if path, ok := access.LocalPath(uri.String()); ok && uri.RawQuery == "" && uri.Fragment == "" && !strings.HasSuffix(uri.Path, "/") {
		return access.FileURI(path), nil // one spelling for each file
	}
	return uri.String(), nil
}

// isPlainPath reports whether uri, such as file:///a/b.xml, has no host and
// nothing that could be spelt in another way.
func isPlainPath(uri string) bool {
	scheme, path, _ := strings.Cut(uri, ":///")
	if scheme != "file" && scheme != resultScheme || path == "" {
		return false
	}
	previous := byte('/')
	for _, c := range []byte(path) {
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z', '0' <= c && c <= '9', c == '-', c == '_':
		case (c == '/' || c == '.') && previous != '/':
		default:
			return false
		}
		previous = c
	}
	return true
}
