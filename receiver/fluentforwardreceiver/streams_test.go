package fluentforwardreceiver

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// streamCase is what testdata/streams/expected.json says of the bytes that one connection sent.
type streamCase struct {
	Acks    []string
	Records []struct {
		Time           uint64 `json:"time_unix_nano"`
		Body           json.RawMessage
		Attributes     map[string]json.RawMessage
		Resource       map[string]json.RawMessage
		Scope          string
		SeverityNumber int32  `json:"severity_number"`
		TraceID        string `json:"trace_id"`
	}
	stream []byte
}

func streamCases(tb testing.TB) (cases map[string]*streamCase) {
	text, err := os.ReadFile("testdata/streams/expected.json")
	require.NoError(tb, err)
	require.NoError(tb, json.Unmarshal(text, &cases))
	for name, c := range cases {
		c.stream, err = os.ReadFile(filepath.Join("testdata/streams", name+".bin"))
		require.NoError(tb, err)
	}
	return cases
}

func (c *streamCase) check(t *testing.T, records []received) {
	t.Helper()
	same := func(want json.RawMessage, got any) {
		if data, ok := got.([]byte); ok {
			got = map[string]string{"base64": base64.StdEncoding.EncodeToString(data)}
		}
		var exact any // Numbers are compared as text, so that large integers count in full.
		decoder := json.NewDecoder(bytes.NewReader(want))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&exact))
		wantText, _ := json.Marshal(exact)
		gotText, _ := json.Marshal(got)
		assert.Equal(t, string(wantText), string(gotText))
	}
	require.Len(t, records, len(c.Records))
	for i, want := range c.Records {
		got := records[i]
		assert.Equal(t, want.Time, uint64(got.Timestamp()))
		assert.NotZero(t, got.ObservedTimestamp())
		same(want.Body, got.Body().AsRaw())
		assert.Equal(t, len(want.Attributes), got.Attributes().Len())
		for key, value := range want.Attributes {
			same(value, got.Attributes().AsRaw()[key])
		}
		for key, value := range want.Resource {
			same(value, got.resource.Resource().Attributes().AsRaw()[key])
		}
		assert.Equal(t, want.Scope, got.scope.Scope().Name())
		assert.Equal(t, want.TraceID, got.TraceID().String())
		if want.SeverityNumber != 0 {
			assert.EqualValues(t, want.SeverityNumber, got.SeverityNumber())
		}
	}
}

func TestRecordedStreams(t *testing.T) {
	for name, c := range streamCases(t) {
		t.Run(name, func(t *testing.T) {
			h := start(t, options{})
			assert.Equal(t, c.Acks, h.exchange(c.stream))
			c.check(t, h.records())
		})
	}
}

func TestRecordedStreamsOneByteAtATime(t *testing.T) {
	for name, c := range streamCases(t) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := start(t, options{pipes: true})
				conn := h.dial()
				go func() { _, _ = io.Copy(io.Discard, conn) }()
				for i := range c.stream {
					write(t, conn, c.stream[i:i+1])
				}
				synctest.Wait()
				c.check(t, h.records())
			})
		})
	}
}
