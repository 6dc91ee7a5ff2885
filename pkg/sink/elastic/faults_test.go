package elastic

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"harvest/pkg/internal/esclient"
	"harvest/pkg/sink/internal/sinktest"
	"harvest/pkg/stage"
)

const indexSettings = `{"i":{"settings":{"index":{"uuid":"u"}}}}`

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func openAt(t *testing.T, url string) *sinktest.Driver {
	return sinktest.Open(t, Kind(), &Settings{URL: url, Index: "i"})
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestItemsAreJudgedOneByOne(t *testing.T) {
	items := []struct {
		status        int
		kind, verdict string
	}{
		{201, "", "made"},
		{400, "document_parsing_exception", "rejected"},
		{400, "strict_dynamic_mapping_exception", "rejected"},
		{400, "index_closed_exception", "held"},
		{403, "security_exception", "held"},
		{404, "index_not_found_exception", "held"},
		{429, "cluster_block_exception", "held"},
		{500, "i_o_exception", "held"},
		{503, "unavailable_shards_exception", "held"},
	}
	var lines []string
	for _, item := range items {
		lines = append(lines, fmt.Sprintf(`{"index":{"status":%d,"error":{"type":%q,"reason":null}}}`, item.status, item.kind))
	}
	d := openAt(t, serve(t, answer(200, `{"items":[`+strings.Join(lines, ",")+`]}`)))
	// A body that is never sent must not shift the verdicts of the rest.
	changes := []stage.Change{d.Add("unsent", "[]")}
	for i := range items {
		changes = append(changes, d.Add(fmt.Sprint(i), "{}"))
	}
	for i, result := range d.Write(changes...)[1:] {
		if got := sinktest.Verdict(result); got != items[i].verdict {
			t.Errorf("%+v was %s", items[i], got)
		}
	}
}

func TestFailedRequestIsAnOutage(t *testing.T) {
	handlers := map[string]http.HandlerFunc{
		"a page":        answer(200, "<html>Sign in</html>"),
		"too few items": answer(200, `{"items":[]}`),
		"a hang-up":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	}
	for _, status := range []int{400, 401, 403, 404, 405, 429, 500, 502, 503, 504} {
		handlers[fmt.Sprint(status)] = answer(status, `{"error":"no"}`)
	}
	for name, handler := range handlers {
		t.Run(name, func(t *testing.T) {
			d := openAt(t, serve(t, handler))
			_ = d.Fail(d.Add("a", "{}"))
			_ = d.Fail(d.Add("a", `{"s":"`+strings.Repeat("x", 2*esclient.LargeBytes)+`"}`))
			if target, err := d.Sink.Target(t.Context()); err == nil {
				t.Errorf("Target gave %+v", target)
			}
		})
	}
}

func TestOnlyAPathThatTheServerDoesNotKnowHalts(t *testing.T) {
	const noHandler = `{"error":"no handler found for uri [/books/i/_settings] and method [GET]"}`
	for name, test := range map[string]struct {
		path   string
		status int
		body   string
		halts  bool
	}{
		"a wrong path":    {"/books", 400, noHandler, true},
		"no path to mend": {"", 400, noHandler, false},
		"another refusal": {"/books", 400, `{"error":"no"}`, false},
		"another status":  {"/books", 502, noHandler, false},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := openAt(t, serve(t, answer(test.status, test.body))+test.path).Sink.Target(t.Context())
			if err == nil || errors.As(err, new(stage.HaltError)) != test.halts {
				t.Fatalf("got %#v, want an error that halts: %t", err, test.halts)
			}
			if test.halts && !strings.Contains(err.Error(), "does not know the path in es-url") {
				t.Errorf("it does not say what to mend: %v", err)
			}
		})
	}
}

