// Package inbox is the extract-http stage: it queues the records that others
// post to it, and answers once they are durable.
package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"golang.org/x/sync/semaphore"

	"harvest/internal/listen"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// Settings configures the stage.
type Settings = listen.Settings

// Kind returns the extract-http stage.
func Kind() stage.Kind {
	return stage.NewSource(stage.Spec{
		Name:        "extract-http",
		Summary:     "Queue the records that others POST",
		Tag:         "posted",
		ContentType: "application/xml",
	}, Settings{Address: "127.0.0.1:8470"}, func(_ context.Context, settings Settings, env stage.Env) (stage.Source, error) {
		server, err := listen.New(settings)
		return &source{server, env.Log}, err
	})
}

const (
	maxRequest = record.MaxBody
	maxLines   = 100_000
	// maxHeld is how many bytes of requests are read at once. Others wait.
	maxHeld = 4 * maxRequest
)

type source struct {
	server *listen.Server
	log    *slog.Logger
}

func (*source) IsEndless() bool { return true }

// Shape implements stage.Shaped. Under a new id-prefix, no deletion would reach an old id.
func (*source) Shape() stage.Shape {
	return stage.Shape{Place: "posted", Settings: "id-prefix",
		HowToSweep: "harvest remove --source NAME, run the sinks, give the same with --restore, and have the records sent again"}
}

// storeShape needs a listing, which has no other use here.
func storeShape(out stage.Output) error {
	listing, err := out.Listing("", "posted")
	if err != nil {
		return err
	}
	return cmp.Or(listing.Reset(""), out.Flush())
}

func (s *source) Read(ctx context.Context, out stage.Output) error {
	if err := storeShape(out); err != nil {
		return err
	}
	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	in := &inbox{out: out, fail: fail, room: semaphore.NewWeighted(maxHeld)}
	routes := http.NewServeMux()
	routes.Handle("POST /records", in.handler(readRecord))
	routes.Handle("DELETE /records", in.handler(readDeletion))
	routes.Handle("POST /lines", in.handler(readLines))
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "use POST /records?id=ID, DELETE /records?id=ID or POST /lines", http.StatusNotFound)
	})
	if err := s.server.Serve(serving, routes, s.log); err != nil {
		return err
	}
	return context.Cause(serving)
}

type inbox struct {
	out  stage.Output
	fail context.CancelCauseFunc
	room *semaphore.Weighted
}

// handler queues all of a request's records or, if one is bad, none: their
// sender is there to be told.
func (in *inbox) handler(read func(*http.Request) ([]*record.Record, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		size := r.ContentLength
		if size > maxRequest {
			refuse(w, new(http.MaxBytesError))
			return
		} else if size < 0 {
			size = maxRequest
		}
		if in.room.Acquire(r.Context(), size) != nil {
			panic(http.ErrAbortHandler)
		}
		defer in.room.Release(size)
		r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
		records, err := read(r)
		if err != nil {
			refuse(w, err)
			return
		}
		if err := in.queue(records); err != nil {
			in.fail(err)
			w.Header().Set("Retry-After", "5")
			http.Error(w, "the records may not have been queued; send them again", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprintf(w, "{\"queued\":%d}\n", len(records))
	}
}

func (in *inbox) queue(records []*record.Record) error {
	for _, r := range records {
		if err := in.out.Emit(r); err != nil {
			return err
		}
	}
	return in.out.Flush()
}

func refuse(w http.ResponseWriter, cause error) {
	status := http.StatusBadRequest
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](cause); isTooLarge {
		status, cause = http.StatusRequestEntityTooLarge, fmt.Errorf("the limit for a request is %d MiB", maxRequest>>20)
	} else if errors.Is(cause, errWrapped) {
		status = http.StatusUnsupportedMediaType
	}
	http.Error(w, "nothing was queued: "+cause.Error(), status)
}
