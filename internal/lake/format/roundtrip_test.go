package format

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/lake/chunk"
	"github.com/fresnel/fresnel/internal/otlptest"
)

// files gives one Parquet file for each folder that the chunks name.
func files(t require.TestingT, chunks [][]byte) map[string]*bytes.Reader {
	byFolder := map[string][]*chunk.Chunk{}
	for _, data := range chunks {
		c := new(chunk.Chunk)
		require.NoError(t, c.Parse(data))
		byFolder[c.Label] = append(byFolder[c.Label], c)
	}
	written := map[string]*bytes.Reader{}
	for folder, chunks := range byFolder {
		table, err := TableOf(folder)
		require.NoError(t, err)
		schema := table.Schema()
		for _, c := range chunks {
			require.NoError(t, schema.Include(c))
		}
		var file bytes.Buffer
		w := table.NewWriter(&file, &schema)
		for _, c := range chunks {
			require.NoError(t, w.Write(c))
		}
		require.NoError(t, w.Close())
		written[folder] = bytes.NewReader(file.Bytes())
	}
	return written
}

func encode(t require.TestingT, encoder *Encoder, logs plog.Logs, typed *Typed) [][]byte {
	chunks, err := encoder.Logs(logs, typed, otlptest.Now)
	require.NoError(t, err)
	return chunks
}

func readLogs(t require.TestingT, written map[string]*bytes.Reader) (records []string) {
	for _, file := range written {
		logs, err := ReadLogs(file, file.Size())
		require.NoError(t, err)
		records = append(records, otlptest.LogRecords(logs)...)
	}
	return records
}

func TestLogsComeBackEqual(t *testing.T) {
	var encoder Encoder // shared, as in a writer
	otlptest.Check(t, func(t *rapid.T) {
		first, second := otlptest.Logs(t), otlptest.Logs(t)
		written := files(t, append(encode(t, &encoder, first, someColumns(t, first)), encode(t, &encoder, second, nil)...))
		require.ElementsMatch(t, append(otlptest.LogRecords(first), otlptest.LogRecords(second)...), readLogs(t, written))
	})
}

func TestSpansComeBackEqual(t *testing.T) {
	var encoder Encoder
	otlptest.Check(t, func(t *rapid.T) {
		traces := otlptest.Traces(t)
		var read []string
		chunks, err := encoder.Traces(traces, nil, otlptest.Now)
		require.NoError(t, err)
		for _, file := range files(t, chunks) {
			back, err := ReadTraces(file, file.Size())
			require.NoError(t, err)
			read = append(read, otlptest.Spans(back)...)
		}
		require.ElementsMatch(t, otlptest.Spans(traces), read)
	})
}

func TestMetricsComeBackEqual(t *testing.T) {
	var encoder Encoder
	otlptest.Check(t, func(t *rapid.T) {
		metrics := otlptest.Metrics(t)
		var read []string
		chunks, err := encoder.Metrics(metrics, otlptest.Now)
		require.NoError(t, err)
		for _, file := range files(t, chunks) {
			back, err := ReadMetrics(file, file.Size())
			require.NoError(t, err)
			read = append(read, otlptest.Points(back)...)
		}
		require.ElementsMatch(t, otlptest.Points(metrics), read)
	})
}

func newLogs() (plog.Logs, plog.LogRecordSlice) {
	logs := plog.NewLogs()
	return logs, logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
}

func TestHugeValuesAreStoredOnce(t *testing.T) {
	logs, records := newLogs()
	huge := strings.Repeat("0123456789", 1e6)
	records.AppendEmpty().Body().SetStr(huge)
	records.AppendEmpty().SetSeverityText(huge) // a column that normally has bounds
	records.AppendEmpty().Body().SetStr("neighbour")
	written := files(t, encode(t, new(Encoder), logs, nil))
	for _, file := range written {
		assert.Less(t, file.Size(), int64(100_000))
	}
	assert.True(t, assert.ObjectsAreEqual(otlptest.LogRecords(logs), readLogs(t, written)))
}

func TestManyRowsOverManyHours(t *testing.T) {
	logs, records := newLogs()
	for i := range chunk.MaxRows + 3*openChunks {
		record := records.AppendEmpty()
		if i < 3*openChunks {
			record.SetTimestamp(pcommon.NewTimestampFromTime(otlptest.Now.Add(-time.Duration(i%(openChunks+1)) * time.Hour)))
		}
	}
	rows := map[string]int{}
	for _, data := range encode(t, new(Encoder), logs, nil) {
		var c chunk.Chunk
		require.NoError(t, c.Parse(data))
		rows[c.Label] += c.Rows
	}
	assert.Len(t, rows, openChunks+1)
	assert.Equal(t, chunk.MaxRows+3, rows["logs/retention=default/date=2026-03-14/hour=09"])
}

