package activemq

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"harvest/internal/testenv"
)

// newKeyStore makes a key for 127.0.0.1, and the certificate with which to trust it.
func newKeyStore(t *testing.T) (store, caFile string) {
	// The broker may run as another user, who cannot enter t.TempDir.
	dir, err := os.MkdirTemp("", "harvest-keys-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	store, caFile = filepath.Join(dir, "broker.p12"), filepath.Join(dir, "ca.pem")
	for _, args := range [][]string{
		{"-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1"},
		{"-exportcert", "-rfc", "-file", caFile},
	} {
		args = append(args, "-keystore", store, "-storepass", "changeit")
		if output, err := exec.Command(testenv.Program(t, "keytool"), args...).CombinedOutput(); err != nil {
			t.Fatalf("keytool: %v\n%s", err, output)
		}
	}
	must(t, os.Chmod(dir, 0o755))
	must(t, os.Chmod(store, 0o644))
	return store, caFile
}

func TestTLSAndPasswords(t *testing.T) {
	t.Parallel()
	const password = `s3cret:\n,@/`
	store, caFile := newKeyStore(t)
	secure := "127.0.0.1:" + testenv.FreePort(t)
	testenv.StartEditedActiveMQ(t,
		"<plugins>", `<plugins><simpleAuthenticationPlugin><users>
			<authenticationUser username="loader" password="`+password+`" groups="users"/>
			</users></simpleAuthenticationPlugin>`,
		"</plugins>", `</plugins><sslContext>
			<sslContext keyStore="file:`+store+`" keyStorePassword="changeit"/></sslContext>`,
		"<transportConnectors>", `<transportConnectors><transportConnector name="secure" uri="stomp+ssl://`+secure+`"/>`)
	send := func(address string, options Options) error {
		b, err := Open(address, options)
		must(t, err)
		defer func() { must(t, b.Close()) }()
		name := newName()
		if err = b.Send(t.Context(), numbered(name, 3, 200<<10)); err != nil {
			if strings.Contains(err.Error(), "s3cret") {
				t.Errorf("the password shows: %v", err)
			}
			return err
		}
		wantEachOnce(t, b, name, 3)
		return nil
	}

	trusting := Options{CAFile: caFile}
	must(t, send("stomp+ssl://loader:"+password+"@"+secure, trusting))
	wantOutage(t, send("stomp+ssl://loader:"+password+"@"+secure, Options{}), "certificate")
	wantOutage(t, send("stomp+ssl://loader:s3cret-but-wrong@"+secure, trusting), "refused the login")
	wantOutage(t, send("stomp://loader:"+password+"@"+secure, trusting), "stomp+ssl")

	if _, err := Open("stomp+ssl://"+secure, Options{CAFile: store}); err == nil {
		t.Error("a CA file with no certificate was accepted")
	}
}
