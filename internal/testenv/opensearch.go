package testenv

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const openSearchSettings = `discovery.type: single-node
network.host: 127.0.0.1
http.port: %s
transport.port: %s
path.data: %q
path.logs: %q
path.repo: %q
cluster.routing.allocation.disk.threshold_enabled: false
`

const openSearchLogging = `appender.console.type = Console
appender.console.name = console
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
`

// StartOpenSearch runs a single search node until the test ends.
func StartOpenSearch(t testing.TB) *Service {
	t.Helper()
	return launchOpenSearch(t).untilCleanup()
}

func launchOpenSearch(t testing.TB) *Service {
	t.Helper()
	installed, port, transportPort := openSearchHome(t), FreePort(t), FreePort(t)

	// A home of our own has no plugins, and folders that the server may write.
	s := newService(t, "opensearch")
	for _, name := range []string{"config", "data", "logs", "plugins", "tmp"} {
		s.mkdir(name)
	}
	s.must(os.CopyFS(s.path("bin"), os.DirFS(filepath.Join(installed, "bin"))))
	for _, name := range []string{"lib", "modules", "agent"} {
		s.must(os.Symlink(filepath.Join(installed, name), s.path(name)))
	}
	s.write("config/opensearch.yml", fmt.Sprintf(openSearchSettings, port, transportPort, s.path("data"), s.path("logs"), s.path("tmp")))
	s.write("config/log4j2.properties", openSearchLogging)
	s.write("config/jvm.options", openSearchJVMOptions(installed))

	s.URL = "http://127.0.0.1:" + port
	s.args = []string{s.path("bin/opensearch")}
	s.env = []string{"OPENSEARCH_HOME=" + s.dir, "OPENSEARCH_PATH_CONF=" + s.path("config"), "OPENSEARCH_TMPDIR=" + s.path("tmp")}
	if jdk := openSearchJDK(installed); jdk != "" {
		s.env = append(s.env, "OPENSEARCH_JAVA_HOME="+jdk)
	}
	s.ready = func(ctx context.Context) error {
		return getOK(ctx, s.URL+"/_cluster/health?wait_for_status=yellow&timeout=1s")
	}
	return s.launch()
}

func openSearchHome(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"opensearch", "/usr/share/opensearch/bin/opensearch"} {
		if script, err := exec.LookPath(name); err == nil {
			if script, err = filepath.EvalSymlinks(script); err == nil {
				return filepath.Dir(filepath.Dir(script))
			}
		}
	}
	Missing(t, "OpenSearch (conda-forge's opensearch, on PATH)")
	return ""
}

// openSearchJDK finds the Java that came with the server, in its own package
// or in conda's layout. The system's may be too old.
func openSearchJDK(home string) string {
	for _, jdk := range []string{filepath.Join(home, "jdk"), filepath.Join(home, "..", "..", "lib", "jvm")} {
		if _, err := os.Stat(filepath.Join(jdk, "bin", "java")); err == nil {
			return jdk
		}
	}
	return ""
}

func openSearchJVMOptions(home string) string {
	options := "-Xms512m\n-Xmx512m\n-XX:+UseSerialGC\n-XX:-UsePerfData\n-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}\n"
	// From version 3 the server does not start without its agent.
	if _, err := os.Stat(filepath.Join(home, "agent")); err == nil {
		options += "-javaagent:agent/opensearch-agent.jar\n--add-opens=java.base/java.nio=ALL-UNNAMED\n"
	}
	return options
}

func getOK(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
