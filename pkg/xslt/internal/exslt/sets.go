package exslt

import (
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
)

func setsModule() module {
	return module{
		"difference":   nodeSet("nn", func(c call) xdm.Sequence { return filterBy(c, false) }),
		"intersection": nodeSet("nn", func(c call) xdm.Sequence { return filterBy(c, true) }),
		"has-same-node": item("nn", xdm.Boolean, func(c call) xdm.Item {
			return xdm.NewBoolean(len(filterBy(c, true)) > 0)
		}),
		"leading":  nodeSet("nn", func(c call) xdm.Sequence { before, _ := around(c); return before }),
		"trailing": nodeSet("nn", func(c call) xdm.Sequence { _, after := around(c); return after }),
		"distinct": nodeSet("n", distinct),
	}
}

// filterBy keeps the nodes of the first set that are, or are not, in the second.
func filterBy(c call, inSecond bool) xdm.Sequence {
	first, second := c.nodes(0), c.nodes(1)
	return slices.DeleteFunc(first, func(n xdm.Item) bool {
		_, found := slices.BinarySearchFunc(second, n, xdm.CompareNodes)
		return found != inSecond
	})
}

// around cuts the first set at the first node of the second.
func around(c call) (before, after xdm.Sequence) {
	first, second := c.nodes(0), c.nodes(1)
	if len(second) == 0 {
		return first, first
	}
	if i, found := slices.BinarySearchFunc(first, second[0], xdm.CompareNodes); found {
		return first[:i], first[i+1:]
	}
	return nil, nil
}

func distinct(c call) (nodes xdm.Sequence) {
	seen, held := map[string]bool{}, xpeval.Hoard{}
	for _, n := range c.nodes(0) {
		value := n.String()
		c.Allocate(len(value))
		if !seen[value] {
			seen[held.Add(c.Context, value)] = true
			nodes = append(nodes, n)
		}
	}
	return nodes
}
