package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"harvest/internal/live"
)

// sent is a form that changes the edit.
type sent struct {
	// Do is add, save or remove, and As is text or json.
	Do, As, Name, Value string
	// Base is the editor's.
	Base string
}

// request is by the name that was given with the token, if there was one.
func (v *visit) request() live.Request {
	name, _, _ := v.BasicAuth()
	return live.Request{Author: cmp.Or(v.console.hide(name), "console"), Description: v.FormValue("description"), IfMatch: v.FormValue("tag")}
}

func editSettings(v *visit) (*page, error) {
	form := sent{v.FormValue("do"), v.FormValue("as"), v.FormValue("name"), v.FormValue("value"), v.FormValue("base")}
	path, err := v.console.readPath(v.FormValue("path"))
	if err == nil {
		_, err = v.pages.database(v.ctx, true)
	}
	if err == nil {
		err = v.withSettings(func(store *live.Store) (err error) {
			// Somebody else's change elsewhere is no reason to refuse.
			for range 5 {
				if err = form.apply(v.ctx, store, v.request(), path); !errors.Is(err, live.ErrStale) {
					break
				}
			}
			return err
		})
	}
	if err != nil {
		view, failure := v.settingsView()
		view.Problem, view.Sent = err, form
		if form.Do == "save" && view.Path == v.console.writePath(path) {
			// Text that could not be read is still a change to what its author saw.
			if view.Editor.Text = form.Value; statusOf(err) != http.StatusConflict {
				view.Editor.Base = form.Base
			}
		}
		return &page{template: "settings", title: "Settings", data: view, status: statusOf(err)}, failure
	}
	if form.Do == "remove" {
		path = parentOf(path)
	}
	return v.tellOf(v.at("settings", "path", v.console.writePath(path)), "Saved in the draft. Stages see it once you commit.")
}

func (v *visit) tellOf(next, done string) (*page, error) {
	return v.act("", next, func(context.Context) (notice, error) { return notice{Text: done}, nil })
}

func (f sent) apply(ctx context.Context, store *live.Store, request live.Request, path live.Path) error {
	edit, err := store.Read(ctx, live.Edit)
	if err != nil {
		return err
	}
	present, err := path.Select(edit.Tree)
	if err != nil {
		return err
	}
	operation, err := f.operation(path, present)
	if request.IfMatch = edit.Tag; err == nil {
		_, err = store.Apply(ctx, request, operation)
	}
	return err
}

var errOvertaken = refusal{http.StatusConflict, "somebody has changed this since you opened it, so nothing was saved; " +
	"the draft shows what it is now, and saving again replaces that"}

func (f sent) operation(path live.Path, present any) (_ live.Operation, err error) {
	var value any = f.Value
	if f.As != "text" && f.Do != "remove" {
		if value, err = live.Decode(strings.NewReader(f.Value)); err != nil {
			return nil, err
		}
	}
	switch {
	case f.Do == "add":
		return f.addition(path, present, value)
	case f.Do == "save" && path.IsRoot():
		base, err := live.Decode(strings.NewReader(f.Base))
		return live.Import{Tree: value, Base: base}, err
	case f.Base != digestOf(present):
		return nil, errOvertaken
	case f.Do == "save":
		return live.Set{Path: path, Value: value}, nil
	case f.Do == "remove":
		return live.Delete{Paths: []live.Path{path}}, nil
	}
	return nil, errNoPage
}

func (f sent) addition(path live.Path, present, value any) (live.Operation, error) {
	switch present := present.(type) {
	case []any:
		return live.Set{Path: path, Value: append(present, value)}, nil
	case map[string]any:
		name := strings.TrimSpace(f.Name)
		if _, isTaken := present[name]; isTaken || name == "" {
			return nil, refusal{http.StatusConflict, "give a name that is not here yet; to change a value, open it"}
		}
		return live.Set{Path: path.Child(name), Value: value}, nil
	}
	return nil, errOvertaken
}

// changeVersions does something to what the sender was shown, or nothing.
func (v *visit) changeVersions(change func(*live.Store, live.Request) (done string, err error)) (*page, error) {
	request, done := v.request(), ""
	err := live.ErrStale
	if request.IfMatch != "" {
		err = v.withSettings(func(store *live.Store) (err error) {
			done, err = change(store, request)
			return err
		})
	}
	if errors.Is(err, live.ErrStale) {
		return nil, refusal{http.StatusConflict, "somebody has changed the settings since you looked, so nothing was done; look at them again"}
	} else if err != nil {
		return nil, err
	}
	return v.tellOf(v.at("settings"), done)
}

func commitSettings(v *visit) (*page, error) {
	return v.changeVersions(func(store *live.Store, request live.Request) (string, error) {
		result, err := store.Commit(v.ctx, request)
		return fmt.Sprintf("Committed. Version %d is active.", result.Number), err
	})
}

func discardEdit(v *visit) (*page, error) {
	return v.changeVersions(func(store *live.Store, request live.Request) (string, error) {
		_, err := store.Drop(v.ctx, request, live.Edit)
		return "Discarded the draft.", err
	})
}

func rollBack(v *visit) (*page, error) {
	number, err := live.ParseVersion(v.PathValue("version"))
	if err != nil {
		return nil, errNoPage
	}
	return v.changeVersions(func(store *live.Store, request live.Request) (string, error) {
		result, err := store.Rollback(v.ctx, request, number)
		done := fmt.Sprintf("Rolled back. Version %d is active again.", result.Number)
		if result.SetAside != 0 {
			done += fmt.Sprintf(" The draft collided with it, and is kept as version %d.", result.SetAside)
		}
		return done, err
	})
}
