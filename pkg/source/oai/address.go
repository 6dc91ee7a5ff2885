package oai

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"harvest/pkg/internal/remote"
)

// address is where a repository is, and how to be let in.
type address struct {
	// base is fit to show. It lacks the query, which may hold a key.
	base *url.URL
	// shown is base as text, and sourceName the default name of the source.
	shown, sourceName string
	query             url.Values
	// private holds the headers that only this host may see.
	private http.Header
	secrets []string
}

// shortestSecret keeps a value such as "oai" from being blanked out of messages.
const shortestSecret = 6

// parseAddress never quotes text, which may hold a password.
func parseAddress(text string) (address, error) {
	plain, rawQuery, _ := strings.Cut(text, "?")
	base, user, err := remote.ParseBase(plain)
	if err != nil {
		return address{}, err
	}
	if strings.HasSuffix(plain, "/") {
		base.Path += "/" // Servers tell the two apart.
	}
	a := address{base: base, shown: base.String(), sourceName: base.Host + strings.TrimRight(base.Path, "/"), private: http.Header{}}
	if a.query, err = url.ParseQuery(rawQuery); err != nil || strings.Contains(rawQuery, "@") && user == nil && base.Path == "" {
		return address{}, errors.New("its query is not name=value pairs; percent-encode a password")
	}
	// People paste the address of the Identify page.
	a.query.Del("verb")
	if a.query.Has("resumptionToken") {
		return address{}, errors.New("leave resumptionToken out of it")
	}
	for argument, setting := range map[string]string{"metadataPrefix": "metadata-prefix", "set": "set", "from": "oai-from",
		"until": "oai-until", "identifier": "get"} {
		if a.query.Has(argument) {
			return address{}, fmt.Errorf("leave %s out of it, and give %s instead", argument, setting)
		}
	}
	for _, values := range a.query {
		for _, value := range values {
			if len(value) >= shortestSecret {
				a.secrets = append(a.secrets, value, url.QueryEscape(value))
			}
		}
	}
	if password, _ := user.Password(); user != nil {
		a.logIn(user.Username(), password)
	}
	return a, nil
}

func (a *address) logIn(user, password string) {
	token := remote.BasicToken(user + ":" + password)
	a.private.Set("Authorization", "Basic "+token)
	a.secrets = append(a.secrets, token, password)
}

// addHeaders takes lines of the form "Name: value".
func (a *address) addHeaders(lines string) error {
	added := http.Header{}
	if err := remote.AddHeaders(added, lines); err != nil {
		return err
	}
	for name, values := range added {
		a.private[name] = append(a.private[name], values...)
		for word := range strings.FieldsSeq(strings.Join(values, " ")) {
			if len(word) >= shortestSecret {
				a.secrets = append(a.secrets, word)
			}
		}
	}
	return nil
}

// key tells the repository from any other.
func (a address) key() string {
	if len(a.query) == 0 {
		return a.sourceName
	}
	return fmt.Sprintf("%s?%.6x", a.sourceName, sha256.Sum256([]byte(a.query.Encode())))
}

// trusts reports whether credentials may go to target.
func (a address) trusts(target *url.URL) bool { return remote.Trusts(a.base, target) }

// request returns the URL that asks query.
func (a address) request(query url.Values) string {
	// Some servers look for the verb first, and some do not read + as a space.
	text := "verb=" + query.Get("verb")
	rest := url.Values{}
	for _, part := range []url.Values{a.query, query} {
		for name, values := range part {
			rest[name] = values
		}
	}
	if rest.Del("verb"); len(rest) > 0 {
		text += "&" + strings.ReplaceAll(rest.Encode(), "+", "%20")
	}
	return a.shown + "?" + text
}

var (
	lineEnd = regexp.MustCompile(`\r\n?|\n`)
	comment = regexp.MustCompile(`(^|\s)#.*`)
)

func (s Settings) addresses() (addresses []address, err error) {
	// oai-url-file holds one address a line, and perhaps comments.
	for i, text := range lineEnd.Split(strings.Join(s.URLs, "\n"), -1) {
		if text = strings.TrimSpace(comment.ReplaceAllString(text, "")); text == "" {
			continue
		}
		a, err := parseAddress(text)
		if err != nil {
			return nil, fmt.Errorf("oai-url, address %d: %w", i+1, err)
		}
		if !slices.ContainsFunc(addresses, func(b address) bool { return a.key() == b.key() }) {
			addresses = append(addresses, a)
		}
	}
	if len(addresses) == 0 {
		return nil, errors.New("oai-url holds no address")
	}
	hasLogin := s.Username != "" || s.Password != ""
	for i := range addresses {
		a := &addresses[i]
		if (hasLogin || len(s.Headers) > 0) && !addresses[0].trusts(a.base) {
			return nil, errors.New("oai-username, oai-password and oai-header would go to several servers; " +
				"give each server a stage of its own, or put its user and password in its address")
		}
		if hasLogin {
			a.logIn(s.Username, s.Password)
		}
		if err := a.addHeaders(strings.Join(s.Headers, "\n")); err != nil {
			return nil, fmt.Errorf("oai-header: %w", err)
		}
	}
	return addresses, nil
}
