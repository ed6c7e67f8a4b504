package format

import (
	"io"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/lake/chunk"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/spell"
)

// columnsOf names a column for each field of a batch that keep accepts.
func columnsOf(logs plog.Logs, keep func() bool) (columns []schema.Column) {
	names, seen := schema.NewNames(), map[schema.Field]bool{}
	var walk func(pcommon.Map, ...string)
	walk = func(m pcommon.Map, keys ...string) {
		for key, value := range m.All() {
			f := schema.Field{Path: schema.NewPath(append(keys, key)...), Type: schema.TypeOf(value)}
			switch {
			case !utf8.ValidString(key):
			case value.Type() == pcommon.ValueTypeMap:
				walk(value.Map(), append(keys, key)...)
			case f.Type < schema.Other && !seen[f] && keep():
				seen[f], columns = true, append(columns, names.Give(f))
			}
		}
	}
	for resource, record := range field.Records(logs) {
		walk(resource.Attributes(), schema.InResource)
		walk(record.Attributes(), schema.InAttributes)
	}
	return columns
}

func someColumns(t *rapid.T, logs plog.Logs) *Typed {
	return NewTyped(columnsOf(logs, func() bool { return rapid.IntRange(0, 3).Draw(t, "typed") < 3 }))
}

func allColumns(logs plog.Logs) *Typed { return NewTyped(columnsOf(logs, func() bool { return true })) }

func fromJSON(t *testing.T, attributes ...string) plog.Logs {
	logs, records := newLogs()
	for _, document := range attributes {
		parsed := pcommon.NewValueEmpty()
		require.NoError(t, spell.ParseJSON(document, parsed))
		parsed.Map().MoveTo(records.AppendEmpty().Attributes())
	}
	return logs
}

func TestEachValueIsStoredOnce(t *testing.T) {
	typed := allColumns(fromJSON(t, `{"status":1,"http":{"path":"/"},"tags":["a"]}`))
	logs := fromJSON(t,
		`{"status":200,"http":{"path":"/a"},"tags":["a","b"]}`,
		`{"status":"ok","http":{"path":"/b","new":1},"tags":[]}`,
		`{"code":503,"fresnel.schema.values":{"status":503,"new":1}}`)
	type row struct {
		Attributes string   `parquet:"attributes,optional"`
		Derived    string   `parquet:"derived_columns,optional"`
		Status     int64    `parquet:"attr_status,optional"`
		Path       string   `parquet:"attr_http_path,optional"`
		Tags       []string `parquet:"attr_tags,list,optional"`
	}
	written := files(t, encode(t, new(Encoder), logs, typed))
	require.Len(t, written, 1)
	for _, file := range written {
		rows, err := parquet.Read[row](file, file.Size())
		require.NoError(t, err)
		assert.Equal(t, []row{
			{Attributes: `{}`, Status: 200, Path: "/a", Tags: []string{"a", "b"}},
			{Attributes: `{"status":"ok","http":{"new":1},"tags":[]}`, Path: "/b"},
			{Attributes: `{"code":503,"fresnel.schema.values":{"new":1}}`, Derived: "attr_status", Status: 503},
		}, rows)
	}
	assert.Equal(t, otlptest.LogRecords(logs), readLogs(t, written))
}

// A seal covers the order of a key's repeats.
func TestRepeatedKeysComeBackInOrder(t *testing.T) {
	for _, document := range []string{
		`{"a":1,"a":2}`, `{"a":null,"a":2}`, `{"a":1,"a":{"b":2}}`, `{"a":{"b":1},"a":{"b":2},"a":3}`, `{"a":{"b":1,"b":2},"a":{}}`,
	} {
		logs := fromJSON(t, document)
		for _, file := range files(t, encode(t, new(Encoder), logs, allColumns(logs))) {
			back, err := ReadLogs(file, file.Size())
			require.NoError(t, err)
			for _, record := range field.Records(back) {
				assert.Equal(t, document, string(spell.AppendJSONMap(nil, record.Attributes())))
			}
		}
	}
}

// BenchmarkWrite encodes and writes batches from services that each have ten fields of their own.
func BenchmarkWrite(b *testing.B) {
	for _, services := range []int{1, 10, 100} {
		b.Run(strconv.Itoa(10*services)+" columns", func(b *testing.B) {
			logs, records := newLogs()
			for i := range 100_000 {
				record := records.AppendEmpty()
				record.Body().SetStr("request " + strconv.Itoa(i) + " was served")
				for f := range 10 {
					record.Attributes().PutInt(strconv.Itoa(i*services/100_000*10+f), int64(i*f%97))
				}
			}
			typed, encoder := allColumns(logs), new(Encoder)
			b.ReportAllocs()
			for b.Loop() {
				chunks, columns := encode(b, encoder, logs, typed), Logs.Schema()
				parsed := make([]chunk.Chunk, len(chunks))
				for i := range chunks {
					require.NoError(b, parsed[i].Parse(chunks[i]))
					require.NoError(b, columns.Include(&parsed[i]))
				}
				w := Logs.NewWriter(io.Discard, &columns)
				for i := range parsed {
					require.NoError(b, w.Write(&parsed[i]))
				}
				require.NoError(b, w.Close())
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records.Len()), "ns/record")
		})
	}
}