func TestLargeResourceIsNotMultiplied(t *testing.T) {
	batch := func(count, hours int) plog.Logs {
		logs, records := newLogs()
		logs.ResourceLogs().At(0).Resource().Attributes().PutStr("manifest", strings.Repeat("x", 2<<20))
		for i := range count {
			records.AppendEmpty().SetTimestamp(pcommon.NewTimestampFromTime(otlptest.Now.Add(-time.Duration(i%hours) * time.Hour)))
		}
		return logs
	}
	var encoder Encoder
	for _, logs := range []plog.Logs{batch(100_000, 1), batch(100, 100)} {
		_, err := encoder.Logs(logs, nil, otlptest.Now)
		require.ErrorIs(t, err, ErrTooLarge)
	}
	assert.Len(t, encode(t, &encoder, batch(1000, 2), nil), 2)
}

func TestRecordsAreFiled(t *testing.T) {
	at := func(day int) pcommon.Timestamp { return pcommon.NewTimestampFromTime(otlptest.Now.AddDate(0, 0, day)) }
	year2000 := pcommon.NewTimestampFromTime(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC))
	const on = "logs/retention=default/date=2026-03-%d/hour=09"
	for name, c := range map[string]struct {
		fill   func(plog.LogRecord)
		folder string
	}{
		"by event time":      {func(r plog.LogRecord) { r.SetTimestamp(at(-2)); r.SetObservedTimestamp(at(-1)) }, fmt.Sprintf(on, 12)},
		"a day ahead":        {func(r plog.LogRecord) { r.SetTimestamp(at(1)) }, fmt.Sprintf(on, 15)},
		"over a day ahead":   {func(r plog.LogRecord) { r.SetTimestamp(at(1) + 1); r.SetObservedTimestamp(at(-1)) }, fmt.Sprintf(on, 13)},
		"before 2000":        {func(r plog.LogRecord) { r.SetTimestamp(year2000 - 1); r.SetObservedTimestamp(at(-1)) }, fmt.Sprintf(on, 13)},
		"no time at all":     {func(plog.LogRecord) {}, fmt.Sprintf(on, 14)},
		"an unsafe class":    {func(r plog.LogRecord) { r.Attributes().PutStr("fresnel.retention", "a/../../b") }, fmt.Sprintf(on, 14)},
		"a class":            {func(r plog.LogRecord) { r.Attributes().PutStr("fresnel.retention", "Audit") }, "logs/retention=audit/date=2026-03-14/hour=09"},
		"one of our records": {func(r plog.LogRecord) { r.SetEventName("fresnel.alert") }, "events/retention=default/date=2026-03-14/hour=09"},
	} {
		logs, records := newLogs()
		c.fill(records.AppendEmpty())
		assert.Contains(t, files(t, encode(t, new(Encoder), logs, nil)), c.folder, name)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	var file bytes.Buffer
	schema := Logs.Schema()
	require.NoError(t, chunk.NewWriter(&file, &schema, map[string]string{VersionKey: "99"}).Close())
	_, err := ReadLogs(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.ErrorContains(t, err, `format version "99"`)
}

func TestALargeEscapedValueIsSpelledOnce(t *testing.T) {
	const size = 6 << 20
	for name, c := range map[string]struct {
		set     func(plog.LogRecord)
		spelled uint64
	}{
		"body":       {func(r plog.LogRecord) { r.Body().SetStr(strings.Repeat("\xff", size)) }, 4 * size},
		"map body":   {func(r plog.LogRecord) { r.Body().SetEmptyMap().PutStr("k", strings.Repeat("\x01", size)) }, 6 * size},
		"attributes": {func(r plog.LogRecord) { r.Attributes().PutStr("k", strings.Repeat("\x01", size)) }, 6 * size},
	} {
		logs, records := newLogs()
		records.AppendEmpty().Body().SetStr("before")
		c.set(records.AppendEmpty())
		records.AppendEmpty().Body().SetStr("after")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		chunks := encode(t, new(Encoder), logs, nil)
		runtime.ReadMemStats(&after)
		// Under the race detector, slices.Grow allocates twice.
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, c.spelled*5/2, name)
		assert.True(t, assert.ObjectsAreEqual(otlptest.LogRecords(logs), readLogs(t, files(t, chunks))), name)
	}
}
