package access

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harvest/pkg/internal/fileuri"
)

const limit = 10

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect reads each address. Those with a nil error must hold "ok".
func expect(t *testing.T, p *Policy, base string, cases map[string]error) {
	t.Helper()
	for address, want := range cases {
		content, err := p.Read(t.Context(), base+address)
		if !errors.Is(err, want) || want == nil && string(content) != "ok" {
			t.Errorf("%s: got %q, %v; want the error %v", address, content, err, want)
		}
	}
}

func TestFiles(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{"home/a b": "ok", "home/big": strings.Repeat("x", limit+1), "home2/other": "no"} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	for link, target := range map[string]string{"home/in": "a b", "home/out": "../home2", "home/dangling": "../gone", "alias": "home"} {
		check(t, os.Symlink(target, filepath.Join(root, link)))
	}
	p, err := New("", []string{filepath.Join(root, "alias")}, nil, limit)
	check(t, err)
	expect(t, p, fileuri.Of(root), map[string]error{
		"/home/a%20b":              nil,
		"/alias/in":                nil,
		"/home/big":                ErrTooLarge,
		"/home/missing":            fs.ErrNotExist,
		"/home2/other":             ErrForbidden,
		"/home/../home2/other":     ErrForbidden,
		"/home/%2e%2e/home2/other": ErrForbidden,
		"/home/out/other":          ErrForbidden,
		// Outside, a missing file looks like any other.
		"/home2/missing":    ErrForbidden,
		"/home/out/missing": ErrForbidden,
		"/home/dangling":    ErrForbidden,
	})
	if _, err := p.List(filepath.Join(root, "home/out"), "*"); !errors.Is(err, ErrForbidden) {
		t.Errorf("listing through a link: got %v", err)
	}
}

func TestHiddenFiles(t *testing.T) {
	home := filepath.Join(t.TempDir(), ".projects/home")
	for _, name := range []string{"a.b", ".env", ".harvest/originals/a", "sub/.git/config", ".tables/a", ".tables/.key", ".named", "..2027_01_03.1/mounted", "..secret"} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(home, name), []byte("ok"), 0o600))
	}
	for link, target := range map[string]string{"settings": ".env", "state": ".harvest", "mounted": "..data/mounted", "..data": "..2027_01_03.1"} {
		check(t, os.Symlink(target, filepath.Join(home, link)))
	}
	p, err := New("", []string{home, filepath.Join(home, ".tables"), filepath.Join(home, ".named")}, nil, limit)
	check(t, err)
	expect(t, p, fileuri.Of(home), map[string]error{
		"/a.b":                  nil,
		"/.named":               nil,
		"/mounted":              nil,
		"/..secret":             ErrForbidden,
		"/.tables/a":            nil,
		"/.tables/missing":      fs.ErrNotExist,
		"/.tables/.key":         ErrForbidden,
		"/.env":                 ErrForbidden,
		"/sub/../%2Eenv":        ErrForbidden,
		"/.harvest/originals/a": ErrForbidden,
		"/sub/.git/config":      ErrForbidden,
		"/settings":             ErrForbidden,
		"/state/originals/a":    ErrForbidden,
		"/.missing":             ErrForbidden,
		"/state/missing":        ErrForbidden,
	})
	for _, folder := range []string{".harvest/originals", "state"} {
		if _, err := p.List(filepath.Join(home, folder), "*"); !errors.Is(err, ErrForbidden) {
			t.Errorf("listing %s: got %v", folder, err)
		}
	}
	uris, err := p.List(filepath.Join(home, ".tables"), "*")
	if want := fileuri.Of(filepath.Join(home, ".tables/a")); err != nil || len(uris) != 1 || uris[0] != want {
		t.Errorf("got %v, %v; want only %s", uris, err, want)
	}
}

func TestURLs(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/open/a":
			fmt.Fprint(w, "ok")
		case "/open/big":
			fmt.Fprint(w, strings.Repeat("x", limit+1))
		case "/open/go":
			http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
		case "/open/busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/open/missing":
			http.NotFound(w, r)
		default:
			t.Errorf("a request reached %s", r.URL)
		}
	}))
	defer server.Close()
	p, err := New("", nil, []string{server.URL + "/open"}, limit)
	check(t, err)
	expect(t, p, server.URL, map[string]error{
		"/open/a":          nil,
		"/open/go?/open/a": nil,
		"/open/big":        ErrTooLarge,
		"/closed":          ErrForbidden,
		"/open/go?/closed": ErrForbidden,
	})
	for address, want := range map[string]bool{"/open/busy": true, "/open/missing": false} {
		_, err := p.Read(t.Context(), server.URL+address)
		if _, outage := errors.AsType[*UnavailableError](err); err == nil || outage != want {
			t.Errorf("%s: got %#v", address, err)
		}
	}
}

func TestUnder(t *testing.T) {
	prefix, _ := url.Parse("https://a.example/x")
	for address, want := range map[string]bool{
		"https://a.example/x":          true,
		"https://A.example/x/y?q":      true,
		"https://a.example/xy":         false,
		"http://a.example/x":           false,
		"https://a.example:8443/x":     false,
		"https://a.example.test/x":     false,
		"https://user@a.example/x":     false,
		"https://a.example/x/%2e%2e/y": false,
	} {
		if u, _ := url.Parse(address); under(u, prefix) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
}
