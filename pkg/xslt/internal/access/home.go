package access

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"harvest/pkg/internal/fileuri"
)

// home is the stylesheet's folder. That is often a project's, with its flows,
// secrets and databases, and a record may choose the name that is looked up.
// So it offers only what looks like a table, and what the stylesheet mentions.
type home struct {
	folder    string
	mentioned map[string]bool
	// beginnings are the mentioned paths that lead into a subfolder.
	beginnings []string
}

// tableExtensions leave out .txt and .json, in which secrets are kept too.
const tableExtensions = ".xml .xsl .xslt .xsd .sch .rdf .owl .xhtml .dtd .ent .mod .csv .tsv"

// Mention notes an absolute URI that the stylesheet's author has written.
func (p *Policy) Mention(uri string) {
	const separator = string(filepath.Separator)
	name, isLocal := fileuri.Path(uri)
	if !isLocal {
		return
	}
	if strings.HasSuffix(uri, "/") {
		name += separator
	}
	below, isBelow := strings.CutPrefix(name, strings.TrimSuffix(p.home.folder, separator)+separator)
	if isBelow && strings.Contains(below, separator) && !p.home.mentioned[name] {
		p.home.beginnings = append(p.home.beginnings, name)
	}
	p.home.mentioned[name] = true
}

func (h *home) offers(name string) bool {
	return slices.Contains(strings.Fields(tableExtensions), strings.ToLower(filepath.Ext(name))) || h.mentioned[name] ||
		slices.ContainsFunc(h.beginnings, func(beginning string) bool { return strings.HasPrefix(name, beginning) })
}

// notOffered tells a file from none, so that a real table is never taken for absent.
func notOffered(name string) error {
	kind := ErrForbidden
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		kind = ErrPrivate
	}
	return fmt.Errorf("%w: %s may be private, since it is no XML, CSV or TSV file by its name, and the stylesheet "+
		"spells out neither that nor its subfolder; to read it, name it or its folder in allow-path", kind, name)
}
