package format

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/internal/spell"
)

var (
	testKeys = seal.Keys{"k": []byte("0123456789abcdef0123456789abcdef")}
	methods  = []seal.Method{
		{Algorithm: seal.XXH3, Cover: seal.CoverBody},
		{Algorithm: seal.XXH3, Cover: seal.CoverRecord},
		{Algorithm: seal.HMAC, Cover: seal.CoverBody, KeyID: "k"},
		{Algorithm: seal.HMAC, Cover: seal.CoverRecord, KeyID: "k"},
	}
)

func TestSealedRecordsVerifyFromTheirFiles(t *testing.T) {
	var encoder Encoder
	otlptest.Check(t, func(t *rapid.T) {
		logs, want, got := otlptest.Logs(t), map[seal.ID]string{}, map[seal.ID]string{}
		// Some batches cover only bodies, and others start to cover records part way through a file.
		choices := rapid.SliceOfN(rapid.SampledFrom(methods), 1, 3).Draw(t, "methods")
		for resource, record := range field.Records(logs) {
			id := seal.ID{Stream: 1, Sequence: uint64(len(want))}
			seal.NewSealer(rapid.SampledFrom(choices).Draw(t, "method"), testKeys).Seal(record, resource, id)
			_, checksum := seal.Of(record)
			want[id] = fmt.Sprint(seal.Intact, checksum, spell.Text(record.EventName()))
		}
		var typed *Typed
		if rapid.Bool().Draw(t, "has typed columns") {
			typed = someColumns(t, logs)
		}
		verifier := seal.NewVerifier(testKeys, false)
		for _, file := range files(t, encode(t, &encoder, logs, typed)) {
			var stamps, sealedStamps []Stamp
			require.NoError(t, ScanIDs(file, file.Size(), func(row *Stamp) { stamps = append(stamps, *row) }))
			require.NoError(t, ScanSealed(file, file.Size(), func(row *Sealed) {
				require.EqualValues(t, len(sealedStamps), row.Row)
				sealedStamps = append(sealedStamps, row.Stamp)
				got[row.ID] += fmt.Sprint(row.Verify(verifier), row.Checksum, string(row.Name))
			}))
			require.Equal(t, stamps, sealedStamps)
		}
		require.Equal(t, want, got)
	})
}

// storedRow is a row as another engine would rewrite it.
type storedRow struct {
	ID              string `parquet:"id,optional"`
	Checksum        string `parquet:"checksum,optional"`
	Nanos           int64  `parquet:"time_unix_nano"`
	Body            string `parquet:"body,optional"`
	BodyType        string `parquet:"body_type,optional"`
	Severity        string `parquet:"severity_text,optional"`
	Attributes      string `parquet:"attributes,optional"`
	Resource        string `parquet:"resource,optional"`
	Entities        string `parquet:"resource_entities,optional"`
	ScopeAttributes string `parquet:"scope_attributes,optional"`
}

func sealedRow(t *testing.T, m seal.Method, fill func(plog.LogRecord)) storedRow {
	logs, records := newLogs()
	fill(records.AppendEmpty())
	seal.NewSealer(m, testKeys).Seal(records.At(0), logs.ResourceLogs().At(0).Resource(), seal.ID{Stream: 1})
	file := oneFile(t, logs)
	rows, err := parquet.Read[storedRow](file, file.Size())
	require.NoError(t, err)
	return rows[0]
}

func verdicts(t *testing.T, rows ...storedRow) (found []seal.Verdict) {
	file, verifier := foreignFile(t, rows), seal.NewVerifier(testKeys, false)
	require.NoError(t, ScanSealed(file, file.Size(), func(row *Sealed) { found = append(found, row.Verify(verifier)) }))
	return found
}

func TestAChangedRowFailsAlone(t *testing.T) {
	const intact, altered = seal.Intact, seal.Altered
	for name, c := range map[string]struct {
		change       func(*storedRow)
		body, record seal.Verdict // by cover
	}{
		"body":               {func(r *storedRow) { r.Body = "b" }, altered, altered},
		"time":               {func(r *storedRow) { r.Nanos++ }, altered, altered},
		"id":                 {func(r *storedRow) { r.ID = id(streamB, 0) }, altered, altered},
		"escaped body":       {func(r *storedRow) { r.Body = "\uFDD0\\x61" }, altered, altered},
		"escaped id":         {func(r *storedRow) { r.ID = "\uFDD0" + r.ID }, altered, altered},
		"body as other JSON": {func(r *storedRow) { r.Body, r.BodyType = `"a"`, "map" }, altered, altered},
		"unknown body type":  {func(r *storedRow) { r.BodyType = "poem" }, altered, altered},
		"no checksum":        {func(r *storedRow) { r.Checksum = "" }, seal.Malformed, seal.Malformed},
		"no seal":            {func(r *storedRow) { r.ID, r.Checksum = "", "" }, seal.Unsealed, seal.Unsealed},
		"severity":           {func(r *storedRow) { r.Severity = "INFO" }, intact, altered},
		"attributes":         {func(r *storedRow) { r.Attributes = `{"a":1}` }, intact, altered},
		"garbled attributes": {func(r *storedRow) { r.Attributes += "}" }, intact, altered},
		"resource":           {func(r *storedRow) { r.Resource = `{"a":1}` }, intact, altered},
		"garbled resource":   {func(r *storedRow) { r.Resource += "}" }, intact, altered},
		"garbled entities":   {func(r *storedRow) { r.Entities = "[" }, intact, intact},
		"garbled scope":      {func(r *storedRow) { r.ScopeAttributes = "[" }, intact, intact},
	} {
		for i, want := range []seal.Verdict{c.body, c.record} {
			sound := sealedRow(t, methods[i], func(r plog.LogRecord) { r.Body().SetStr("a") })
			changed := sound
			c.change(&changed)
			inAnotherScope := changed
			inAnotherScope.ScopeAttributes += "{}"
			assert.Equal(t, []seal.Verdict{intact, want, want, intact}, verdicts(t, sound, changed, inAnotherScope, sound), name, methods[i].Cover)
		}
	}
}

