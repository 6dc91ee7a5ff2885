package xpeval

import (
	"sync"

	"harvest/pkg/xmltree"
)

func shimSize(xmltree.Node) int             { return 1 }
func shimCache(*xmltree.Document) *sync.Map { return new(sync.Map) }
func shimFirst(n xmltree.Node, name, attr xmltree.Name, value string) xmltree.Node {
	if n = n.FirstChildElement(name); n.IsZero() || hasAttributeValue(n, attr, value) {
		return n
	}
	return shimNext(n, name, attr, value)
}
func shimNext(n xmltree.Node, name, attr xmltree.Name, value string) xmltree.Node {
	for n = n.NextSiblingElement(name); !n.IsZero() && !hasAttributeValue(n, attr, value); {
		n = n.NextSiblingElement(name)
	}
	return n
}
