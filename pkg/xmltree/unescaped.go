package xmltree

import (
	"cmp"
	"slices"
)

// A stretch is a part of a built tree's text that was written unescaped. Few
// trees have any, so they are kept in the cache.
type stretch struct{ from, to uint32 }

type stretchesKey struct{}

// NewUnescapedText is [NewText] for text that [Writer.CopyAsWritten] is to
// write unescaped.
func NewUnescapedText(text string) Node {
	n := NewText(text)
	n.doc.Cache().Store(stretchesKey{}, []stretch{{0, uint32(len(text))}})
	return n
}

// HasUnescapedText reports whether any text of a built tree was written unescaped.
func (d *Document) HasUnescapedText() bool { return d.cache.Load() != nil && d.stretches() != nil }

func (d *Document) stretches() []stretch {
	found, _ := d.Cache().Load(stretchesKey{})
	stretches, _ := found.([]stretch)
	return stretches
}

// CopyAsWritten is [Writer.Copy], except that text which a [Builder] was given
// as unescaped stays so.
func (w *Writer) CopyAsWritten(n Node, namespaces bool) error {
	w.unescaped = n.doc.stretches()
	err := w.Copy(n, namespaces)
	w.unescaped = nil
	return err
}

func (w *Writer) copyPartlyUnescaped(d *Document, r *record) {
	text, done := d.value(r), uint32(0)
	first, _ := slices.BinarySearchFunc(w.unescaped, r.a, func(s stretch, at uint32) int { return cmp.Compare(s.from, at) })
	for _, s := range w.unescaped[first:] {
		if s.from >= r.a+r.b {
			break
		}
		w.Text(text[done : s.from-r.a])
		done = s.to - r.a
		w.UnescapedText(text[s.from-r.a : done])
	}
	w.Text(text[done:])
}