func TestTextCannotHideInAnEmptyBody(t *testing.T) {
	sound := sealedRow(t, methods[0], func(plog.LogRecord) {})
	text, null := sound, sound
	text.Body, null.Body, null.BodyType = "planted", "null", "map"
	assert.Equal(t, []seal.Verdict{seal.Altered, seal.Intact, seal.Altered}, verdicts(t, text, sound, null))
}

func TestTimeIsReadInAnyUnit(t *testing.T) {
	at := time.Date(2026, time.March, 14, 9, 30, 0, 250e6, time.UTC)
	nanosOfDay := uint64(at.Sub(at.Truncate(24 * time.Hour)))
	for name, c := range map[string]struct {
		node  parquet.Node
		value parquet.Value
		want  time.Time
	}{
		"millis": {parquet.Timestamp(parquet.Millisecond), parquet.Int64Value(at.UnixMilli()), at},
		"micros": {parquet.Timestamp(parquet.Microsecond), parquet.Int64Value(at.UnixMicro()), at},
		"nanos":  {parquet.Timestamp(parquet.Nanosecond), parquet.Int64Value(at.UnixNano()), at},
		"int96":  {parquet.Leaf(parquet.Int96Type), parquet.Int96Value(deprecated.Int96{uint32(nanosOfDay), uint32(nanosOfDay >> 32), 2461114}), at},
		"number": {parquet.Int(64), parquet.Int64Value(5), time.Time{}},
		"text":   {parquet.String(), parquet.ByteArrayValue([]byte("today")), time.Time{}},
	} {
		var file bytes.Buffer
		w := parquet.NewWriter(&file, parquet.NewSchema("", parquet.Group{"time": c.node}))
		_, err := w.WriteRows([]parquet.Row{{c.value.Level(0, 0, 0)}})
		require.NoError(t, err)
		require.NoError(t, w.Close())
		var got []Stamp
		require.NoError(t, ScanIDs(bytes.NewReader(file.Bytes()), int64(file.Len()), func(row *Stamp) { got = append(got, *row) }))
		assert.Equal(t, []Stamp{{Time: c.want}}, got, name)
	}
}

// A scan may overlook damage to bytes that it has no use for, but never give other rows with no error.
func TestDamageIsAnErrorOrHarmless(t *testing.T) {
	logs, records := newLogs()
	for i := range 3 {
		records.AppendEmpty().Body().SetInt(int64(i))
		seal.NewSealer(methods[i/2], nil).Seal(records.At(i), logs.ResourceLogs().At(0).Resource(), seal.ID{Stream: 1, Sequence: uint64(i)})
	}
	data, err := io.ReadAll(oneFile(t, logs))
	require.NoError(t, err)
	file, err := open(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	refused, verifier := 0, seal.NewVerifier(nil, false)
	for _, column := range file.Metadata().RowGroups[0].Columns {
		m, damaged := column.MetaData, bytes.Clone(data)
		start := m.DataPageOffset
		if m.DictionaryPageOffset > 0 {
			start = m.DictionaryPageOffset
		}
		damaged[start+m.TotalCompressedSize-1]++
		var got []seal.Verdict
		if ScanSealed(bytes.NewReader(damaged), int64(len(data)), func(row *Sealed) { got = append(got, row.Verify(verifier)) }) != nil {
			refused++
		} else {
			assert.Equal(t, []seal.Verdict{seal.Intact, seal.Intact, seal.Intact}, got, m.PathInSchema)
		}
	}
	assert.GreaterOrEqual(t, refused, len(sealedColumns))
	_, err = ReadIDs(bytes.NewReader(data[:len(data)/2]), int64(len(data)/2))
	require.Error(t, err)
}

func TestRowsOfOneShapeKeepTheirOwnValues(t *testing.T) {
	logs := fromJSON(t,
		`{"n":1,"http":{"path":"/a"},"tags":["a","b"]}`, `{"n":2,"http":{"path":"/b"},"tags":[]}`, `{"n":3}`, `{"n":"3"}`,
		`{"n":4,"http":{"path":"/c","new":1},"tags":["c"]}`, `{"n":5,"http":{"path":"/d","new":1},"tags":["d"]}`, `{"n":6}`, `{"n":7}`)
	typed := allColumns(fromJSON(t, `{"n":1,"http":{"path":"/"},"tags":["a"]}`, `{"n":""}`))
	for resource, record := range field.Records(logs) {
		seal.NewSealer(methods[1], nil).Seal(record, resource, seal.ID{Stream: 1})
	}
	logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(6).Attributes().PutInt("n", 3)
	var found []seal.Verdict
	for _, file := range files(t, encode(t, new(Encoder), logs, typed)) {
		require.NoError(t, ScanSealed(file, file.Size(), func(row *Sealed) { found = append(found, row.Verify(seal.NewVerifier(nil, false))) }))
	}
	assert.Equal(t, "[intact intact intact intact intact intact altered intact]", fmt.Sprint(found))
}
