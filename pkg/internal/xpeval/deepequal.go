package xpeval

import (
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

func deepEqual(call *Call) Expr {
	coll := call.collation(2)
	return Expr{First: reducing(call.Args[0], func(c *Context, left xdm.Sequence) xdm.Item {
		comparer := c.Comparer(coll(c))
		return xdm.NewBoolean(slices.EqualFunc(left, call.Args[1].Eval(c), func(a, b xdm.Item) bool {
			if a.IsNode() && b.IsNode() {
				return equalNodes(c, comparer, a.Node(), b.Node())
			}
			return comparer.Same(a, b)
		}))
	})}
}

func equalNodes(c *Context, comparer xdm.Comparer, a, b xmltree.Node) bool {
	c.Work(1)
	if a.Kind() != b.Kind() || a.Name() != b.Name() {
		return false
	}
	if a.Kind() > xmltree.ElementNode {
		return comparer.Collation.Equal(a.StringValue(), b.StringValue())
	}
	surplus := 0
	for attribute := range a.Attributes() {
		other := b.Attribute(attribute.Name())
		if surplus++; other.IsZero() || !equalNodes(c, comparer, attribute, other) {
			return false
		}
	}
	for range b.Attributes() {
		surplus--
	}
	x, y := significant(a.FirstChild()), significant(b.FirstChild())
	for ; !x.IsZero() && !y.IsZero(); x, y = significant(x.NextSibling()), significant(y.NextSibling()) {
		if !equalNodes(c, comparer, x, y) {
			return false
		}
	}
	return surplus == 0 && x.IsZero() && y.IsZero()
}

// significant passes over comments and processing instructions.
func significant(n xmltree.Node) xmltree.Node {
	for !n.IsZero() && n.Kind() >= xmltree.CommentNode {
		n = n.NextSibling()
	}
	return n
}
