package live

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Path names a part of a tree. The zero Path is the whole.
type Path struct{ steps []step }

// step is a key or, in a list, a position; or it picks the items whose field key has value.
type step struct {
	key, value string
	isPick     bool
}

// ParsePath reads keys joined by dots, each of which may be followed by picks:
// providers|kind:oai.url. A key, field or value that holds punctuation is
// written as a JSON string, or with a backslash before each such character.
func ParsePath(text string) (Path, error) {
	if len(text) > MaxText {
		return Path{}, refuse(ErrTooLarge, "a path may have no more than %d bytes", MaxText)
	} else if !utf8.ValidString(text) {
		return Path{}, refuse(ErrInvalid, "the path %q is not UTF-8", text)
	}
	var p Path
	for rest := text; rest != ""; {
		if len(p.steps) == MaxDepth {
			return Path{}, errTooDeep
		}
		var s step
		var err error
		if len(p.steps) == 0 && rest[0] != '|' {
			s.key, rest, err = cutName(rest, ".|")
		} else {
			s, rest, err = cutStep(rest)
		}
		if err != nil {
			return Path{}, refuse(ErrInvalid, "the path %q: %v", text, err)
		}
		p.steps = append(p.steps, s)
	}
	return p, nil
}

func cutStep(text string) (s step, rest string, err error) {
	if s.isPick = text[0] == '|'; !s.isPick {
		s.key, rest, err = cutName(text[1:], ".|")
		return s, rest, err
	}
	if s.key, rest, err = cutName(text[1:], ":|"); err != nil || !strings.HasPrefix(rest, ":") {
		return s, "", errors.New("write a pick as |field:value")
	}
	s.value, rest, err = cutName(rest[1:], ".|")
	return s, rest, err
}

// cutName reads up to one of ends, or to the end.
func cutName(text, ends string) (name, rest string, err error) {
	if strings.HasPrefix(text, `"`) {
		quoted := json.NewDecoder(strings.NewReader(text))
		if quoted.Decode(&name) != nil {
			return "", "", errors.New("what starts with a quotation mark must be a whole JSON string")
		}
		if rest = text[quoted.InputOffset():]; rest != "" && !strings.Contains(ends, rest[:1]) {
			return "", "", errors.New("a dot or | must follow the closing quotation mark")
		}
		return name, rest, nil
	}
	var plain []byte
	for rest = text; rest != "" && !strings.Contains(ends, rest[:1]); rest = rest[1:] {
		if rest[0] == '\\' {
			if rest = rest[1:]; rest == "" {
				return "", "", errors.New("it ends with a backslash")
			}
		}
		plain = append(plain, rest[0])
	}
	if len(plain) == 0 {
		return "", "", errors.New(`a name is missing; write an empty one as ""`)
	}
	return string(plain), rest, nil
}

// String returns what ParsePath reads as p.
func (p Path) String() string {
	var text strings.Builder
	for i, s := range p.steps {
		switch {
		case s.isPick:
			text.WriteString("|" + writeName(s.key, ":") + ":" + writeName(s.value, "."))
		case i > 0:
			text.WriteString("." + writeName(s.key, "."))
		default:
			text.WriteString(writeName(s.key, "."))
		}
	}
	return text.String()
}

func writeName(name, end string) string {
	if name == "" || strings.ContainsAny(name, end+`|\"`) || strings.ContainsFunc(name, unicode.IsControl) {
		return Compact(name)
	}
	return name
}

// Child returns the path to a key of the object at p, or to a position in its list.
func (p Path) Child(key string) Path { return p.join(Path{[]step{{key: key}}}) }

// Map returns p with each of its keys, fields and values put through change.
func (p Path) Map(change func(string) string) Path {
	steps := slices.Clone(p.steps)
	for i, s := range steps {
		if steps[i].key = change(s.key); s.isPick {
			steps[i].value = change(s.value)
		}
	}
	return Path{steps}
}

func (p Path) join(rest Path) Path { return Path{slices.Concat(p.steps, rest.steps)} }

// IsRoot reports whether p is the whole tree.
func (p Path) IsRoot() bool { return len(p.steps) == 0 }

// HasPick reports whether p picks from a list.
func (p Path) HasPick() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.isPick })
}

func (p Path) endsWithPick() bool { return !p.IsRoot() && p.steps[len(p.steps)-1].isPick }

// ParsePaths is ParsePath for each of texts.
func ParsePaths(texts []string) (paths []Path, err error) {
	paths = make([]Path, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		paths[i], err = ParsePath(texts[i])
	}
	return paths, err
}
