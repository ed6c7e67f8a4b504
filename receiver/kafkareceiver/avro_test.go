package kafkareceiver

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/kafka/logevent"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/seal"
)

// schemas is a registry, and the producers that use it.
type schemas struct {
	*srfake.Registry
	t    *testing.T
	last int
}

func newSchemas(t *testing.T) *schemas {
	s := &schemas{Registry: srfake.New(), t: t}
	t.Cleanup(s.Close)
	return s
}

func (s *schemas) yaml() string {
	return "logs: {encoding: avro}\nschema_registry: {url: '" + s.URL() + "', username: reader, password: registry-secret}\n"
}

// header registers a schema under the subject s1, s2 and so on.
func (s *schemas) header(text string, references ...sr.SchemaReference) []byte {
	s.last++
	s.SeedSchema(fmt.Sprint("s", s.last), 1, s.last, sr.Schema{Schema: text, References: references})
	return binary.BigEndian.AppendUint32([]byte{0}, uint32(s.last))
}

func (s *schemas) message(text string, datum any) []byte {
	payload, err := avro.MustParse(text).Encode(datum)
	require.NoError(s.t, err)
	return append(s.header(text), payload...)
}

func record(name, fields string) string {
	return `{"type": "record", "name": "` + name + `", "fields": [` + fields + `]}`
}

func TestNewerLogEventsAreLossless(t *testing.T) {
	s := newSchemas(t)
	r := unstarted(t, s.yaml())
	newer := strings.Replace(logevent.SchemaText, `"fields": [`, `"fields": [{"name": "added", "type": "string"},`, 1)
	for name, header := range map[string][]byte{"ours": s.header(logevent.SchemaText), "newer": append(s.header(newer), "\x02x"...)} {
		for _, sent := range draw(otlptest.Logs) {
			var got []string
			for _, message := range avroOf(header, sealAll(sent, seal.CoverRecord)) {
				logs, err := decodeOne(t, r, message)
				require.NoError(t, err)
				assertIntact(t, logs)
				got = append(got, otlptest.LogRecords(logs)...)
			}
			assert.ElementsMatch(t, otlptest.LogRecords(sent), got, name)
		}
	}
}

func TestAnOlderLogEventGetsDefaultsAndAStrangersDoesNot(t *testing.T) {
	s, at := newSchemas(t), time.Date(2026, 1, 1, 0, 0, 0, 1000, time.UTC)
	const fields = `{"name": "payload", "type": "string"}, {"name": "service_id", "type": "string"},
		{"name": "timestamp", "type": {"type": "long", "logicalType": "timestamp-micros"}}`
	r, datum := unstarted(t, s.yaml()), map[string]any{"payload": "paid", "service_id": "billing", "timestamp": at}

	logs, err := decodeOne(t, r, s.message(record(logevent.Name, fields), datum))
	require.NoError(t, err)
	assert.Equal(t, "paid", firstRecord(logs).Body().AsRaw())
	assert.Equal(t, at, firstRecord(logs).Timestamp().AsTime())
	assert.Equal(t, map[string]any{"service.name": "billing"}, firstRecord(logs).Attributes().AsRaw())

	logs, err = decodeOne(t, r, s.message(record("com.example.LogEvent", fields), datum))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"payload": "paid", "service_id": "billing", "timestamp": "2026-01-01T00:00:00.000001Z"}, firstRecord(logs).Body().AsRaw())
}

func TestEachAvroTypeBecomesABody(t *testing.T) {
	s := newSchemas(t)
	r := unstarted(t, s.yaml())
	for _, c := range []struct {
		schema      string
		datum, want any
	}{
		{`"boolean"`, true, true},
		{`"int"`, -7, int64(-7)},
		{`"float"`, float32(1.5), 1.5},
		{`"double"`, 0.1, 0.1},
		{`"bytes"`, []byte{0xff}, []byte{0xff}},
		{`["null", "string"]`, nil, nil},
		{`["null", "string"]`, "text", "text"},
		{`{"type": "enum", "name": "E", "symbols": ["A", "B"]}`, "B", "B"},
		{`{"type": "fixed", "name": "F", "size": 16}`, []byte("0123456789abcdef"), []byte("0123456789abcdef")},
		{`{"type": "array", "items": "long"}`, []int64{1, 2}, []any{int64(1), int64(2)}},
		{`{"type": "map", "values": "string"}`, map[string]string{"k": "v"}, map[string]any{"k": "v"}},
		{`{"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}`, big.NewRat(900719925474099301, 100), "9007199254740993.01"},
		{`{"type": "int", "logicalType": "date"}`, 1, "1970-01-02T00:00:00Z"},
		{`{"type": "int", "logicalType": "time-millis"}`, 90 * time.Minute, "1h30m0s"},
		{`{"type": "fixed", "name": "U", "size": 16, "logicalType": "uuid"}`, [16]byte{15: 1}, "00000000-0000-0000-0000-000000000001"},
		{`{"type": "fixed", "name": "D", "size": 12, "logicalType": "duration"}`, avro.Duration{Months: 1, Days: 2}, "P1M2D"},
	} {
		logs, err := decodeOne(t, r, s.message(c.schema, c.datum))
		require.NoError(t, err, c.schema)
		assert.Equal(t, c.want, firstRecord(logs).Body().AsRaw(), c.schema)
	}
}

