package activemq

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const defaultPort = "61613"

// endpoint is one broker. Only hostPort may be shown.
type endpoint struct {
	hostPort       string
	secure         bool
	user, password string
}

var (
	// A password may hold commas, so only one before a scheme starts a new URL.
	nextURL     = regexp.MustCompile(`,\s*[a-z+]+://`)
	hostAndPort = regexp.MustCompile(`^(?:([\w.-]+)|\[([\w:.%]+)\])(?::(\d+))?/?$`)
)

// parseAddress quotes nothing in its errors: in a malformed address, any part
// may be the password.
func parseAddress(address string) ([]endpoint, error) {
	first, rest := address, ""
	if at := nextURL.FindStringIndex(address); at != nil {
		first, rest = address[:at[0]], address[at[0]+1:]
	}
	endpoints, err := parseURL(strings.TrimSpace(first))
	if err != nil || rest == "" {
		return endpoints, err
	}
	others, err := parseAddress(rest)
	return append(endpoints, others...), err
}

func parseURL(text string) ([]endpoint, error) {
	scheme, hosts, _ := strings.Cut(text, "://")
	if scheme != "stomp" && scheme != "stomp+ssl" {
		return nil, errors.New("it must begin with stomp:// or stomp+ssl://")
	}
	shared := endpoint{secure: scheme == "stomp+ssl"}
	if at := strings.LastIndexByte(hosts, '@'); at >= 0 {
		user, password, _ := strings.Cut(hosts[:at], ":")
		var userErr, passwordErr error
		shared.user, userErr = url.PathUnescape(user)
		shared.password, passwordErr = url.PathUnescape(password)
		if userErr != nil || passwordErr != nil {
			return nil, errors.New("a % in the user or password must be written %25")
		}
		hosts = hosts[at+1:]
	}
	var endpoints []endpoint
	for host := range strings.SplitSeq(hosts, ",") {
		parts := hostAndPort.FindStringSubmatch(strings.TrimSpace(host))
		if parts == nil {
			return nil, errors.New("it must have the form stomp://user:password@host:61613")
		}
		port := parts[3]
		if port == "" {
			port = defaultPort
		} else if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil, errors.New("its port must be from 1 to 65535")
		}
		shared.hostPort = net.JoinHostPort(parts[1]+parts[2], port)
		endpoints = append(endpoints, shared)
	}
	return endpoints, nil
}
