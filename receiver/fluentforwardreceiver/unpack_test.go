package fluentforwardreceiver

import (
	"bytes"
	"slices"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Fluentd's payloads are many compressed members in a row. A cut between two cannot be seen.
func TestCompressedPayloadCutAtAnyByteIsNotAcked(t *testing.T) {
	entry := pack(logLine("one"))
	var named bytes.Buffer
	w := gzip.NewWriter(&named)
	w.Name, w.Comment, w.Extra = "chunk", "comment", []byte("extra")
	_, _ = w.Write(entry)
	require.NoError(t, w.Close())
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)

	for method, member := range map[string][]byte{"gzip": named.Bytes(), "zstd": encoder.EncodeAll(entry, nil)} {
		h := start(t, options{})
		payload := slices.Concat(member, member)
		frame := func(size int) []byte {
			return pack(list{"app", payload[:size], kv{"compressed", method, "chunk", "c"}})
		}
		for size := 1; size < len(payload); size++ {
			if size != len(member) {
				assert.Empty(t, h.exchange(frame(size)), "%s cut at %d of %d", method, size, len(payload))
			}
		}
		assert.Empty(t, h.bodies(), method)
		h.sink.Reset()
		assert.Equal(t, []string{"c"}, h.exchange(frame(len(payload))), method)
		assert.Equal(t, []string{"one", "one"}, h.bodies(), method)
	}
}
