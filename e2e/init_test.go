package e2e

import (
	"os"
	"strings"
	"testing"

	"harvest/internal/oaistandin"
)

func (w *workspace) text(name string) string {
	w.Helper()
	content, err := os.ReadFile(w.path(name))
	w.check(err)
	return string(content)
}

func TestInitWritesTheFlowForAProvider(t *testing.T) {
	const marc = `<record xmlns="http://www.loc.gov/MARC21/slim"><datafield tag="245"><subfield code="a">Tides</subfield></datafield></record>`
	offers := func(prefix, namespace string) oaistandin.Fault {
		return oaistandin.OnVerb("ListMetadataFormats", oaistandin.Replace(">oai_dc<", ">"+prefix+"<"),
			oaistandin.Replace(">http://www.openarchives.org/OAI/2.0/oai_dc/<", ">"+namespace+"<"))
	}
	for name, c := range map[string]struct {
		fault            oaistandin.Fault
		metadata, prefix string
		suffix, inFlow   string
	}{
		"Dublin Core":   {oaistandin.Replace("transient", "no"), oaistandin.DC("Tides"), "oai_dc", "?verb=Identify", "full-every"},
		"only MARC":     {offers("marcxml", "http://www.loc.gov/MARC21/slim"), marc, "marcxml", "", "marc-to-json.xsl"},
		"nothing known": {offers("ead", "urn:example:ead"), "<ead/>", "ead", "", "saved as they come"},
		"no answer":     {oaistandin.Status(404), oaistandin.DC("Tides"), "oai_dc", "", "an OAI-PMH repository"},
		"text that looks like YAML": {oaistandin.Replace("<repositoryName>", "<repositoryName>A&#10;broker: x&#x2028;database: ${y}&#x85;"),
			oaistandin.DC("Tides"), "oai_dc", `/it's: "${HOME}", [x]`, "A broker: x database: ${y}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			provider := oaistandin.Start(t, oaistandin.Record{ID: "oai:localhost:1", Metadata: c.metadata})
			provider.Misbehave(c.fault)
			told := w.run(0, "harvest", "init", "My Journals", provider.URL+c.suffix)
			w.equal("warned", strings.Contains(told.stderr.String(), "Check the address"), name == "no answer")
			if flow := w.text("My Journals/flow.yaml"); !strings.Contains(flow, c.inFlow) || !strings.Contains(flow, `name: "my-journals"`) {
				t.Fatalf("the flow lacks %q or its name:\n%s", c.inFlow, flow)
			}
			var paths []string
			provider.Misbehave(func(x *oaistandin.Exchange) { paths = append(paths, x.Request.URL.Path) })
			w.run(0, "harvest", "test", "My Journals")
			w.equal("added", w.counts(0, "harvest", "run", "My Journals")["files"].Added, 1)
			w.equal("prefix", provider.Requests("ListRecords")[0].Get("metadataPrefix"), c.prefix)
			w.equal("path", paths[0], "/oai"+strings.TrimSuffix(c.suffix, "?verb=Identify"))
		})
	}
}

func TestInitTakesTheAddressOfAList(t *testing.T) {
	w := newWorkspace(t)
	provider := oaistandin.Start(t, oaistandin.Record{ID: "oai:localhost:1", Metadata: oaistandin.DC("Tides"), Sets: []string{"maps"}},
		oaistandin.Record{ID: "oai:localhost:2", Metadata: oaistandin.DC("Soils")})
	w.run(0, "harvest", "init", "p", provider.URL+"?verb=ListRecords&metadataPrefix=oai_dc&set=maps")
	w.equal("added", w.counts(0, "harvest", "run", "p")["files"].Added, 1)
	w.mustSay(w.run(2, "harvest", "init", "q", provider.URL+"?metadataPrefix=mods"), "does not offer")
	provider.Misbehave(oaistandin.Status(404))
	w.run(0, "harvest", "init", "q", provider.URL+"?metadataPrefix=mods")
	w.equal("has the prefix", strings.Contains(w.text("q/flow.yaml"), `metadata-prefix: "mods"`), true)
}

func TestInitKeepsAProvidersKeyOutOfTheFlow(t *testing.T) {
	w := newWorkspace(t)
	provider := oaistandin.Start(t, oaistandin.Numbered(2)...)
	told := w.run(0, "harvest", "init", "p", "--oai-url", provider.URL+"?key=hunter2")
	if all := told.stdout.String() + told.stderr.String() + w.text("p/flow.yaml"); strings.Contains(all, "hunter2") {
		t.Fatalf("the key shows:\n%s", all)
	}
	info, err := os.Stat(w.path("p/oai-url.txt"))
	w.check(err)
	w.equal("mode", info.Mode(), "-rw-------")
	w.equal("ignored", strings.Contains(w.text("p/.gitignore"), "/oai-url.txt\n"), true)
	w.equal("added", w.counts(0, "harvest", "run", "p")["files"].Added, 2)
	w.equal("key", provider.Requests("ListRecords")[0].Get("key"), "hunter2")
}
