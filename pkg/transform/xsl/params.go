package xsl

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"harvest/pkg/record"
	"harvest/pkg/xslt"
)

// parameters fills the parameters that a stylesheet declares. A header that it
// does not declare, such as one whose name is no XML name, is left out.
type parameters struct {
	// fixed holds the values from the param setting.
	fixed map[string]string
	// open lists the remaining parameters, and byHeader those that each header fills.
	open     []string
	byHeader map[string][]string
}

func newParameters(declared []xslt.Param, given map[string]string, log *slog.Logger) (parameters, error) {
	p := parameters{fixed: map[string]string{}, byHeader: map[string][]string{}}
	unused := maps.Clone(given)
	for _, param := range declared {
		name, header := param.Name, record.PlainName(param.Name)
		if value, ok := given[name]; ok {
			p.fixed[name] = value
			delete(unused, name)
		} else if value, ok := given[header]; ok {
			p.fixed[name] = value
			delete(unused, header)
		} else if err := p.leaveToHeader(param, header, log); err != nil {
			return parameters{}, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		log.Warn("the stylesheet declares no such parameter", "param", name)
	}
	return p, nil
}

func (p *parameters) leaveToHeader(param xslt.Param, header string, log *slog.Logger) error {
	if strings.HasPrefix(param.Name, "Q{") {
		if param.Required {
			return fmt.Errorf("param: the stylesheet requires %s, and no header can fill a name in a namespace", param.Name)
		}
		return nil
	}
	if param.Required && !strings.HasPrefix(header, "rmap.harvest.") && header != record.HeaderContentType {
		log.Warn("param does not set a required parameter, so records without a header of that name will be rejected", "param", header)
	}
	p.open = append(p.open, param.Name)
	p.byHeader[header] = append(p.byHeader[header], param.Name)
	return nil
}

// newValues returns a map for fill to use again and again.
func (p *parameters) newValues() map[string]string { return maps.Clone(p.fixed) }

// fill replaces the last record's headers in values by those of r.
func (p *parameters) fill(values map[string]string, r *record.Record) {
	if len(p.open) == 0 {
		return
	}
	for _, name := range p.open {
		delete(values, name)
	}
	for header, value := range r.Wire() {
		for _, name := range p.byHeader[header] {
			values[name] = value
		}
	}
}
