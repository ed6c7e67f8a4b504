package seal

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
)

var (
	keys = Keys{"k1": []byte("0123456789abcdef")}
	id   = ID{Stream: 0x0123456789abcdef, Sequence: 42}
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
	vectors := regexp.MustCompile("(?m)^\\| `?(.*?)`? \\| `(\\w+)` \\| `((v1:.*):\\w+)` \\|$").FindAllStringSubmatch(string(page), -1)
	require.Len(t, vectors, 9)
	for _, v := range vectors {
		record, resource := sample()
		require.NoError(t, format.ParseBody(v[1], v[2], record.Body()))
		method, ok := parseLabel(v[4])
		require.True(t, ok, v[4])
		NewSealer(method, keys).Seal(record, resource, id)
		gotID, checksum := Of(record)
		assert.Equal(t, "0123456789abcdef-000000000000002a", gotID)
		assert.Equal(t, v[3], checksum)
		assert.Equal(t, Intact, NewVerifier(keys, false).Verify(record, resource))
	}
}

func TestWhatEachCoverNotices(t *testing.T) {
	type change func(plog.LogRecord, pcommon.Resource)
	for name, c := range map[string]struct {
		change       change
		body, record Verdict
	}{
		"id":          {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().PutStr(event.ID, ID{}.String()) }, Altered, Altered},
		"time":        {func(r plog.LogRecord, _ pcommon.Resource) { r.SetTimestamp(r.Timestamp() + 1) }, Altered, Altered},
		"body's type": {func(r plog.LogRecord, _ pcommon.Resource) { r.Body().Map().PutDouble("a", 1) }, Altered, Altered},
		"severity":    {func(r plog.LogRecord, _ pcommon.Resource) { r.SetSeverityText("INFO") }, Intact, Altered},
		"attribute":   {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().PutStr("status", "503") }, Intact, Altered},
		"resource":    {func(_ plog.LogRecord, r pcommon.Resource) { r.Attributes().PutStr("host", "a") }, Intact, Altered},
		"ours":        {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().PutStr("fresnel.owner", "a") }, Intact, Intact},
		"order of keys": {func(r plog.LogRecord, _ pcommon.Resource) {
			r.Body().Map().Remove("a")
			r.Body().Map().PutInt("a", 1)
		}, Intact, Intact},
		"no checksum": {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().Remove(event.Checksum) }, Malformed, Malformed},
		"no seal":     {func(r plog.LogRecord, _ pcommon.Resource) { r.Attributes().Clear() }, Unsealed, Unsealed},
	} {
		for cover, want := range map[Cover]Verdict{CoverBody: c.body, CoverRecord: c.record} {
			record, resource := sample()
			record.Body().SetEmptyMap().PutInt("a", 1)
			record.Body().Map().PutInt("b", 2)
			NewSealer(Method{Algorithm: XXH3, Cover: cover}, nil).Seal(record, resource, id)
			c.change(record, resource)
			assert.Equal(t, want, NewVerifier(nil, false).Verify(record, resource), "%s under cover %s", name, cover)
		}
	}
}

func TestKeys(t *testing.T) {
	record, resource := sample()
	strict := NewVerifier(keys, true)
	assert.Equal(t, NotHMAC, strict.Verify(record, resource))
	NewSealer(Method{Algorithm: XXH3, Cover: CoverBody}, nil).Seal(record, resource, id)
	assert.Equal(t, NotHMAC, strict.Verify(record, resource))
	NewSealer(Method{Algorithm: HMAC, Cover: CoverBody, KeyID: "k1"}, keys).Seal(record, resource, id)
	assert.Equal(t, Intact, strict.Verify(record, resource))
	assert.Equal(t, UnknownKey, NewVerifier(nil, false).Verify(record, resource))
	assert.Equal(t, Altered, NewVerifier(Keys{"k1": []byte("another")}, false).Verify(record, resource))
}

// No checksum but the right one passes, and none spoils the verifier for the next record.
func FuzzVerify(f *testing.F) {
	f.Add("v1:hmac-sha256:record:k1:00")
	f.Add("v1:hmac-sha256:body:k2:00")
	f.Add("v2:xxh3:body:00")
	f.Add(strings.Repeat(":", 9))
	f.Fuzz(func(t *testing.T, checksum string) {
		verifier := NewVerifier(keys, true)
		record, resource := sample()
		record.Attributes().PutStr(event.ID, id.String())
		record.Attributes().PutStr(event.Checksum, checksum)
		require.NotEqual(t, Intact, verifier.Verify(record, resource))
		NewSealer(Method{Algorithm: HMAC, Cover: CoverRecord, KeyID: "k1"}, keys).Seal(record, resource, id)
		require.Equal(t, Intact, verifier.Verify(record, resource))
	})
}
