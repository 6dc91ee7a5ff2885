// Package esclient is what es-writer and es-reader share: the connection to
// Elasticsearch or OpenSearch, its errors, ids, and reading a snapshot.
package esclient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"

	"harvest/pkg/internal/remote"
)

// LargeBytes is the lowest limit on a request that is in common use: nginx's.
const LargeBytes = 1 << 20

// Config says how to reach a cluster.
type Config struct {
	// Prefix is what the names of the stage's settings have before es-url and index.
	Prefix                                  string
	URL, Username, Password, APIKey, CAFile string
	Connections                             int
}

// Client calls one cluster. It is safe for concurrent use.
type Client struct {
	remote    *remote.Client
	transport *http.Transport
	prefix    string
}

// New checks the configuration, and contacts nobody.
func New(config Config) (*Client, error) {
	base, user, err := remote.ParseBase(config.URL)
	if err != nil {
		return nil, fmt.Errorf("%ses-url: %w", config.Prefix, err)
	}
	header, secrets, err := authorization(config, user)
	if err != nil {
		return nil, err
	}
	roots, err := readAuthorities(config.CAFile)
	if err != nil {
		return nil, fmt.Errorf("%ses-ca-file: %w", config.Prefix, err)
	}
	transport := remote.NewTransport(config.Connections, roots)
	client, err := elastictransport.NewClient(
		elastictransport.WithURLs(base),
		elastictransport.WithTransport(transport),
		elastictransport.WithHeader(header),
		elastictransport.WithUserAgent("harvest"),
		elastictransport.WithDisableRetry(),
	)
	if err != nil {
		return nil, err
	}
	return &Client{&remote.Client{Base: base, Send: client.Perform, Secrets: secrets}, transport, config.Prefix}, nil
}

// Close releases the connections.
func (c *Client) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}

// Address returns the URL of an index, without credentials.
func (c *Client) Address(index string) *url.URL { return c.remote.Base.JoinPath(index) }

// authorization returns the header for the credentials, and each form in which
// a reply might repeat them. Settings beat a user and password in the URL.
func authorization(config Config, inURL *url.Userinfo) (http.Header, []string, error) {
	passwordInURL, _ := inURL.Password()
	user, password := cmp.Or(config.Username, inURL.Username()), cmp.Or(config.Password, passwordInURL)
	switch key := strings.TrimSpace(config.APIKey); {
	case key != "" && (user != "" || password != ""):
		return nil, nil, fmt.Errorf("give %ses-api-key or a user and password, not both", config.Prefix)
	case key != "":
		_, secret, plain := strings.Cut(key, ":")
		if plain {
			key = remote.BasicToken(key)
		}
		return http.Header{"Authorization": {"ApiKey " + key}}, []string{key, secret}, nil
	case user != "" && password != "":
		token := remote.BasicToken(user + ":" + password)
		return http.Header{"Authorization": {"Basic " + token}}, []string{token, password, "[" + user + "]"}, nil
	case user != "" || password != "":
		return nil, nil, fmt.Errorf("%ses-username and %[1]ses-password go together: give both", config.Prefix)
	}
	return nil, nil, nil
}

func readAuthorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}

// Call makes a request. An error is an outage; a reply of any status is not an error.
func (c *Client) Call(ctx context.Context, method, path, query string, body []byte) (*remote.Reply, error) {
	address := url.URL{Path: path, RawQuery: query}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if strings.HasSuffix(path, "/_bulk") {
		request.Header.Set("Content-Type", "application/x-ndjson")
	} else if len(body) > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	if len(body) > LargeBytes {
		// The server can then say 413 rather than hang up on the body.
		request.Header.Set("Expect", "100-continue")
	}
	return c.remote.Do(request)
}

// Unexpected returns the outage for a reply that says nothing about any record,
// or ErrNoPath if the server itself says that it has no such path.
func (c *Client) Unexpected(reply *remote.Reply) error {
	if reply.Status == http.StatusBadRequest && bytes.Contains(reply.Body, []byte("no handler found for uri")) && c.remote.Base.Path != "" {
		return fmt.Errorf("%w in %ses-url; give the index as %[2]sindex", ErrNoPath, c.prefix)
	}
	return reply.Outage(fmt.Sprintf("%ses-url and %[1]sindex", c.prefix),
		fmt.Sprintf("%ses-username and %[1]ses-password, or %[1]ses-api-key, and their privileges", c.prefix))
}

// CheckIndexName applies the server's rules, which also rule out wildcards,
// lists and the paths of its other APIs.
func CheckIndexName(name string) error {
	const forbidden = `\/*?"<>|,#: `
	switch {
	case name == "" || name == "." || name == "..":
		return errors.New("is not a name")
	case len(name) > 255:
		return errors.New("is longer than 255 bytes")
	case name != strings.ToLower(name):
		return errors.New("must be in lower case")
	case strings.ContainsAny(name[:1], "_-+"):
		return errors.New("must not start with _, - or +")
	case strings.ContainsAny(name, forbidden):
		return fmt.Errorf("must hold no space and none of %s", strings.TrimSpace(forbidden))
	}
	return nil
}
