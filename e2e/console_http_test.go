package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
)

var consoleLink = regexp.MustCompile(`href="(/flows/[^"]*)"`)

// crawl returns every page and download that can be reached from one.
func (s served) crawl(first string, headers ...string) map[string]string {
	s.Helper()
	pages := make(map[string]string)
	for due := []string{first}; len(due) > 0; due = due[1:] {
		if _, isMet := pages[due[0]]; isMet {
			continue
		}
		status, page := s.ask("GET", due[0], "", headers...)
		if pages[due[0]] = page; status != http.StatusOK {
			s.Fatalf("%s: status %d\n%s", due[0], status, page)
		}
		for _, link := range consoleLink.FindAllStringSubmatch(page, -1) {
			due = append(due, html.UnescapeString(link[1]))
		}
	}
	return pages
}

// find returns the first group of the first match on a page.
func (s served) find(path, pattern string) string {
	s.Helper()
	_, page := s.ask("GET", path, "")
	match := regexp.MustCompile(pattern).FindStringSubmatch(page)
	if match == nil {
		s.Fatalf("%s lacks %s:\n%s", path, pattern, page)
	}
	return html.UnescapeString(match[1])
}

// post sends a form, whose fields are names and values in turn.
func (s served) post(path string, wantStatus int, wantText string, fields ...string) {
	s.Helper()
	form := make(url.Values)
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	if status, page := s.ask("POST", path, form.Encode()); status != wantStatus || !strings.Contains(html.UnescapeString(page), wantText) {
		s.Fatalf("%s: status %d; want %d and %q\n%s", path, status, wantStatus, wantText, page)
	}
}

// awaitForm returns the address of a form that a page has once its work in the background is done.
func (s served) awaitForm(path, action string) string {
	s.Helper()
	response, err := http.Get(s.url + path)
	s.check(err)
	s.check(response.Body.Close())
	path = response.Request.URL.RequestURI()
	s.awaitPage(path, action+"?")
	return s.find(path, `action="([^"]*`+action+`[^"]*)"`)
}

// outcome sends a form, and waits for what the work that it starts comes to.
func (s served) outcome(path, text string) {
	s.Helper()
	response, err := http.PostForm(s.url+path, nil)
	s.check(err)
	s.check(response.Body.Close())
	s.equal("the status of "+path, response.StatusCode, http.StatusOK)
	s.awaitPage(response.Request.URL.RequestURI(), text)
}

func (s served) awaitPage(path, text string) {
	s.Helper()
	s.await(text, func() bool {
		_, page := s.ask("GET", path, "")
		return strings.Contains(page, text)
	})
}