func TestWritersAreResolvedToTheReaderSchema(t *testing.T) {
	s, path := newSchemas(t), filepath.Join(t.TempDir(), "order.avsc")
	reader := record("Order", `{"name": "id", "type": "long"}, {"name": "buyer", "type": "string", "default": "nobody", "aliases": ["user"]}`)
	require.NoError(t, os.WriteFile(path, []byte("\uFEFF"+reader), 0o600))
	r := unstarted(t, s.yaml()+"reader_schema: "+path)
	const id = `{"name": "id", "type": "int"}`
	datum := map[string]any{"id": 1, "user": "ann", "added": []string{"x"}}
	for fields, buyer := range map[string]string{
		id: "nobody",
		`{"name": "added", "type": {"type": "array", "items": "string"}}, {"name": "user", "type": "string"}, ` + id: "ann",
	} {
		logs, err := decodeOne(t, r, s.message(record("Order", fields), datum))
		require.NoError(t, err)
		assert.Equal(t, map[string]any{"id": int64(1), "buyer": buyer}, firstRecord(logs).Body().AsRaw())
	}

	_, err := decodeOne(t, r, s.message(record("Order", `{"name": "user", "type": "string"}`), datum))
	assert.ErrorContains(t, err, "schema 3 does not resolve")
	logs, err := decodeOne(t, r, avroOf(s.header(logevent.SchemaText), logsOf("ours"))[0])
	require.NoError(t, err)
	assert.Equal(t, []string{"ours"}, bodiesOf(logs))
}

func TestOthersMessagesWeighByTheirValues(t *testing.T) {
	s := newSchemas(t)
	r := unstarted(t, s.yaml())
	const items = 10_000
	sparse := s.message(`{"type": "array", "items": `+record("R", `{"name": "a", "type": "int"}, {"name": "b", "type": "null"}`)+"}",
		slices.Repeat([]map[string]any{{"a": 0, "b": nil}}, items))
	text := s.message(`"string"`, strings.Repeat("x", items))
	for message, values := range map[string]int64{string(sparse): 1 + 3*items, string(text): 1} {
		assert.Greater(t, r.avro.weigh([]byte(message)), int64(valuesPerByte*items*datumWeight), "until its schema is known")
		_, err := decodeOne(t, r, []byte(message))
		require.NoError(t, err)
		assert.Equal(t, recordWeight+8*int64(len(message))+values*datumWeight, r.avro.weigh([]byte(message)))
	}
}

func TestASchemaWithReferences(t *testing.T) {
	s := newSchemas(t)
	s.header(record("shop.User", `{"name": "name", "type": "string"}`))
	header := s.header(record("shop.Order", `{"name": "from", "type": "User"}, {"name": "to", "type": "shop.User"}`),
		sr.SchemaReference{Name: "shop.User", Subject: "s1", Version: 1})
	logs, err := decodeOne(t, unstarted(t, s.yaml()), append(header, "\x02a\x02b"...))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"from": map[string]any{"name": "a"}, "to": map[string]any{"name": "b"}}, firstRecord(logs).Body().AsRaw())
}

