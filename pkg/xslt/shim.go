package xslt

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

func treeSize(d *xmltree.Document) int { return d.Len() * 32 }

func (r *run) Held(visit func(xdm.Sequence)) { visit(r.Since(0)) }
