package xslt

import (
	"bytes"
	"cmp"
	"strings"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
	"harvest/pkg/xmltree/serial"
)

// bytesPerResult is what even an empty result or message counts towards the output limit.
const bytesPerResult = 256

// results are the documents that xsl:result-document has begun.
type results struct {
	documents []Document
	uris      []string
	taken     map[string]bool
}

// begin reserves a place for a document, and returns its index.
func (s *results) begin(href, uri string) int {
	if s.taken[uri] {
		xdm.Raise("XTDE1490", "two result documents have the address %s; give each its own href", xdm.Quote(href))
	}
	if s.taken == nil {
		s.taken = map[string]bool{}
	}
	s.taken[uri], s.uris, s.documents = true, append(s.uris, uri), append(s.documents, Document{})
	return len(s.documents) - 1
}

// dropUnfinished forgets the documents, from an index on, that an error cut short.
func (s *results) dropUnfinished(from int) {
	kept := from
	for i := from; i < len(s.uris); i++ {
		if s.documents[i].Method == "" {
			delete(s.taken, s.uris[i])
			continue
		}
		s.uris[kept], s.documents[kept] = s.uris[i], s.documents[i]
		kept++
	}
	s.uris, s.documents = s.uris[:kept], s.documents[:kept]
}

// serialise returns what write writes, and whether that was anything at all.
func (r *run) serialise(definition *outputDefinition, write func()) (document Document, written bool) {
	if definition.err != nil {
		panic(serialError(definition.err))
	}
	if r.serializing == len(r.serializers) {
		r.serializers = append(r.serializers, new(serializer))
	}
	s, outer, at := r.serializers[r.serializing], r.out, r.at
	r.serializing++
	s.Begin(definition.format, s.buffer[:0])
	empty := s.Len()
	r.out = output{w: &s.Writer, final: true}
	write()
	r.out, r.at, written = outer, at, s.Len() != empty
	body, err := s.Finish()
	if err != nil {
		// The instruction at fault is long past, so the parameters take the blame.
		r.at = cmp.Or(definition.at, at)
		panic(serialError(err))
	}
	r.serializing--

	const worthKeeping = 1 << 20
	if s.buffer = nil; cap(body) <= worthKeeping {
		s.buffer, body = body, bytes.Clone(body)
	}
	r.meter.written += int64(len(body))
	r.checkOutput()
	p := &definition.params
	return Document{Body: body, Method: string(s.Method()), Encoding: strings.Clone(p.Encoding), MediaType: strings.Clone(p.MediaType)}, written
}

// writeResults runs the transformation proper.
func (r *run) writeResults(transform func()) Result {
	principal, written := r.serialise(r.overridden(r.sheet.principalOutput), transform)
	if !written && len(r.results.documents) > 0 {
		principal.Body = nil
	}
	result := Result{Principal: principal}
	for i, document := range r.results.documents {
		switch {
		case r.results.uris[i] != r.outputURI():
			result.Documents = append(result.Documents, document)
		case written:
			xdm.Raise("XTDE1490", "a result document has the address of the principal result, which is not empty")
		default:
			result.Principal = document
		}
	}
	return result
}

// resultScheme is that of the base output URI, if the caller gives none.
const resultScheme = "result"

func (r *run) outputURI() string { return cmp.Or(r.settings.OutputURI, resultScheme+":///principal/") }

// overridden applies Run.Output to the definition for the principal result.
func (r *run) overridden(definition *outputDefinition) *outputDefinition {
	if len(r.settings.Output) == 0 {
		return definition
	}
	params := definition.params
	for name, value := range r.settings.Output {
		if err := params.Set(name, value); err != nil {
			panic(serialError(err))
		}
	}
	return newOutputDefinition(params)
}

// resultDocument compiles xsl:result-document and exsl:document.
func (c *compiler) resultDocument(e *element) instruction {
	c.unit.perRun = true
	href, definition := c.attributeTemplate(e, "href"), c.resultDefinition(e)
	body := c.block(e.children, false)
	return func(r *run) {
		if r.temporary && e.xsl != "" {
			xdm.Raise("XTDE1480", "xsl:result-document cannot run while a variable or function is being evaluated")
		}
		address := trim(href.or(r, ""))
		uri, err := resolveURI(address, r.outputURI())
		if err != nil {
			uri = address
		}
		chosen := definition(r)
		if uri == r.outputURI() {
			chosen = r.overridden(chosen)
		}
		index := r.results.begin(address, uri)
		document, _ := r.serialise(chosen, func() { body(r) })
		document.Href = strings.Clone(address)
		r.results.documents[index] = document
		r.meter.written += int64(len(address) + len(uri) + bytesPerResult)
	}
}

func (c *compiler) resultDefinition(e *element) func(*run) *outputDefinition {
	type override struct {
		name  string
		value stringer
	}
	var overrides []override
	format, sheet := c.attributeTemplate(e, "format"), c.sheet
	constant := format.eval == nil || format.constant
	version := "output-version "
	if e.xsl == "" {
		version = "version "
	}
	for name := range strings.FieldsSeq(version + serialAttributes) {
		value := c.attributeTemplate(e, name)
		if value.eval == nil {
			continue
		}
		if value.constant {
			if err := sheet.setParameter(new(serial.Params), e, name, value.text); err != nil {
				e.reject(err, "")
			}
		}
		overrides, constant = append(overrides, override{name, value.eval}), constant && value.constant
	}
	define := func(r *run) *outputDefinition {
		var name xmltree.QName
		fault := goodName
		if format.eval != nil {
			name, fault = e.expand(format.eval(r), "")
		}
		base := sheet.outputs[name.Name]
		if fault != goodName || base == nil {
			xdm.Raise("XTDE1460", "there is no xsl:output named %s", xdm.Quote(format.eval(r)))
		}
		if overrides == nil {
			return base
		}
		params := base.params
		for _, o := range overrides {
			if err := sheet.setParameter(&params, e, o.name, o.value(r)); err != nil {
				xdm.Raise("XTDE0030", "%s", err.Message)
			}
		}
		return newOutputDefinition(params)
	}
	if constant {
		return rewriteOnce(c, define)
	}
	return define
}
