package sendcmd

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/fresnel/fresnel/receiver/fluentforwardreceiver"
)

type object = map[string]any

func startReceiver(t *testing.T, settings object) (endpoint string, sink *consumertest.LogsSink) {
	t.Setenv(envSharedKey, "")
	factory := fluentforwardreceiver.NewFactory()
	cfg := factory.CreateDefaultConfig()
	settings["endpoint"] = "127.0.0.1:0"
	require.NoError(t, confmap.NewFromStringMap(settings).Unmarshal(cfg))
	set := receivertest.NewNopSettings(factory.Type())
	core, logs := observer.New(zap.InfoLevel)
	set.Logger, sink = zap.New(core), new(consumertest.LogsSink)
	receiver, err := factory.CreateLogs(t.Context(), set, cfg, sink)
	require.NoError(t, err)
	require.NoError(t, receiver.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { assert.NoError(t, receiver.Shutdown(context.Background())) })
	return logs.FilterFieldKey("endpoint").All()[0].ContextMap()["endpoint"].(string), sink
}

func run(t *testing.T, args ...string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd := New()
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader("from standard input\n"))
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), errOut.String(), err
}

func file(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestFilesAndStandardInputArrive(t *testing.T) {
	endpoint, sink := startReceiver(t, object{})
	long := strings.Repeat("x", 10<<20)
	path := file(t, "cart.log", "text\r\n\r\n{\"message\": \"paid\", \"id\": 9007199254740993}\r\n"+long)
	stdout, stderr, err := run(t, path, "-", "--to", endpoint)
	require.NoError(t, err)
	assert.Equal(t, "Sent 4 records (10 MiB) to "+endpoint+"\n", stdout)
	assert.Contains(t, stderr, "2 records (47 B) acked")

	var got []object
	for _, logs := range sink.AllLogs() {
		for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
			fields := record.Attributes().AsRaw()
			fields["body"] = strings.Replace(record.Body().Str(), long, "long", 1)
			got = append(got, fields)
		}
	}
	assert.Equal(t, []object{
		{"fluent.tag": "cart", "body": "text"},
		{"fluent.tag": "cart", "body": "paid", "id": int64(9007199254740993)},
		{"fluent.tag": "cart", "body": "long"},
		{"fluent.tag": "stdin", "body": "from standard input"},
	}, got)
}

func TestSharedKeyAndUser(t *testing.T) {
	endpoint, sink := startReceiver(t, object{"security": object{
		"shared_key": "key", "users": []any{object{"username": "ann", "password": "pw"}},
	}})
	_, stderr, err := run(t, "--to", endpoint)
	require.ErrorContains(t, err, "requires a shared key")
	assert.NotContains(t, stderr, "Usage")

	t.Setenv(envSharedKey, "wrong")
	t.Setenv(envPassword, "pw")
	_, _, err = run(t, "--to", endpoint)
	require.ErrorContains(t, err, "requires a user")
	_, _, err = run(t, "--to", endpoint, "--username", "ann")
	require.ErrorContains(t, err, "the shared key is wrong")

	stdout, stderr, err := run(t, "--to", endpoint, "--username", "ann", "--shared-key-file", file(t, "key", "key\r\n"), "--quiet")
	require.NoError(t, err)
	assert.Empty(t, stdout+stderr)
	assert.Equal(t, 1, sink.LogRecordCount())
}

func TestTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // only for its loopback certificate
	lender.Close()
	der, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	cert := file(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	key := file(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
	endpoint, sink := startReceiver(t, object{"tls": object{"cert_file": cert, "key_file": key}})

	_, _, err = run(t, "--to", endpoint)
	require.ErrorContains(t, err, "pass --tls")
	_, _, err = run(t, "--to", endpoint, "--tls")
	require.ErrorContains(t, err, "certificate")
	_, _, err = run(t, "--to", endpoint, "--tls-ca", cert)
	require.NoError(t, err)
	assert.Equal(t, 1, sink.LogRecordCount())

	plain, _ := startReceiver(t, object{})
	_, _, err = run(t, "--to", plain, "--tls")
	require.ErrorContains(t, err, "may not use TLS")
}

func TestBadFlags(t *testing.T) {
	endpoint, _ := startReceiver(t, object{})
	for want, args := range map[string][]string{
		"is not HOST:PORT":   {"--to", "nowhere"},
		"must be above zero": {"--timeout", "0"},
		"is empty":           {"--shared-key-file", file(t, "key", "\n")},
		"needs a shared key": {"--username", "ann"},
	} {
		_, _, err := run(t, append([]string{"--to", endpoint}, args...)...)
		assert.ErrorContains(t, err, want)
	}
}
