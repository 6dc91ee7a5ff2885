package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"harvest/internal/config"
	"harvest/internal/runner"
	"harvest/internal/stores"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

const referenceIntro = `# Settings

<!-- Made from the declarations by: go test ./cmd/harvest -update -->

Each setting has three spellings: ~--xslt-file~, ~HARVEST_XSLT_FILE~, and ~xslt-file~ in a flow. A flag beats the flow,
which beats the environment. In a flow, only process-wide settings and secrets come from the environment, and the
settings marked *lone* do not exist.

A list repeats its flag, and is separated by commas in the environment. So are name=value pairs, which are a mapping in
a flow. A *secret* can also be read from a file: add ~-file~ to its name. One marked *live* can
[follow the live settings](how-to/live-settings.md#binding-a-setting).

An empty variable counts as unset. An empty flag is [refused](how-to/operating.md#empty-values), unless it clears the
default or the variable of a stage's setting.

## Process-wide

These stand at the top level of a flow.
`

func writeSettings(page *strings.Builder, settings config.Set, inFlow config.Set) {
	page.WriteString("\n| Setting | Type | Default | Meaning |\n|---|---|---|---|\n")
	for _, s := range settings {
		if secret := settings.Find(strings.TrimSuffix(s.Name, "-file")); secret != nil && secret != s && secret.Secret {
			continue
		}
		kind, value := s.Type(), s.Default
		if s.Secret {
			kind += ", *secret*"
		}
		if s.Live {
			kind += ", *live*"
		}
		if inFlow.Find(s.Name) == nil && s.Name != "live" {
			kind += ", *lone*"
		}
		if s.Required {
			value = "required"
		} else if value != "" {
			value = "`" + value + "`"
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s |\n", s.Name, kind, value, strings.ReplaceAll(s.Help, "*", `\*`))
	}
}

func TestTheReferencePageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(referenceIntro, "~", "`"))
	shared := config.Declare(new(stores.Defaults()))
	writeSettings(&page, shared, shared)
	for _, kind := range kinds() {
		fmt.Fprintf(&page, "\n## %s\n\n%s.\n", kind.Name, kind.Summary)
		writeSettings(&page, runner.NewLone(kind).Settings, runner.NewStage("", kind).Settings.InFlow())
	}

	const path = "../../docs/settings.md"
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(path); err != nil || string(stored) != page.String() {
		t.Fatalf("docs/settings.md is out of date (%v); run: go test ./cmd/harvest -update", err)
	}
}
