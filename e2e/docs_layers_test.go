package e2e

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// layers has the row, from the top, of each package that the architecture's table names.
type layers map[string]int

func readLayers(w *workspace) layers {
	page, err := os.ReadFile(w.path("docs/architecture.md"))
	w.check(err)
	_, table, _ := strings.Cut(string(page), "| Package | Job |\n")
	table, _, _ = strings.Cut(table, "\n\n")
	rows, quoted := make(layers), regexp.MustCompile("`([^`]+)`")
	for row, line := range strings.Split(table, "\n") {
		packages, folder := strings.Split(line, "|")[1], ""
		for _, match := range quoted.FindAllStringSubmatch(packages, -1) {
			// A bare name is beside the one before it.
			name := strings.TrimSuffix(match[1], "/*")
			if !strings.Contains(name, "/") {
				name = path.Join(folder, name)
			}
			_, err := os.Stat(w.path(name))
			w.check(err)
			rows[name], folder = row, path.Dir(name)
		}
		if strings.Contains(packages, "other helpers") {
			rows["internal"] = row
		}
	}
	return rows
}

func (rows layers) of(w *workspace, importPath string) int {
	for name := strings.TrimPrefix(importPath, "harvest/"); name != "."; name = path.Dir(name) {
		if row, isNamed := rows[name]; isNamed {
			return row
		}
	}
	w.Fatalf("%s is in no row", importPath)
	return 0
}

func TestNoPackageImportsFromAHigherRow(t *testing.T) {
	w := &workspace{T: t, dir: ".."}
	rows := readLayers(w)
	listed := w.run(0, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/...", "./internal/...", "./pkg/...", "./migrations/...", "./examples")
	for line := range strings.Lines(listed.stdout.String()) {
		names := strings.Fields(line)
		if path.Base(names[0]) == "pipetest" {
			continue // It is for tests, which drive a stage as its users do.
		}
		for _, imported := range names[1:] {
			if strings.HasPrefix(imported, "harvest/") && rows.of(w, imported) < rows.of(w, names[0]) {
				t.Errorf("%s imports %s, from a higher row", names[0], imported)
			}
		}
	}
}
