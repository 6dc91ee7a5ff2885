package xsl

import (
	"maps"
	"slices"
	"strings"

	"harvest/pkg/record"
)

// Stylesheets written for the Java loader declare header names in this spelling.
var javaSpelling = strings.NewReplacer("_DOT_", ".", "_HYPHEN_", "-")

// parameters fills the parameters that a stylesheet declares. A header that it
// does not declare, such as one whose name is no XML name, is left out.
type parameters struct {
	// fixed holds the values from the param setting.
	fixed map[string]string
	// byHeader gives the remaining parameters that each header fills.
	byHeader map[string][]string
}

// newParameters also returns the names in given that fill no parameter.
func newParameters(declared []string, given map[string]string) (p parameters, unused []string) {
	p = parameters{fixed: map[string]string{}, byHeader: map[string][]string{}}
	left := maps.Clone(given)
	for _, name := range declared {
		header := javaSpelling.Replace(name)
		if value, ok := given[name]; ok {
			p.fixed[name] = value
			delete(left, name)
		} else if value, ok := given[header]; ok {
			p.fixed[name] = value
			delete(left, header)
		} else {
			p.byHeader[header] = append(p.byHeader[header], name)
		}
	}
	return p, slices.Sorted(maps.Keys(left))
}

func (p parameters) of(r *record.Record) map[string]string {
	if len(p.byHeader) == 0 {
		return p.fixed
	}
	values := maps.Clone(p.fixed)
	for header, value := range r.Wire() {
		for _, name := range p.byHeader[header] {
			values[name] = value
		}
	}
	return values
}