func TestConsoleKeepsSecretsAndStrangersOut(t *testing.T) {
	const token, password = "sixteen-letters-or-more", "correct-horse-battery"
	w := newWorkspace(t)
	w.check(os.Mkdir(w.path("records"), 0o777))
	w.write("records/a.xml", "<a>"+password+" "+token+"</a>")
	w.write("refuse.xsl", `<xsl:stylesheet version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
		<xsl:template match="/"><xsl:message terminate="yes" select="'`+password+` in', string(.)"/></xsl:template></xsl:stylesheet>`)
	w.write("flow.yaml", `
stages:
  records: {use: extract-zip, files: [records]}
  refuse:  {use: transform-xsl, from: records, xslt-file: refuse.xsl}
  rmap:    {use: load-disco, from: refuse, disco-dir: out, rmap-api-auth-token: `+password+`}`)
	w.run(0, "harvest", "settings", "set", "provider", "https://ada:"+password+"-staple@example.org/oai?k=staple", "--commit", "--flow", "flow.yaml")
	w.run(3, "harvest", "run", "flow.yaml")
	s, bearer := w.with("HARVEST_CONSOLE_TOKEN="+token).serve("flow.yaml"), []string{"Authorization", "Bearer " + token}
	hidden := 0
	pages := s.crawl("/", bearer...)
	_, pages["/metrics"] = s.ask("GET", "/metrics", "", bearer...)
	_, pages["/meta/list"] = s.ask("GET", "/meta/list", "", bearer...)
	for path, page := range pages {
		if hidden += strings.Count(page, "(secret)"); strings.Contains(page, token) || strings.Contains(page, password) || strings.Contains(page, "staple") {
			t.Errorf("%s shows a secret:\n%s", path, page)
		}
		for want, headers := range map[int][]string{401: nil, 421: append(bearer, "Host", "rebound.example"), 403: append(bearer, "Origin", "http://other.example")} {
			if status, answer := s.ask("GET", path, "", headers...); status != want || strings.Contains(answer, "<") {
				t.Errorf("%s with %q: status %d, %s", path, headers, status, answer)
			}
		}
	}
	if hidden < 5 {
		t.Errorf("the pages came upon only %d secrets", hidden)
	}
	request, err := http.NewRequestWithContext(t.Context(), "GET", s.url, nil)
	w.check(err)
	request.SetBasicAuth("", token)
	response, err := http.DefaultClient.Do(request)
	w.check(err)
	defer response.Body.Close()
	if policy := response.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") ||
		!strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestConsoleRefusesAStagesToken(t *testing.T) {
	const stages, own = "the-token-of-those-who-post", "the-token-of-those-who-steer"
	w := newWorkspace(t).with("HARVEST_LISTEN_TOKEN=" + stages)
	if said := w.run(2, "harvest", "serve", "--allow-host", "harvest.example").stderr.String(); !strings.Contains(said, "give console-token") {
		t.Errorf("it said %s", said)
	}
	l := w.with("HARVEST_CONSOLE_TOKEN=" + own).startListener("harvest serve --listen")
	l.expect(401, "console-token", "GET /meta/list", "", "Authorization", "Bearer "+stages)
	l.expect(200, "", "GET /meta/list", "", "Authorization", "Bearer "+own)
}

func TestKeysInSettingsAreExportedButNotShown(t *testing.T) {
	const at, address, shown = "/flows/no.flow/settings?path=url", "https://ada:staple@example.org/?set=a&k=staple", "(secret)@example.org/?set=a&k=(secret)"
	w := newWorkspace(t)
	set := w.run(0, "harvest", "settings", "set", "url", address).stdout.String()
	s := w.serve()
	_, diff := s.ask("GET", "/meta/diff", "")
	_, page := s.ask("GET", at, "")
	for _, text := range []string{set, w.run(0, "harvest", "settings", "diff").stdout.String(), diff, html.UnescapeString(page)} {
		if strings.Contains(text, "staple") || !strings.Contains(text, shown) {
			t.Errorf("the address is shown wrongly in:\n%s", text)
		}
	}
	_, exported := s.ask("GET", "/meta/edit", "")
	w.write("settings.json", exported)
	w.run(0, "harvest", "settings", "import", "settings.json", "--commit")
	w.equal("the address", w.run(0, "harvest", "settings", "get", "url").stdout.String(), fmt.Sprintf("%q\n", address))
	s.post(at, 200, "Saved in the draft", "do", "save", "as", "text", "value", "https://example.org/", "base", s.find(at, `name="base" value="([^"]*)"`))
}

func TestAnAddressThatIsANameInSettingsIsHiddenButCanBeEdited(t *testing.T) {
	const at, address = "/flows/no.flow/settings?path=providers", "https://ada:staple@example.org/?set=a&k=staple"
	w := newWorkspace(t)
	w.run(0, "harvest", "settings", "set", "providers", `{"`+address+`": {"sets": ["a"]}}`, "--commit")
	s := w.serve()
	const firstChild = `scope="row"><a href="([^"]*)"`
	sets := s.find(s.find(at, firstChild), firstChild)
	response, err := http.PostForm(s.url+sets, url.Values{"do": {"add"}, "as": {"text"}, "value": {"b"}})
	w.check(err)
	w.check(response.Body.Close())
	for path, page := range s.crawl(response.Request.URL.RequestURI()) {
		if strings.Contains(path+page, "staple") {
			t.Errorf("%s shows a secret:\n%s", path, page)
		}
	}
	got := w.run(0, "harvest", "settings", "get", "providers", "--version", "edit").stdout.String()
	w.equal("the settings", strings.Join(strings.Fields(got), ""), `{"`+address+`":{"sets":["a","b"]}}`)

	w.run(0, "harvest", "settings", "set", "providers", "{}")
	if status, page := s.ask("GET", sets, ""); status != http.StatusNotFound || strings.Contains(page, "staple") {
		t.Errorf("a link to a name that has gone: status %d\n%s", status, page)
	}
}

func TestConsoleLosesNobodysSettings(t *testing.T) {
	const at = "/flows/no.flow/settings"
	w := newWorkspace(t)
	w.run(0, "harvest", "settings", "set", "labels", `{"a": "1", "b": "1"}`, "--commit")
	s := w.serve()
	whole, one := s.find(at, `name="base" value="([^"]*)"`), s.find(at+"?path=labels.a", `name="base" value="([^"]*)"`)
	w.run(0, "harvest", "settings", "set", "labels.a", "theirs")
	commit := s.find(at, `action="([^"]*commit[^"]*)"`)

	s.post(at, 409, `value="mine"`, "path", "labels.a", "do", "save", "as", "text", "value", "mine", "base", one)
	s.post(at, 400, `{"labels": `, "do", "save", "value", `{"labels": `, "base", whole)
	s.post(at, 200, "Saved in the draft", "do", "save", "value", `{"labels": {"a": "1", "b": "mine"}}`, "base", whole)
	s.post(commit, 409, "has changed the settings since you looked")
	s.post(s.find(at, `action="([^"]*commit[^"]*)"`), 200, "Committed")
	w.equal("the settings", strings.Join(strings.Fields(w.run(0, "harvest", "settings", "get", "labels").stdout.String()), ""), `{"a":"theirs","b":"mine"}`)
}

// Two flows, of which one is on PostgreSQL and ActiveMQ. Each has more rejects than a page holds, and a filter's held removals.
func TestConsoleOnSeveralDatabases(t *testing.T) {
	w := newWorkspace(t)
	stylesheet := func(rule string) {
		w.write("pass.xsl", `<xsl:stylesheet version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
			<xsl:template match="/">`+rule+`</xsl:template></xsl:stylesheet>`)
	}
	stylesheet(`<xsl:copy-of select="."/>`)
	rejected := map[string]int{"north": 55, "south": 52}
	brokers := map[string]string{"north": services.ActiveMQ(t).URL, "south": "south-queues.db"}
	for name, database := range map[string]string{"north": services.Postgres(t).NewDatabase(t), "south": "south.db"} {
		entries := make(map[string]string)
		for i := range rejected[name] + 15 {
			if entries[fmt.Sprint(i, ".xml")] = "<a/>"; i < rejected[name] {
				entries[fmt.Sprint(i, ".xml")] = "<a>"
			}
		}
		w.zip(name+".zip", entries)
		w.write(name+".yaml", fmt.Sprintf(`
name: %[2]s
database: %[1]q
broker: %[3]q
every: "@yearly"
stages:
  dump:  {use: extract-zip, files: %[2]s.zip, source-name: %[2]s}
  pass:  {use: transform-xsl, from: dump, xslt-file: pass.xsl, content-type: application/xml}
  files: {use: file-writer, from: pass, out-dir: %[2]s}`, database, name, brokers[name]))
		w.run(3, "harvest", "run", name+".yaml")
	}
	stylesheet("")
	for name := range rejected {
		w.run(1, "harvest", "run", name+".yaml")
	}
	s := w.serve("north.yaml", "south.yaml")
	for name, count := range rejected {
		at := "/flows/" + name + "/"
		cause := s.find(at+"errors", `href="([^"]*errors/cause[^"]*)"`)
		_, first := s.ask("GET", cause, "")
		_, second := s.ask("GET", s.find(cause, `href="([^"]*after=[^"]*)"`), "")
		_, list := s.ask("GET", at+"errors/list.csv", "")
		w.equal("the rejects of "+name, []int{strings.Count(first+second, "errors/reject?"), strings.Count(list, "\n") - 1}, []int{count, count})

		s.post(at+"errors/replay", 409, "no longer open")
		s.outcome(s.awaitForm(at+"errors/replay", "errors/replay"), fmt.Sprintf("Replayed %d records", count))
		s.awaitPage(at+"errors", "Nothing is rejected")
		s.awaitPage(at, fmt.Sprint(count, " waiting"))
		w.await("the replay", func() bool {
			return w.with("HARVEST_BROKER=" + brokers[name]).depths("rmap.harvest.flow.*." + name + ".pass")["rmap.harvest.flow.xml."+name+".pass"] == int64(count)
		})

		held := at + "held/source?source=" + name
		s.awaitPage(held, fmt.Sprintf("file:%d.xml", count))
		_, ids := s.ask("GET", at+"held/list.txt?removal=0&source="+name, "")
		w.equal("the held ids", strings.Count(ids, "\n"), 15)
		s.post(at+"held/confirm", 409, "has changed since you looked", "source", name, "tag", "old")
		confirm := s.awaitForm(held, "held/confirm")
		s.outcome(regexp.MustCompile(`ids=\d+`).ReplaceAllString(confirm, "ids=1"), "has changed since you looked")
		s.outcome(confirm, "Confirmed 15 removals")
		s.awaitPage(held, "These are confirmed")
		s.post(at+"run", 200, "Flow")
		s.awaitPage(at+"held", "Nothing is held")
		s.awaitPage(at+"errors", fmt.Sprint(count, " rejects,"))
		s.awaitRuns(name, 3)

		// One reject goes and another comes while the question is open, so their number is the same.
		discard := s.awaitForm(at+"errors/discard", "errors/discard")
		w.zip(name+".zip", map[string]string{"0.xml": "<a/>", "late.xml": "<a>"})
		w.run(3, "harvest", "run", name+".yaml")
		s.outcome(discard, fmt.Sprintf("Discarded %d rejects", count-1))
		s.awaitPage(at+"errors", "file:late.xml")
		s.post(discard, 409, "no longer open")
		s.outcome(s.awaitForm(at+"errors/discard", "errors/discard"), "Discarded 1 reject.")
	}
}

func TestConsoleReplaysOnlyWhatItCounted(t *testing.T) {
	const at = "/flows/flow/errors"
	w := newWorkspace(t)
	w.write("flow.yaml", `
every: "@yearly"
stages:
  dump:  {use: extract-zip, files: "*.zip", source-name: dump, content-type: application/json}
  pass:  {use: transform-jq, from: dump, jq: .}
  files: {use: file-writer, from: pass, out-dir: out}`)
	w.zip("first.zip", map[string]string{"early.json": "{"})
	w.run(3, "harvest", "run", "flow.yaml")
	s := w.serve("flow.yaml")
	replay := s.awaitForm(at+"/replay", "errors/replay")
	w.zip("second.zip", map[string]string{"late.json": "{"})
	w.run(3, "harvest", "run", "flow.yaml")
	s.outcome(replay, "Replayed 1 record,")
	s.awaitPage(at, "file:late.json")
}

func TestConsoleRunsNoProgramUnasked(t *testing.T) {
	w := newWorkspace(t)
	w.zip("dump.zip", map[string]string{"a.xml": "<a>tides</a>"})
	w.write("copy.sh", "touch ran; exec cat")
	w.write("flow.yaml", `
every: "@yearly"
stages:
  dump:  {use: extract-zip, files: dump.zip}
  copy: {use: transform-exec, from: dump, command: sh copy.sh}
  files: {use: file-writer, from: copy, out-dir: out}`)
	w.run(0, "harvest", "run", "flow.yaml")
	w.check(os.Remove(w.path("ran")))
	const story = "/flows/flow/records?id=file:a.xml"
	s := w.serve("flow.yaml")
	if s.crawl(story); os.Remove(w.path("ran")) == nil {
		t.Error("looking at the pages ran the program")
	}
	s.post(story, 200, "The result")
	s.awaitPage(story, "What the flow now gives")
	w.check(os.Remove(w.path("ran")))
}
