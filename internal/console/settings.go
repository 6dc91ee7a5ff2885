package console

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"harvest/internal/live"
	"harvest/internal/services"
)

type settingsView struct {
	Edit, Active live.Version
	Pending      changes
	History      []live.Version
	MoreHistory  int
	// Followers are the running stages that have live settings.
	Followers []services.Service

	// The rest is about the value at Path in the edit.
	Path   string
	Crumbs []link
	// Shape is object, list, text or other.
	Shape    string
	Children []child
	More     int
	Editor   editor
	// Problem is why the form that was Sent was not taken.
	Problem error
	Sent    sent
}

type child struct{ Name, Path, Summary string }

// editor is the form for a whole value. Base is a digest of what the value was or,
// for the whole tree, which is merged, its JSON.
type editor struct {
	Text, Base string
	// Unfit says why there is no Text.
	Unfit string
	// Masked is for a text that may hold a secret, which can only be typed anew.
	Masked string
}

type changes struct {
	Shown []live.Change
	Total int
}

const (
	shownChildren = 100
	shownChanges  = 200
	shownVersions = 30
)

func firstChanges(all []live.Change) changes {
	return changes{all[:min(len(all), shownChanges)], len(all)}
}

func (v *visit) withSettings(use func(*live.Store) error) error {
	return v.pages.withSettings(v.ctx, use)
}

func showSettings(v *visit) (*page, error) {
	view, err := v.settingsView()
	return &page{template: "settings", title: "Settings", data: view}, err
}

func (v *visit) settingsView() (view settingsView, err error) {
	path, err := v.console.readPath(v.FormValue("path"))
	if err != nil {
		return view, err
	}
	edit := live.Snapshot{Tree: map[string]any{}}
	err = v.withSettings(func(store *live.Store) error {
		active, err := store.Read(v.ctx, live.Active)
		if err == nil {
			edit, err = store.Read(v.ctx, live.Edit)
		}
		if err == nil {
			view.Active, view.Pending = active.Version, firstChanges(live.Diff(active.Tree, edit.Tree))
			view.History, err = store.List(v.ctx)
		}
		return err
	})
	if orEmpty(err) != nil {
		return view, err
	}
	view.Edit, view.History = edit.Version, slices.DeleteFunc(view.History, func(h live.Version) bool { return h.State == live.StateEdit || h.Number == 0 })
	if v.FormValue("history") == "" && len(view.History) > shownVersions {
		view.History, view.MoreHistory = view.History[:shownVersions], len(view.History)-shownVersions
	}
	value, err := path.Select(edit.Tree)
	if errors.Is(err, live.ErrMissing) && v.Method == "POST" {
		// What was typed must still be shown.
		path, value, err = live.Path{}, edit.Tree, nil
	}
	if err != nil {
		return view, err
	}
	view.show(v, path, value)
	view.Followers, err = v.services(v.ctx)
	view.Followers = slices.DeleteFunc(view.Followers, func(s services.Service) bool {
		return !s.Listens() || s.SettingsVersion == 0 && s.SettingsProblem == ""
	})
	return view, err
}

func (s *settingsView) show(v *visit, path live.Path, value any) {
	s.Path = v.console.writePath(path)
	for above := path; !above.IsRoot(); above = parentOf(above) {
		name := strings.TrimPrefix(strings.TrimPrefix(above.String(), parentOf(above).String()), ".")
		s.Crumbs = slices.Insert(s.Crumbs, 0, link{Text: name, To: v.at("settings", "path", v.console.writePath(above)), IsCurrent: len(s.Crumbs) == 0})
	}
	add := func(name, key string, value any) {
		if len(s.Children) == shownChildren {
			s.More++
		} else {
			s.Children = append(s.Children, child{name, v.console.writePath(path.Child(key)), summarise(value)})
		}
	}
	s.Shape, s.Editor = "other", editor{Text: live.Indented(value), Base: digestOf(value)}
	switch value := value.(type) {
	case map[string]any:
		s.Shape = "object"
		for _, key := range slices.Sorted(maps.Keys(value)) {
			add(key, key, value[key])
		}
	case []any:
		s.Shape = "list"
		for i, item := range value {
			add("Item "+strconv.Itoa(i+1), strconv.Itoa(i), item)
		}
	case string:
		// A browser would change the line ends of any other.
		if !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' }) {
			s.Shape, s.Editor.Text = "text", value
		}
	}
	switch masked := v.console.hideInSettings(s.Editor.Text); {
	case len(s.Editor.Text) > mostEdited:
		s.Editor.Text, s.Editor.Unfit = "", "This is too large to edit as a whole. Open a part of it, or use harvest settings."
	case masked != s.Editor.Text && s.Shape == "text":
		s.Editor.Text, s.Editor.Masked = "", masked
	case masked != s.Editor.Text:
		s.Editor.Text, s.Editor.Unfit = "", "This may hold a secret, so it cannot be edited as a whole. Open a part of it, or use harvest settings."
	case path.IsRoot():
		s.Editor.Base = live.Compact(value)
	}
}

func digestOf(value any) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(live.Compact(value)))) }

// parentOf returns the longest path that path goes on from.
func parentOf(path live.Path) live.Path {
	text := path.String()
	for at := len(text) - 1; at > 0; at-- {
		if text[at] == '.' || text[at] == '|' {
			if parent, err := live.ParsePath(text[:at]); err == nil && parent.String() == text[:at] {
				return parent
			}
		}
	}
	return live.Path{}
}

func summarise(value any) string {
	switch value := value.(type) {
	case string:
		if value != "" {
			return value
		}
	case []any:
		if len(value) > 10 {
			return count(len(value), "item")
		}
	case map[string]any:
		if len(value) > 10 {
			return count(len(value), "name")
		}
	}
	return live.Compact(value)
}

type versionView struct {
	live.Version
	Active live.Version
	// Made are the changes from its parent, and Undo those that rolling back to it would make.
	Made, Undo changes
	// HasParent is false if that has been dropped.
	HasParent bool
	Tree      listing
}

func showVersion(v *visit) (*page, error) {
	number, err := live.ParseVersion(v.PathValue("version"))
	if err != nil {
		return nil, errNoPage
	}
	var view versionView
	err = v.withSettings(func(store *live.Store) error {
		shown, err := store.Read(v.ctx, number)
		if err != nil {
			return err
		}
		active, err := store.Read(v.ctx, live.Active)
		if err != nil {
			return err
		}
		parent := live.Snapshot{Tree: map[string]any{}}
		if shown.Parent != 0 {
			parent, err = store.Read(v.ctx, shown.Parent)
		}
		view = versionView{Version: shown.Version, Active: active.Version, Undo: firstChanges(live.Diff(active.Tree, shown.Tree)), HasParent: err == nil,
			Tree: v.console.list("The settings", []byte(v.console.hideInSettings(live.Indented(shown.Tree))), mostLines)}
		if errors.Is(err, live.ErrMissing) {
			return nil
		}
		view.Made = firstChanges(live.Diff(parent.Tree, shown.Tree))
		return err
	})
	return &page{template: "version", title: "Settings, version " + strconv.FormatInt(view.Number, 10), data: view}, err
}