func TestTooLargeRequestIsHalved(t *testing.T) {
	refusals := map[string]http.HandlerFunc{
		"413":         answer(413, ""),
		"broken pipe": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	}
	for name, refuse := range refusals {
		t.Run(name, func(t *testing.T) {
			var stored atomic.Int64
			d := openAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Method == http.MethodGet:
					answer(200, indexSettings)(w, r)
				case r.ContentLength > esclient.LargeBytes:
					refuse(w, r)
				default:
					body, _ := io.ReadAll(r.Body)
					count := bytes.Count(body, []byte("\n")) / 2
					stored.Add(int64(count))
					answer(200, `{"items":[`+strings.Join(slices.Repeat([]string{`{"index":{"status":201}}`}, count), ",")+`]}`)(w, r)
				}
			}))
			const count, giant = 40, 17
			var changes []stage.Change
			for i := range count {
				size := esclient.LargeBytes / 4
				if i == giant {
					size = 3 * esclient.LargeBytes
				}
				changes = append(changes, d.Add(fmt.Sprint(i), `{"s":"`+strings.Repeat("x", size)+`"}`))
			}
			for i, result := range d.Write(changes...) {
				if (result.Err != nil) != (i == giant) || sinktest.Verdict(result) == "held" {
					t.Errorf("document %d: %v", i, result.Err)
				}
			}
			if stored.Load() != count-1 {
				t.Errorf("%d were stored", stored.Load())
			}
		})
	}
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if token != "bWU6aHVudGVyMg==" || !strings.HasPrefix(r.URL.Path, "/es/i/") {
			scheme = "wrong"
		}
		if r.Method == http.MethodGet {
			answer(200, indexSettings)(w, r)
			return
		}
		answer(401, scheme+" "+token+" hunter2")(w, r)
	}) + "/es/"
	for _, test := range []struct {
		scheme   string
		settings Settings
	}{
		{"Basic", Settings{URL: url, Username: "me", Password: "hunter2"}},
		{"Basic", Settings{URL: strings.Replace(url, "//", "//me:hunter2@", 1)}},
		{"ApiKey", Settings{URL: url, APIKey: "me:hunter2"}},
	} {
		test.settings.Index = "i"
		d := sinktest.Open(t, Kind(), &test.settings)
		if err := d.Fail(d.Add("a", "{}")); !strings.Contains(err.Error(), test.scheme+" *** ***") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", test.scheme, err)
		}
		if target, err := d.Sink.Target(t.Context()); err != nil || target.Address != url+"i" {
			t.Errorf("got %+v, %v", target, err)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	d := openAt(t, serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP))
	if err := d.Fail(d.Add("a", "{}")); !strings.Contains(err.Error(), elsewhere) {
		t.Errorf("the error does not say where to: %v", err)
	}
}

func TestCAFile(t *testing.T) {
	server := httptest.NewTLSServer(answer(200, indexSettings))
	defer server.Close()
	if _, err := openAt(t, server.URL).Sink.Target(t.Context()); err == nil {
		t.Error("an unknown authority was trusted")
	}
	file := filepath.Join(t.TempDir(), "ca.pem")
	sinktest.Must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	if got := sinktest.Open(t, Kind(), &Settings{URL: server.URL, Index: "i", CAFile: file}).Identity(); got != "u" {
		t.Errorf("the identity is %q", got)
	}
}

func TestBadSettings(t *testing.T) {
	const url = "http://127.0.0.1:9200"
	for want, settings := range map[string]Settings{
		"http://":     {URL: "localhost:9200", Index: "i"},
		"lower case":  {URL: url, Index: "Journals"},
		"none of":     {URL: url, Index: "a,b"},
		"start with":  {URL: url, Index: "_all"},
		"not both":    {URL: url, Index: "i", APIKey: "k", Password: "p"},
		"go together": {URL: url, Index: "i", Username: "me"},
		"no PEM":      {URL: url, Index: "i", CAFile: "elastic.go"},
	} {
		if _, err := sinktest.TryOpen(t, Kind(), &settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
