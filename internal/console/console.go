// Package console is the web console of harvest serve. Its pages are made on the
// server, by the code that the commands call; the script only keeps them current.
//
// It has no guard of its own: serve it through package listen.
package console

import (
	"context"
	"embed"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"harvest/internal/flow"
	"harvest/internal/history"
	"harvest/internal/preview"
	"harvest/internal/schedule"
	"harvest/internal/stores"
)

// Flow is a flow that is served or, without a Name, stores that no flow names.
type Flow struct {
	Name string
	// Stores may change with the flow's file.
	Stores func() *stores.Settings
	// Plan reads the flow's file as it is now. It may come with an error that lists its mistakes.
	Plan func() (*flow.Plan, error)
	// Rehearse calls use with the flow as it is now, opened.
	Rehearse func(ctx context.Context, use func(preview.Flow, preview.Options) error) error
	State    func() schedule.State
	// RunNow starts a run, and does not wait for it.
	RunNow func() error
}

// Console is an http.Handler. Close it once no request is under way.
type Console struct {
	mux   *http.ServeMux
	sites []*site
	log   *slog.Logger

	// lifetime ends the jobs.
	lifetime context.Context
	end      func()
	jobs     sync.WaitGroup

	secretsMutex sync.Mutex
	secrets      []string
	hider        atomic.Pointer[strings.Replacer]
	aliases      aliases
}

//go:embed assets templates
var files embed.FS

// New needs at least one Flow. It opens nothing until a page is asked for.
// No page shows any of secrets, or those of the flows' stages.
func New(flows []Flow, secrets []string, log *slog.Logger) *Console {
	c := &Console{mux: http.NewServeMux(), log: log}
	c.lifetime, c.end = context.WithCancel(context.Background())
	c.hider.Store(history.Hider(nil))
	c.learnSecrets(secrets)
	for _, f := range flows {
		s := newSite(c, f)
		c.sites = append(c.sites, s)
		_, _ = s.plan() // For its secrets. The flow's page shows any mistake.
	}
	c.route()
	return c
}

func (c *Console) route() {
	c.mux.Handle("GET /{$}", http.RedirectHandler(c.sites[0].at(""), http.StatusSeeOther))
	for _, name := range []string{"console.css", "console.js", "icon.svg"} {
		c.mux.HandleFunc("GET /assets/"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "private, max-age=300")
			http.ServeFileFS(w, r, files, "assets/"+name)
		})
	}
	for pattern, handle := range map[string]func(*visit) (*page, error){
		"GET {$}": showFlow, "POST run": runNow,
		"GET runs": showRuns, "GET runs/{run}": showRun,
		"GET errors": showCauses, "GET errors/cause": showCause, "GET errors/list.csv": sendRejects,
		"GET errors/reject": showReject, "GET errors/fix": showEditor, "POST errors/fix": fixReject,
		"GET errors/replay": askTo("replay"), "POST errors/replay": replay,
		"GET errors/discard": askTo("discard"), "POST errors/discard": discard, "POST errors/tidy": tidy,
		"GET records": showStory, "POST records": makeResults,
		"GET preview": showPreview, "POST preview": startPreview, "POST preview/cancel": cancelPreview,
		"GET held": showHeld, "GET held/source": showHeldSource, "GET held/list.txt": sendHeld, "POST held/confirm": confirmHeld,
		"GET services": showServices, "POST services": steer,
		"GET settings": showSettings, "POST settings": editSettings, "POST settings/commit": commitSettings, "POST settings/discard": discardEdit,
		"GET settings/versions/{version}": showVersion, "POST settings/versions/{version}": rollBack,
	} {
		method, path, _ := strings.Cut(pattern, " ")
		section, _, _ := strings.Cut(strings.TrimSuffix(path, "{$}"), "/")
		c.mux.Handle(method+" /flows/{flow}/"+path, c.handler(section, handle))
	}
	c.mux.Handle("GET /", c.handler("none", func(*visit) (*page, error) { return nil, errNoPage }))
}

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxForm has room for the largest text that can be edited, twice, and percent-encoded.
const maxForm = 32 << 20

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Frame-Options": "DENY", "Cache-Control": "private, no-cache",
		"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		// With no-referrer a form's Origin would be null, which the guard refuses.
		"Referrer-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	c.mux.ServeHTTP(w, r)
}

// Close ends the work in the background, which leaves nothing half done.
func (c *Console) Close() {
	c.end()
	c.jobs.Wait()
	for _, s := range c.sites {
		s.pages.close()
		s.chores.close()
	}
}
