package xslt

import (
	"cmp"
	"errors"
	"strings"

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
	if overLimit || errors.Is(err, access.ErrTooLarge) || errors.Is(err, access.ErrPrivate) || isUnavailable(err) {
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
