package seal_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/seal"
)

var (
	keys = seal.Keys{"k1": []byte("0123456789abcdef")}
	id   = seal.ID{Stream: 0x0123456789abcdef, Sequence: 42}
)

func sample() (plog.LogRecord, pcommon.Resource) {
	record, resource := plog.NewLogRecord(), pcommon.NewResource()
	record.SetTimestamp(1767225600000000001)
	record.SetSeverityNumber(plog.SeverityNumberError)
	record.SetSeverityText("ERROR")
	record.Attributes().PutInt("status", 503)
	resource.Attributes().PutStr("service.name", "cart")
	return record, resource
}

// The vectors were computed from the page's prose by a separate program, not by this package.
func TestDocumentedVectors(t *testing.T) {
	page, err := os.ReadFile("../../docs/checksum.md")
	require.NoError(t, err)
	vectors := regexp.MustCompile("(?m)^\\| `?(.*?)`? \\| `(\\w+)` \\| `(v1:.*)` \\|$").FindAllStringSubmatch(string(page), -1)
	require.Len(t, vectors, 9)
	for _, v := range vectors {
		record, resource := sample()
		require.NoError(t, format.ParseBody(v[1], v[2], record.Body()))
		method, ok := seal.MethodOf(v[3])
		require.True(t, ok, v[3])
		seal.NewSealer(method, keys).Seal(record, resource, id)
		gotID, checksum := seal.Of(record)
		assert.Equal(t, "0123456789abcdef-000000000000002a", gotID)
		assert.Equal(t, v[3], checksum)
		assert.Equal(t, seal.Intact, seal.NewVerifier(keys, false).Verify(record, resource))
	}
}

func TestWhatEachCoverNotices(t *testing.T) {
	type change func(plog.LogRecord, pcommon.Resource)
	for name, c := range map[string]struct {
		change       change
		body, record seal.Verdict
	}{
		"id":          {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().PutStr(event.ID, seal.ID{}.String()) }, seal.Altered, seal.Altered},
		"time":        {func(r plog.LogRecord, _ pcommon.Resource) { r.SetTimestamp(r.Timestamp() + 1) }, seal.Altered, seal.Altered},
		"body's type": {func(r plog.LogRecord, _ pcommon.Resource) { r.Body().Map().PutDouble("a", 1) }, seal.Altered, seal.Altered},
		"severity":    {func(r plog.LogRecord, _ pcommon.Resource) { r.SetSeverityText("INFO") }, seal.Intact, seal.Altered},
		"attribute":   {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().PutStr("status", "503") }, seal.Intact, seal.Altered},
		"resource":    {func(_ plog.LogRecord, r pcommon.Resource) { r.Attributes().PutStr("host", "a") }, seal.Intact, seal.Altered},
		"ours":        {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().PutStr("fresnel.owner", "a") }, seal.Intact, seal.Intact},
		"order of keys": {func(r plog.LogRecord, _ pcommon.Resource) {
			r.Body().Map().Remove("a")
			r.Body().Map().PutInt("a", 1)
		}, seal.Intact, seal.Intact},
		"no checksum": {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().Remove(event.Checksum) }, seal.Malformed, seal.Malformed},
		"no seal":     {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().Clear() }, seal.Unsealed, seal.Unsealed},
	} {
		for cover, want := range map[seal.Cover]seal.Verdict{seal.CoverBody: c.body, seal.CoverRecord: c.record} {
			record, resource := sample()
			record.Body().SetEmptyMap().PutInt("a", 1)
			record.Body().Map().PutInt("b", 2)
			seal.NewSealer(seal.Method{Algorithm: seal.XXH3, Cover: cover}, nil).Seal(record, resource, id)
			c.change(record, resource)
			assert.Equal(t, want, seal.NewVerifier(nil, false).Verify(record, resource), "%s under cover %s", name, cover)
		}
	}
}

func TestKeys(t *testing.T) {
	record, resource := sample()
	strict := seal.NewVerifier(keys, true)
	assert.Equal(t, seal.NotHMAC, strict.Verify(record, resource))
	seal.NewSealer(seal.Method{Algorithm: seal.XXH3, Cover: seal.CoverBody}, nil).Seal(record, resource, id)
	assert.Equal(t, seal.NotHMAC, strict.Verify(record, resource))
	seal.NewSealer(seal.Method{Algorithm: seal.HMAC, Cover: seal.CoverBody, KeyID: "k1"}, keys).Seal(record, resource, id)
	assert.Equal(t, seal.Intact, strict.Verify(record, resource))
	assert.Equal(t, seal.UnknownKey, seal.NewVerifier(nil, false).Verify(record, resource))
	assert.Equal(t, seal.Altered, seal.NewVerifier(seal.Keys{"k1": []byte("another")}, false).Verify(record, resource))
}

// No checksum but the right one passes, and none spoils the verifier for the next record.
func FuzzVerify(f *testing.F) {
	f.Add("v1:hmac-sha256:record:k1:00")
	f.Add("v1:hmac-sha256:body:k2:00")
	f.Add("v2:xxh3:body:00")
	f.Add(strings.Repeat(":", 9))
	f.Fuzz(func(t *testing.T, checksum string) {
		verifier := seal.NewVerifier(keys, true)
		record, resource := sample()
		record.Attributes().PutStr(event.ID, id.String())
		record.Attributes().PutStr(event.Checksum, checksum)
		require.NotEqual(t, seal.Intact, verifier.Verify(record, resource))
		seal.NewSealer(seal.Method{Algorithm: seal.HMAC, Cover: seal.CoverRecord, KeyID: "k1"}, keys).Seal(record, resource, id)
		require.Equal(t, seal.Intact, verifier.Verify(record, resource))
	})
}
