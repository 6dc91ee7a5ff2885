package xslt

import (
	"cmp"
	"context"
	"time"

	"harvest/pkg/xmltree"
	"harvest/pkg/xpath"
)

// Options say what a stylesheet may do. The zero value is safe for untrusted
// input documents.
type Options struct {
	// AllowPaths are files and folders that the stylesheet may read. Its own
	// folder offers only XML, CSV and TSV files, and the files and subfolders
	// that it spells out. Symbolic links are followed before the check. Below any
	// of these folders, a file or folder whose name starts with a dot is refused
	// unless it is listed too.
	AllowPaths []string
	// AllowURLs are the http and https addresses at or under which it may
	// read. Every redirect must lead to such an address too.
	AllowURLs []string
	// Catalog maps addresses, and the DTDs and entities of documents, to local
	// files. Those files may be read wherever they lie.
	Catalog *xmltree.Catalog
	// Collections lists the documents that fn:collection gives for each URI.
	// The key "" is the default collection.
	Collections map[string][]string
	// Tables holds JSON by name. document('table:name') gives it as json-to-xml
	// would, and like any lookup file it is built and indexed only once.
	Tables map[string]string
	Limits Limits
	// NoRewrites turns every optional optimisation off. Results are the same.
	NoRewrites bool
}

// Limits bound one transformation. A zero field takes its default.
type Limits struct {
	// Depth is how deep templates and functions may call each other. Tail
	// calls do not count. The default is 12,000.
	Depth int
	// TailCalls is how many tail calls may follow one another. The default is
	// 10,000,000.
	TailCalls int
	// Time is how long it may take. The default is one minute.
	Time time.Duration
	// Memory is how many bytes its strings, sequences and temporary trees may
	// take at once; one string may take half of that. The default is 256 MiB.
	// With garbage, the process may use several times as much.
	Memory int64
	// Output is how many bytes its results and messages may have together.
	// The default is 256 MiB.
	Output int64
	// Lookups is how many bytes of lookup files are kept parsed, for all
	// transformations together, and the most that one such file may have.
	// The default is 256 MiB.
	Lookups int64
	// Input bounds the parsing of every document.
	Input xmltree.Limits
}

func (l Limits) withDefaults() Limits {
	l.Depth = cmp.Or(l.Depth, 12_000)
	l.TailCalls = cmp.Or(l.TailCalls, 10_000_000)
	l.Time = cmp.Or(l.Time, time.Minute)
	l.Memory = min(cmp.Or(l.Memory, 256<<20), maxTreeBytes)
	l.Output = cmp.Or(l.Output, 256<<20)
	l.Lookups = cmp.Or(l.Lookups, 256<<20)
	return l
}

// maxTreeBytes keeps offsets within a temporary tree well inside 32 bits.
const maxTreeBytes = 2<<30 - 1

// Run holds the settings of one transformation. Names are written "local" or
// "Q{uri}local".
type Run struct {
	// Params gives global parameters as xs:untypedAtomic values, which take
	// any declared type. Names that the stylesheet lacks are ignored.
	Params map[string]string
	// Values gives global parameters as XPath values. It overrides Params.
	Values map[string]xpath.Sequence
	// InitialTemplate names a template to start with, and InitialMode the mode
	// in which templates are first applied.
	InitialTemplate, InitialMode string
	// BaseURI is the address of the input, if it is given as bytes. Without
	// one, references in the input are relative to the stylesheet.
	BaseURI string
	// OutputURI is the base output URI. It serves only to tell whether two
	// result documents have the same address.
	OutputURI string
	// Output overrides attributes of the unnamed xsl:output, such as indent.
	Output map[string]string
	// Now fixes current-dateTime() and the implicit timezone.
	Now time.Time
	// Message, if set, is called for each xsl:message and fn:trace.
	Message func(Message)
}

// A Message is the output of xsl:message.
type Message struct {
	// Text is the message's string value, and XML its markup.
	Text, XML string
	// Terminate is set if the transformation now ends, with this text as its error.
	Terminate bool
	File      string
	Line      int
}

// Result is all that a transformation wrote.
type Result struct {
	// Principal has an empty Body if there are Documents and nothing else was written.
	Principal Document
	// Documents holds the results of xsl:result-document and exsl:document,
	// in the order in which they were begun.
	Documents []Document
}

// A Document is a serialised result.
type Document struct {
	// Href is as the stylesheet gave it, not resolved.
	Href string
	Body []byte
	// Method is xml, html, xhtml or text. Encoding and MediaType are as
	// xsl:output gave them, or empty.
	Method, Encoding, MediaType string
}

// A Param is a global parameter.
type Param struct {
	Name     string
	Required bool
}

// Params lists the global parameters in the order of their declaration.
func (s *Stylesheet) Params() []Param {
	var params []Param
	for _, g := range s.globals {
		if g.isParam {
			params = append(params, Param{g.name.String(), g.required})
		}
	}
	return params
}

// Dependencies lists in order the local files that the stylesheet is known to
// read: its modules and the lookup files that it names by a constant, which
// need not exist, and any others that transformations have read so far.
func (s *Stylesheet) Dependencies() []string { return s.library.dependencies() }

// Transform parses input and transforms it. The caller must not change input
// during the call. With a nil input there is no context item, and the run
// starts at its InitialTemplate, or else at xsl:initial-template.
//
// Input that is not well-formed gives an [*xmltree.ParseError]. Every other
// error is an [*Error], which wraps the cause of ctx if that has ended.
func (s *Stylesheet) Transform(ctx context.Context, input []byte, settings Run) (Result, error) {
	r := s.acquire()
	defer s.release(r)
	if input == nil {
		return r.transform(ctx, xmltree.Node{}, &settings)
	}
	doc, err := r.parser.Parse(input, s.library.inputOptions(settings.BaseURI))
	if err != nil {
		return Result{}, err
	}
	defer r.parser.Recycle(doc)
	return r.transform(ctx, doc.Root(), &settings)
}

// TransformNode is [Stylesheet.Transform] with any node as the context item.
// If the stylesheet strips space, it works on a copy of the node's tree.
func (s *Stylesheet) TransformNode(ctx context.Context, input xmltree.Node, settings Run) (Result, error) {
	r := s.acquire()
	defer s.release(r)
	if strip := s.library.stripSpace; strip != nil && !input.IsZero() {
		input = xmltree.StripSpace(input, strip)
	}
	return r.transform(ctx, input, &settings)
}
