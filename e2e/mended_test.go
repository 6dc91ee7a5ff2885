package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const mendedFlow = `name: f
stages:
  read: {use: extract-zip, files: [in]}
  write: {use: file-writer, from: read, out-dir: out}
`

// saveFix leaves in the folder fix a correction of the one reject.
func (w *workspace) saveFix(args ...string) {
	w.Helper()
	w.run(0, append([]string{"harvest", "errors", "save", "fix"}, args...)...)
	saved, err := filepath.Glob(w.path("fix/*.xml"))
	w.check(err)
	w.check(os.WriteFile(saved[0], []byte("<fixed/>"), 0o666))
}

func TestASourcesMendedRejectFollowsTheEditedFlow(t *testing.T) {
	for name, edit := range map[string]struct{ old, new, rename, folder, want string }{
		"sink renamed":   {"write:", "save:", "stage write save", "out", "<fixed/>"},
		"source renamed": {"read", "scan", "stage read scan", "out", "<fixed/>"},
		"flow renamed":   {"name: f", "name: g", "flow f g", "out", "<fixed/>"},
		"sink added":     {"stages:", "stages:\n  two: {use: file-writer, from: read, out-dir: two}", "", "two", "<fixed/>"},
		"stage inserted": {"  write: {use: file-writer, from: read", "  wrap: {use: transform-xsl, from: read, xslt-file: wrap.xsl}\n" +
			"  write: {use: file-writer, from: wrap", "", "out", "<wrap><fixed/></wrap>"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.write("flow.yaml", mendedFlow)
			w.write("wrap.xsl", `<wrap xsl:version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"><xsl:copy-of select="."/></wrap>`)
			w.write("in/a.xml", "<a/>")
			w.write("in/empty.xml", "")
			w.run(3, "harvest", "run")
			w.write("flow.yaml", strings.ReplaceAll(mendedFlow, edit.old, edit.new))
			if edit.rename != "" {
				w.run(0, append([]string{"harvest", "registry", "rename"}, strings.Fields(edit.rename)...)...)
			}
			w.run(0, "harvest", "run")
			w.saveFix()
			w.run(0, "harvest", "errors", "put", "fix")
			w.run(0, "harvest", "run")
			w.equal("the copies of the fix", strings.Count(w.loaded(edit.folder), edit.want), 1)
			for stage, counts := range w.counts(0, "harvest", "run") {
				w.equal("what "+stage+" sends again", counts.Outputs, 0)
			}
		})
	}
}

func TestAMendedRejectIsRefusedOnceItsSourceIsGone(t *testing.T) {
	w := newWorkspace(t)
	const other = "  other: {use: extract-zip, files: [more]}\n  kept: {use: file-writer, from: other, out-dir: kept}\n"
	w.write("flow.yaml", mendedFlow+other)
	w.write("more/a.xml", "<a/>")
	w.write("in/empty.xml", "")
	w.run(3, "harvest", "run")
	w.saveFix()
	w.write("flow.yaml", "name: f\nstages:\n"+other)
	w.run(0, "harvest", "registry", "forget", "--vanished", "--yes")
	w.mustSay(w.run(1, "harvest", "errors", "put", "fix"), "f.read, is not in its flow any more")
}

func TestASourceThatStaysUpSendsWhatIsMended(t *testing.T) {
	for _, keeps := range []string{"true", "false"} {
		name := "mending-" + keeps
		errorQueue := "rmap.harvest.error.xml." + name + ".read"
		onEachStore(t, func(w *workspace) {
			w.write("flow.yaml", strings.NewReplacer("name: f", "name: "+name, "files: [in]", "watch-dir: in, watch-settle: 10ms, keep-originals: "+keeps).Replace(mendedFlow))
			w.write("in/empty.xml", "")
			running := w.start("", "harvest", "run", "flow.yaml")
			w.await("the reject", func() bool { return w.depths(errorQueue)[errorQueue] == 1 })
			w.saveFix("--flow", "flow.yaml")
			w.run(0, "harvest", "errors", "put", "fix", "--flow", "flow.yaml")
			w.await("the mended record", func() bool { return strings.Contains(w.loaded("out"), "<fixed/>") })
			w.mustBeRunning(running)
		})
	}
}

func TestARenameLeavesTheRejectsOfALikeNamedStage(t *testing.T) {
	w := newWorkspace(t)
	w.write("flow.yaml", mendedFlow)
	w.write("all.yaml", "name: all\nstages:\n  f: {use: sub.yaml}\n")
	w.write("sub.yaml", strings.NewReplacer("[in]", "[more]", "out-dir: out", "out-dir: sub").Replace(mendedFlow))
	w.write("in/a.xml", "<a/>")
	w.write("more/empty.xml", "")
	w.run(0, "harvest", "run", "flow.yaml")
	w.run(3, "harvest", "run", "all.yaml")
	w.run(0, "harvest", "registry", "rename", "flow", "f", "g")
	w.saveFix("--flow", "all.yaml")
	w.run(0, "harvest", "errors", "put", "fix", "--flow", "all.yaml")
	w.run(0, "harvest", "run", "all.yaml")
	w.equal("the copies of the fix", strings.Count(w.loaded("sub"), "<fixed/>"), 1)
}
