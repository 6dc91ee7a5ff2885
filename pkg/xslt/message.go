package xslt

import (
	"cmp"
	"strings"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
	"harvest/pkg/xmltree/serial"
)

func (c *compiler) message(e *element) instruction {
	c.unit.perRun = true
	terminate, errorCode := c.attributeTemplate(e, "terminate"), c.attributeTemplate(e, "error-code")
	e.checkChoice("terminate", terminate, yesOrNo)
	selected, content := c.expression(e, "select"), c.collected(e.children)
	return func(r *run) {
		mark := r.Mark()
		if selected != nil {
			selected.Push(&r.Context)
		}
		content.Push(&r.Context)
		tree := r.messageTree(r.Since(mark))
		r.Release(mark)
		stop, _ := parseBoolean(terminate.choice(r, "terminate", yesOrNo))
		r.report(tree, stop)
		if !stop {
			return
		}
		err := xdm.Errorf("XTMM9000", "%s", cmp.Or(trim(tree.String()), "xsl:message ended the transformation"))
		if name, fault := e.expand(errorCode.or(r, ""), ""); fault == goodName {
			err.Code = xdm.QName{Prefix: name.Prefix, URI: name.Space(), Local: name.Local()}
		}
		err.Value = xdm.Sequence{tree}
		panic(err)
	}
}

// messageTree makes a document of anything: an attribute, which could not be
// in one, gives its value.
func (r *run) messageTree(items xdm.Sequence) xdm.Item {
	return r.fragment(new(string), func(r *run) {
		for _, it := range items {
			if n := it.Node(); !n.IsZero() && (n.Kind() == xmltree.AttributeNode || n.Kind() == xmltree.NamespaceNode) {
				it = it.Atomize()
			}
			r.item(it)
		}
	})
}

func (r *run) report(tree xdm.Item, terminate bool) {
	text := tree.String()
	r.meter.written += int64(len(text) + bytesPerResult)
	r.checkOutput()
	if r.settings.Message == nil {
		return
	}
	// Every character has an XML form in UTF-8, so this cannot fail.
	markup, _ := serial.Append(nil, tree.Node(), serial.Params{Method: serial.XML, OmitXMLDeclaration: serial.Yes})
	at := r.sheet.locations[r.at]
	// The text is copied, as it may be part of an input that the caller reuses.
	r.settings.Message(Message{strings.Clone(text), string(markup), terminate, at.file, at.line})
}

func (r *run) trace(label string, value xdm.Sequence) {
	r.report(r.messageTree(append(xdm.Sequence{xdm.NewString(label + ":")}, value...)), false)
}
