package starter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"harvest/pkg/stage"
)

// Provider is an OAI-PMH repository, with what it has said of itself, if anything.
type Provider struct {
	Address string
	// Prefix and Set are what the user's address asked for, if anything.
	Prefix, Set    string
	Name           string
	HidesDeletions bool
	// Formats are those on offer that Prefix allows.
	Formats []Format
}

// NewProvider takes the address of a repository, or of one of its lists.
func NewProvider(address string) *Provider {
	base, rawQuery, _ := strings.Cut(strings.TrimSpace(address), "?")
	query, err := url.ParseQuery(rawQuery)
	p := &Provider{Address: address, Prefix: query.Get("metadataPrefix"), Set: query.Get("set")}
	if err == nil && p.Prefix+p.Set != "" {
		for _, argument := range []string{"verb", "metadataPrefix", "set"} {
			query.Del(argument)
		}
		p.Address = strings.TrimSuffix(base+"?"+query.Encode(), "?")
	}
	return p
}

// Format is a metadata format that a provider offers.
type Format struct {
	Prefix    string `json:"metadataPrefix"`
	Namespace string `json:"metadataNamespace"`
}

// mapped is a format for which there is a crosswalk to search documents.
type mapped struct{ usualPrefix, namespace, crosswalk string }

var (
	dublinCore = mapped{"oai_dc", "http://www.openarchives.org/OAI/2.0/oai_dc/", "crosswalks/dc-to-json.xsl"}
	marc       = mapped{"marc21", "http://www.loc.gov/MARC21/slim", "crosswalks/marc-to-json.xsl"}
)

// Ask asks the provider for its name and formats, by way of extract-oai, which
// must be among kinds. A stage.UsageError means that the address is no good.
func (p *Provider) Ask(ctx context.Context, kinds []stage.Kind, env stage.Env) error {
	lone, err := newLone(kinds, "extract-oai", map[string]string{"oai-url": p.Address, "identify": "true", "list-formats": "true", "oai-timeout": "15s"})
	if err != nil {
		return err
	}
	var answers bytes.Buffer
	_, failure := lone.Inquire(ctx, env, stage.Terminal{Out: &answers, JSON: true})
	for line := range bytes.Lines(answers.Bytes()) {
		var answer struct {
			Format
			RepositoryName, DeletedRecord string
		}
		if err := json.Unmarshal(line, &answer); err != nil {
			return err
		}
		if answer.Prefix != "" {
			p.Formats = append(p.Formats, answer.Format)
		} else if answer.RepositoryName+answer.DeletedRecord != "" {
			p.Name, p.HidesDeletions = answer.RepositoryName, answer.DeletedRecord == "no"
		}
	}
	if p.Prefix != "" && len(p.Formats) > 0 {
		if p.Formats = slices.DeleteFunc(p.Formats, func(f Format) bool { return f.Prefix != p.Prefix }); len(p.Formats) == 0 {
			return stage.UsageError{Err: fmt.Errorf("the repository does not offer the metadataPrefix %q; leave it out of the address", p.Prefix)}
		}
	}
	return failure
}

// IsPrivate reports whether the address has a login, or a query that may hold a key.
func (p *Provider) IsPrivate() bool {
	address, err := url.Parse(strings.TrimSpace(p.Address))
	if err != nil {
		return true
	}
	query := address.Query()
	query.Del("verb")
	return address.User != nil || len(query) > 0
}

// chooseFormat returns no crosswalk if the provider has no format that is mapped.
func (p *Provider) chooseFormat() (prefix, crosswalk string) {
	offered := p.Formats
	if len(offered) == 0 {
		// The protocol requires Dublin Core of every repository.
		offered = []Format{{Prefix: cmp.Or(p.Prefix, dublinCore.usualPrefix)}}
	}
	for _, m := range []mapped{dublinCore, marc} {
		i := slices.IndexFunc(offered, func(f Format) bool { return f.Prefix == m.usualPrefix })
		if i < 0 {
			i = slices.IndexFunc(offered, func(f Format) bool { return f.Namespace == m.namespace })
		}
		if i >= 0 {
			return offered[i].Prefix, m.crosswalk
		}
	}
	return offered[0].Prefix, ""
}