func TestAMessageCannotCostOutOfProportion(t *testing.T) {
	s := newSchemas(t)
	r := unstarted(t, s.yaml())
	long := func(n int64) string { return string(binary.AppendVarint(nil, n)) }
	const longs = `{"type": "array", "items": "long"}`
	tree := record("Tree", `{"name": "children", "type": {"type": "array", "items": "Tree"}}`)
	for name, c := range map[string]struct{ schema, payload, want string }{
		"a huge string":          {`"string"`, long(1 << 40), "ends too soon"},
		"a huge count":           {longs, long(1 << 40), "ends too soon"},
		"the least count":        {`{"type": "array", "items": "null"}`, long(-1<<63) + long(0), "values for each of its bytes"},
		"counts at every level":  {tree, strings.Repeat(long(10000), 40) + strings.Repeat("\x00", 10000), "ends too soon"},
		"items of no size":       {`{"type": "array", "items": {"type": "array", "items": "null"}}`, long(100) + strings.Repeat(long(4000)+"\x00", 100) + "\x00", "values for each of its bytes"},
		"a block for each item":  {longs, strings.Repeat("\x02\x00", 10000) + "\x00", "too many blocks"},
		"a block size that lies": {longs, long(-1) + long(5) + "\x00\x00", "size is wrong"},
		"depth":                  {tree, strings.Repeat("\x02", 200) + strings.Repeat("\x00", 201), "nests deeper"},
		"a wrong branch":         {`["null", "long"]`, long(2), "has branch 2"},
		"more after the end":     {`"long"`, "\x00\x00", "1 bytes follow its end"},
	} {
		_, err := decodeOne(t, r, append(s.header(c.schema), c.payload...))
		assert.ErrorContains(t, err, c.want, name)
	}

	logs, err := decodeOne(t, r, append(s.header(longs), long(-2)+long(2)+"\x02\x04"+long(1)+"\x06\x00"...))
	require.NoError(t, err)
	assert.Equal(t, []any{int64(1), int64(2), int64(3)}, firstRecord(logs).Body().AsRaw(), "blocks as such are fine")
}

func TestARegistryThatIsDownIsAwaitedAndAnUnknownSchemaIsNot(t *testing.T) {
	b, s := newBroker(t, 1), newSchemas(t)
	var up atomic.Bool
	var answered atomic.Int64
	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		if up.Load() {
			answered.Add(1)
			return false
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	known, unknown := s.message(`"string"`, "theirs"), []byte{0, 0, 0, 0, 99}
	b.Produce(messagesOf(0, []byte("junk"), known, unknown, known, unknown, avroOf(logevent.SingleObjectHeader, logsOf("ours"))[0])...)
	r := b.rig(s.yaml() + "batch: {max_messages: 6, timeout: 1h}").start()
	r.awaitRetries(3)
	b.awaitCommit(0, 0)
	assert.Zero(t, r.logs().LogRecordCount())
	assert.Empty(t, r.letters())
	assert.Contains(t, r.logged(), "status 503")

	up.Store(true)
	b.awaitCommit(0, 6)
	assert.Equal(t, []string{"theirs", "theirs", "ours"}, r.bodies())
	require.Len(t, r.letters(), 3)
	assert.Contains(t, r.letters()[1].Error, "schema 99")
	assert.EqualValues(t, 2, answered.Load(), "each schema is asked for once")
	assert.NotContains(t, r.logged(), "registry-secret")
}

// The walk is the library's only guard, so the two must agree on where a message ends.
func FuzzShape(f *testing.F) {
	schema := avro.MustParse(record("Tree", `{"name": "children", "type": {"type": "array", "items": "Tree"}},
		{"name": "members", "type": {"type": "map", "values": ["null", "boolean", "int", "float", "double", "string", "bytes",
			{"type": "enum", "name": "Level", "symbols": ["low"]}, {"type": "array", "items": "null"},
			{"type": "fixed", "name": "Price", "size": 2, "logicalType": "decimal", "precision": 4, "scale": 2},
			{"type": "long", "logicalType": "timestamp-millis"}]}}`))
	s, err := shapeOf(schema)
	require.NoError(f, err)
	f.Add([]byte("\x02\x00\x00\x00\x04\x02a\x0a\x02b\x02c\x12\x01\x02\x00"))
	f.Add([]byte("\x01\x04\x00\x00\x00\x02\x00\x10\x06\x00\x00"))
	f.Fuzz(func(t *testing.T, message []byte) {
		if _, err := s.check(message); err != nil {
			return
		}
		var datum any
		if rest, err := schema.Decode(message, &datum); err == nil {
			require.Empty(t, rest)
			require.NoError(t, setDatum(pcommon.NewValueEmpty(), datum))
		}
	})
}
