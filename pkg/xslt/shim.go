package xslt

import (
	"harvest/pkg/xmltree"
)

func treeSize(d *xmltree.Document) int { return d.Len() * 32 }
