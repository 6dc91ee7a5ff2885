package enrich

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"harvest/internal/redact"
	"harvest/pkg/internal/remote"
	"harvest/pkg/outage"
	"harvest/pkg/record"
)

const (
	maxRedirects = 5
	callTimeout  = time.Minute
	// tries is how often an address that may be at fault is asked for.
	tries      = 3
	firstPause = 100 * time.Millisecond
	// shortestSecret keeps a token like "1" from being blotted out of replies.
	shortestSecret = 8
)

// api asks the service, and tells its outages from what a record has caused.
type api struct {
	origin  *url.URL
	header  http.Header
	secrets []string
	// redactor is nil if replies have no secret to lose.
	redactor *strings.Replacer
	// unquotable is the secrets, and whatever else in the settings may be one.
	unquotable []string
	elsewhere  []*url.URL
	transport  *http.Transport
	pace       *pace
	// witness is an address that has been answered well.
	witness atomic.Pointer[string]
}

func newAPI(address *template, settings Settings, threads int) (*api, error) {
	a := &api{origin: address.origin, header: http.Header{"User-Agent": {"Harvest"}},
		transport: remote.NewTransport(threads, nil), pace: newPace(settings.Rate)}
	if settings.Token != "" {
		a.secrets = []string{settings.Token, escape(settings.Token)}
	}
	if long := slices.DeleteFunc(slices.Clone(a.secrets), isShort); len(long) > 0 {
		a.redactor = redact.Secrets(long)
	}
	for name, value := range settings.Headers {
		value, err := withToken(value, settings.Token)
		if err != nil {
			return nil, fmt.Errorf("request-header %s: %w", name, err)
		}
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New("request-header: a name or a value has a character that HTTP does not allow")
		}
		a.header.Set(name, value)
	}
	a.unquotable = slices.Concat(a.secrets, possibleKeys(settings))
	for _, text := range settings.AllowURLs {
		prefix, _, err := remote.ParseBase(text)
		if err != nil {
			return nil, fmt.Errorf("allow-url: %w", err)
		}
		a.elsewhere = append(a.elsewhere, prefix)
	}
	return a, nil
}

// possibleKeys lists the words that the settings put in each request's query
// and headers. Some are plain, as "application/json" is, so replies keep them.
func possibleKeys(settings Settings) (keys []string) {
	_, query, _ := strings.Cut(settings.URL, "?")
	for pair := range strings.SplitSeq(query, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		plain, _ := url.QueryUnescape(value) // It is then too short.
		keys = append(keys, value, plain)
	}
	for _, value := range settings.Headers {
		keys = append(keys, strings.Fields(value)...)
	}
	return slices.DeleteFunc(keys, isShort)
}

func isShort(secret string) bool { return len(secret) < shortestSecret }

// doubtfulError is a failure that one address may cause, or a broken service.
type doubtfulError struct{ error }

func isDoubtful(err error) bool { return errors.As(err, new(doubtfulError)) }

// fetch returns a reply that is worth keeping, an outage, an unwitnessedError, or why to reject the record.
func (a *api) fetch(ctx context.Context, address string) (*reply, error) {
	found, err := a.ask(ctx, address)
	for try := 1; try < tries && isDoubtful(err); try++ {
		if err := outage.Sleep(ctx, firstPause<<try); err != nil {
			return nil, err
		}
		found, err = a.ask(ctx, address)
	}
	if !isDoubtful(err) {
		return found, err
	}
	// It is the record's fault only if the service answers another, and still not this.
	witness := a.witness.Load()
	if witness == nil {
		return nil, unwitnessedError{err}
	}
	if _, failure := a.ask(ctx, *witness); failure == nil {
		return a.ask(ctx, address)
	}
	return nil, outage.Mark(err)
}

func isAbsent(status int) bool {
	return status == http.StatusNotFound || status == http.StatusGone || status == http.StatusNoContent
}

var outageStatuses = []int{
	http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests,
	http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

func (a *api) ask(ctx context.Context, address string) (*reply, error) {
	got, err := a.follow(ctx, address)
	if err != nil {
		return nil, err
	}
	found := &reply{status: got.Status, fetched: time.Now()}
	switch {
	case isAbsent(got.Status):
		return found, nil
	case slices.Contains(outageStatuses, got.Status), got.Status >= http.StatusBadRequest && got.RetryAfter() > 0:
		a.pace.pause(got.RetryAfter())
		return nil, got.Outage("url-template", "api-token and request-header")
	case got.IsRedirect():
		return nil, doubtfulError{fmt.Errorf("%s; allow-url can allow it", got)}
	case got.Status == http.StatusForbidden, got.Status >= http.StatusInternalServerError, got.Status/100 == 2 && got.IsPage():
		return nil, doubtfulError{errors.New(got.String())}
	case got.Status/100 != 2:
		return nil, errors.New(got.String())
	case len(got.Body) >= record.MaxBody:
		return nil, fmt.Errorf("the reply exceeds the limit of %d MiB", record.MaxBody>>20)
	}
	found.contentType, found.body = strings.ToValidUTF8(got.Header.Get("Content-Type"), ""), got.Body
	// An API may quote the request, as in a link to itself.
	if a.redactor != nil {
		found.body = []byte(a.redactor.Replace(string(found.body)))
	}
	if _, err := found.content(); err != nil {
		return nil, doubtfulError{errors.New(got.Quote(err.Error()))}
	}
	a.witness.Store(&address)
	return found, nil
}

// follow returns the first reply that is no redirect to an allowed address.
func (a *api) follow(ctx context.Context, address string) (*remote.Reply, error) {
	next, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the address is not a URL")
	}
	for header, redirects := a.header, 0; ; redirects++ {
		if err := a.pace.wait(ctx); err != nil {
			return nil, err
		}
		client := remote.Client{Base: &url.URL{Scheme: next.Scheme, Host: next.Host}, Send: a.transport.RoundTrip, Secrets: a.unquotable,
			Timeout: callTimeout}
		got, err := client.Do((&http.Request{Method: http.MethodGet, URL: next, Header: header}).WithContext(ctx))
		if err != nil || !got.IsRedirect() || redirects == maxRedirects {
			return got, err
		}
		if next, err = next.Parse(got.Header.Get("Location")); err != nil || !a.mayVisit(next) {
			return got, nil
		}
		if !isUnder(next, a.origin) {
			// Any header of the user's may be a credential.
			header = http.Header{"Accept": a.header["Accept"], "User-Agent": a.header["User-Agent"]}
		}
	}
}

func (a *api) mayVisit(target *url.URL) bool {
	carriesSecret := slices.ContainsFunc(a.secrets, func(secret string) bool {
		return secret != "" && strings.Contains(target.String(), secret)
	})
	return isUnder(target, a.origin) ||
		!carriesSecret && slices.ContainsFunc(a.elsewhere, func(prefix *url.URL) bool { return isUnder(target, prefix) })
}

func isUnder(target, prefix *url.URL) bool {
	return target.Scheme == prefix.Scheme && strings.EqualFold(target.Host, prefix.Host) && target.User == nil &&
		strings.HasPrefix(target.Path+"/", prefix.Path+"/") && !climbs(target.EscapedPath())
}
