// Command redact is a whole stage written in Go: it takes e-mail addresses out
// of records. Try it with
//
//	echo '{"body":"<a>desk@example.org</a>"}' | go run ./examples/redact --broker -
package main

import (
	"context"
	"regexp"

	"harvest/pkg/app"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

type settings struct {
	With string `setting:"with" help:"what to write in place of an address"`
}

type redactor struct{ with []byte }

var address = regexp.MustCompile(`[\w.+-]+@[\w-]+(\.[\w-]+)+`)

func (r redactor) Transform(_ context.Context, in *record.Record) ([]*record.Record, error) {
	return []*record.Record{{Body: address.ReplaceAllLiteral(in.Body, r.with)}}, nil
}

var kind = stage.NewTransform(
	stage.Spec{Name: "redact", Summary: "Take e-mail addresses out of records."},
	settings{With: "[removed]"},
	func(_ context.Context, s settings, _ stage.Env) (stage.Transform, error) {
		return redactor{with: []byte(s.With)}, nil
	})

func main() { app.Main(kind) }
