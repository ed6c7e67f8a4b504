package registry

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/fresnel/fresnel/internal/kafka/logevent"
)

func newClient(t *testing.T, cfg Config) *Client {
	require.NoError(t, cfg.Validate())
	client, err := New(t.Context(), &cfg)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func newFake(t *testing.T, options ...srfake.Option) *srfake.Registry {
	fake := srfake.New(options...)
	t.Cleanup(fake.Close)
	return fake
}

func TestHeaderRegistersOnlyWhatIsNotThere(t *testing.T) {
	fake := newFake(t)
	var requests, writes atomic.Int64
	fake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if requests.Add(1); strings.HasSuffix(r.URL.Path, "/versions") {
			writes.Add(1)
		}
		return false
	})
	for range 2 {
		client := newClient(t, Config{URL: fake.URL()})
		header, err := client.Header(t.Context(), "logs")
		require.NoError(t, err)
		registered, found := fake.GetSchema("logs-value", 1)
		require.True(t, found)
		assert.Equal(t, []byte{0, 0, 0, 0, byte(registered.ID)}, header)

		before := requests.Load()
		again, err := client.Header(t.Context(), "logs")
		require.NoError(t, err)
		assert.Equal(t, header, again)
		assert.Equal(t, before, requests.Load())

		schema, err := client.Schema(t.Context(), registered.ID)
		require.NoError(t, err)
		assert.Equal(t, logevent.Schema.Canonical(), schema.Canonical())
	}
	assert.EqualValues(t, 1, writes.Load())
}

func TestSchemaID(t *testing.T) {
	id, ok := SchemaID([]byte{0, 1, 2, 3, 4, 5})
	assert.True(t, ok)
	assert.Equal(t, 0x01020304, id)
	for _, message := range [][]byte{nil, {0, 0, 0, 1}, {1, 0, 0, 0, 1}, {0, 0x80, 0, 0, 1}} {
		_, ok := SchemaID(message)
		assert.False(t, ok, message)
	}
}

// named gives a record with a field of each type that it refers to. Each subject has its type's name.
func named(name string, uses ...string) sr.Schema {
	var schema sr.Schema
	var fields []string
	for _, used := range uses {
		fields = append(fields, fmt.Sprintf(`{"name": %q, "type": %[1]q}`, used))
		schema.References = append(schema.References, sr.SchemaReference{Name: used, Subject: used, Version: 1})
	}
	schema.Schema = fmt.Sprintf(`{"type": "record", "name": %q, "fields": [%s]}`, name, strings.Join(fields, ","))
	return schema
}

func TestReferencesMayMeetAgain(t *testing.T) {
	fake := newFake(t)
	fake.SeedSchema("Base", 1, 1, sr.Schema{Schema: `{"type": "enum", "name": "Base", "symbols": ["A", "B"]}`})
	fake.SeedSchema("Left", 1, 2, named("Left", "Base"))
	fake.SeedSchema("Right", 1, 3, named("Right", "Base"))
	fake.SeedSchema("Top", 1, 4, named("Top", "Left", "Right"))
	schema, err := newClient(t, Config{URL: fake.URL()}).Schema(t.Context(), 4)
	require.NoError(t, err)
	var datum any
	_, err = schema.Decode([]byte{0, 2}, &datum)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"Left": map[string]any{"Base": "A"}, "Right": map[string]any{"Base": "B"}}, datum)
}

// Only the registry's own word makes a schema unusable, since its messages then become dead letters.
func TestWhichFailuresAreFinal(t *testing.T) {
	const refers = `{"schema": "\"A\"", "references": [{"name": "A", "subject": "a", "version": NEXT}]}`
	for name, c := range map[string]struct {
		status     int
		body, want string
		final      bool
	}{
		"an unknown id":      {404, `{"error_code": 40403, "message": "Schema not found"}`, "Schema not found", true},
		"protobuf":           {200, `{"schemaType": "PROTOBUF", "schema": "message A {}"}`, "its type is PROTOBUF", true},
		"a broken schema":    {200, `{"schema": "{"}`, "no usable Avro schema", true},
		"a cycle":            {200, strings.Replace(refers, "NEXT", "1", 1), "no usable Avro schema", true},
		"endless references": {200, refers, "over 200 others", true},
		"a wrong path":       {404, "no such page", "status 404: no such page", false},
		"no right":           {403, `{"error_code": 40301, "message": "denied"}`, "status 403: denied", false},
		"a proxy's failure":  {502, strings.Repeat("x", 5000), "status 502", false},
		"a login page":       {200, "<html>", "unable to decode", false},
		"too long an answer": {200, strings.Repeat(" ", longestAnswer+1), "too large", false},
	} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, strings.Replace(c.body, "NEXT", fmt.Sprint(requests.Add(1)), 1))
		}))
		t.Cleanup(server.Close)
		_, err := newClient(t, Config{URL: server.URL}).Schema(t.Context(), 1)
		require.ErrorContains(t, err, c.want, name)
		assert.Less(t, len(err.Error()), 500, name)
		if c.final {
			assert.ErrorIs(t, err, ErrUnusable, name)
		} else {
			assert.NotErrorIs(t, err, ErrUnusable, name)
		}
	}
}

func TestBasicAuth(t *testing.T) {
	fake := newFake(t, srfake.WithAuth("Basic "+base64.StdEncoding.EncodeToString([]byte("user:right-secret"))))
	_, err := newClient(t, Config{URL: fake.URL(), Username: "user", Password: "right-secret"}).Header(t.Context(), "logs")
	require.NoError(t, err)
	_, err = newClient(t, Config{URL: fake.URL(), Username: "user", Password: "wrong-secret"}).Header(t.Context(), "logs")
	require.ErrorContains(t, err, "logs-value: status 40")
	assert.NotContains(t, err.Error(), "secret")
}

func TestTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"schema": "\"long\""}`)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	_, err := newClient(t, Config{URL: server.URL}).Schema(t.Context(), 1)
	require.ErrorContains(t, err, "certificate")

	var trust configtls.ClientConfig
	trust.CAPem = configopaque.String(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	_, err = newClient(t, Config{URL: server.URL, TLS: &trust}).Schema(t.Context(), 1)
	require.NoError(t, err)
}

// A URL appears in errors, so it may hold no secret.
func TestBadConfigs(t *testing.T) {
	for _, url := range []string{"", "registry:8081", "ftp://registry", "http://", "http://user:secret@registry", "http://registry?token=secret"} {
		err := (&Config{URL: url}).Validate()
		require.ErrorContains(t, err, "url: want http:// or https://", url)
		assert.NotContains(t, err.Error(), "secret")
	}
	assert.ErrorContains(t, (&Config{URL: "http://registry", Password: "secret"}).Validate(), "username: found none")
}
