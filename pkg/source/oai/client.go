package oai

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"sync"
	"time"

	"harvest/pkg/internal/remote"
	"harvest/pkg/outage"
)

const (
	maxPage = 256 << 20
	// A page that fails this often, while the server answers Identify, is broken.
	pageTries = 5
	excerpt   = 300
)

// client asks one repository one thing at a time.
type client struct {
	address
	*source
	log *slog.Logger

	turn        sync.Mutex
	lastReply   time.Time
	warnOfNoise sync.Once
}

// ask returns the answer to a request, sitting out outages. It tries a page
// that the server fails on so many times.
func (c *client) ask(ctx context.Context, query url.Values, tries int) (*page, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	var answer *page
	var last error
	policy := outage.Policy{Patience: c.patience, Log: c.log}
	err := policy.Retry(ctx, func() error {
		answer, last = c.exchange(ctx, query)
		if isBroken(last) {
			if tries--; tries > 0 || query.Get("verb") == "Identify" {
				last = outage.Mark(errors.New(last.Error()))
			} else if _, err := c.exchange(ctx, url.Values{"verb": {"Identify"}}); outage.Is(err) || isBroken(err) {
				last, tries = outage.Mark(errors.New(last.Error())), 2
			}
		}
		return last
	})
	if err != nil && (outage.Is(last) || ctx.Err() != nil) {
		return nil, serverAway{err}
	}
	return answer, err
}

func (c *client) exchange(ctx context.Context, query url.Values) (*page, error) {
	if err := outage.Sleep(ctx, time.Until(c.lastReply.Add(time.Duration(c.Delay)))); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.request(query), nil)
	if err != nil || ctx.Err() != nil {
		return nil, errors.Join(withoutURL(err), ctx.Err())
	}
	hasAnswered := false
	service := remote.Client{Base: c.base, Secrets: c.secrets, Timeout: c.Timeout, MaxReply: maxPage + 1,
		Send: func(request *http.Request) (*http.Response, error) {
			response, err := (&http.Client{Transport: c}).Do(request)
			hasAnswered = err == nil
			return response, withoutURL(err)
		}}
	reply, err := service.Do(request)
	c.lastReply = time.Now()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && hasAnswered:
		return nil, brokenPage{errors.New(err.Error())}
	case err != nil:
		return nil, err
	case len(reply.Body) > maxPage:
		return nil, fmt.Errorf("%s sent a response of more than %d MiB, which is the limit", c.base, maxPage>>20)
	}
	return c.interpret(reply, query.Get("verb"))
}

// withoutURL drops the address that net/http quotes, whose query may hold a key.
func withoutURL(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}

// RoundTrip makes each step of a chain of redirects.
func (c *client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header = http.Header{"User-Agent": {c.UserAgent}, "Accept": {"text/xml, application/xml, */*;q=0.1"}}
	if c.trusts(request.URL) {
		maps.Copy(request.Header, c.private)
	}
	return c.transport.RoundTrip(request)
}

// mayCarryRefusal reports whether servers map the protocol's errors to a status.
// Under another, such as 403, "no records" may only mean none for this client.
func mayCarryRefusal(status int) bool {
	switch status {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusNotAcceptable, http.StatusGone, http.StatusUnprocessableEntity:
		return true
	}
	return status/100 == 2 || status >= http.StatusInternalServerError
}

// interpret takes records only from a success, but the protocol's errors from some failures too.
func (c *client) interpret(reply *remote.Reply, verb string) (*page, error) {
	switch reply.Status {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return nil, reply.Outage("oai-url", "oai-username, oai-password and oai-header")
	}
	_, parameters, _ := mime.ParseMediaType(reply.Header.Get("Content-Type")) // The header is optional.
	p, err := readPage(reply.Body, verb, parameters["charset"])
	if err == nil {
		if p.date.IsZero() {
			p.date = reply.Date().UTC()
		}
		if p.noise != "" {
			c.warnOfNoise.Do(func() { c.log.Warn("the server prints text around its responses", "text", reply.Quote(p.noise)) })
		}
	}
	switch {
	case err == nil && p.refusal != nil && mayCarryRefusal(reply.Status):
		refusal := &protocolError{reply.Quote(p.refusal.code), reply.Quote(p.refusal.message), p.date}
		if p.isAnswered && len(p.items("record")) > 0 ||
			reply.Status >= http.StatusInternalServerError && !isRefusal(refusal, noRecordsMatch, badResumptionToken, idDoesNotExist, noSetHierarchy) {
			return nil, brokenPage{refusal}
		}
		return nil, refusal
	case reply.Status >= http.StatusInternalServerError:
		return nil, brokenPage{errors.New(reply.String())}
	case reply.Status/100 != 2:
		return nil, errors.New(reply.String())
	case errors.Is(err, errCutShort):
		return nil, brokenPage{fmt.Errorf("%s: %w after %d bytes", c.base, err, len(reply.Body))}
	case errors.Is(err, errNotOAI):
		return nil, fmt.Errorf("the response of %s is %w; it begins: %s", c.base, err, opening(reply))
	}
	return p, err
}

// opening blanks out the secrets before it cuts, so that no half of one remains.
func opening(reply *remote.Reply) string {
	text := []rune(reply.Quote(string(reply.Body)))
	return string(text[:min(len(text), excerpt)])
}
