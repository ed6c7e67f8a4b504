package format

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/seal"
)

const (
	streamA = "000000000000000a"
	streamB = "000000000000000b"
)

func id(stream string, sequence int) string { return fmt.Sprintf("%s-%016x", stream, sequence) }

func oneFile(t *testing.T, logs plog.Logs) *bytes.Reader {
	written := files(t, encode(t, new(Encoder), logs, nil))
	require.Len(t, written, 1)
	return slices.Collect(maps.Values(written))[0]
}

func foreignFile[Row any](t *testing.T, rows []Row, options ...parquet.WriterOption) *bytes.Reader {
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, rows, options...))
	return bytes.NewReader(file.Bytes())
}

// readIDs spells a file's ids, and after a bar those that repeat.
func readIDs(t *testing.T, file *bytes.Reader) string {
	bag, err := ReadIDs(file, file.Size())
	require.NoError(t, err)
	repeats, _ := bag.Repeats()
	all, _ := bag.Set().MarshalText()
	again, _ := repeats.MarshalText()
	return string(all) + "|" + string(again)
}

func TestFooterListsIDs(t *testing.T) {
	var scattered []string
	for i := range longestIDs / 4 {
		scattered = append(scattered, id(streamA, 2*i))
	}
	foreign := fmt.Sprint(seal.Foreign, ":", seal.ParseID("order-7").Sequence)
	for name, c := range map[string]struct {
		ids          []string // "-" is a record with none
		footer, read string
	}{
		"two streams": {
			[]string{id(streamB, 7), id(streamA, 2), "-", id(streamA, 0), "", id(streamA, 1), id(streamA, 9)},
			"7 " + streamA + ":0-2,9 " + streamB + ":7", streamA + ":0-2,9 " + streamB + ":7|",
		},
		"none":      {[]string{"-", "-"}, "2 ", "|"},
		"foreign":   {[]string{"order-7"}, "1 " + foreign, foreign + "|"},
		"a repeat":  {[]string{id(streamA, 0), id(streamA, 1), id(streamA, 1), "", ""}, "", streamA + ":0-1|" + streamA + ":1"},
		"scattered": {scattered, "", ",16380,16382|"},
	} {
		logs, records := newLogs()
		for _, id := range c.ids {
			if record := records.AppendEmpty(); id != "-" {
				record.Attributes().PutStr(event.ID, id)
			}
		}
		data := oneFile(t, logs)
		file, err := open(data, data.Size())
		require.NoError(t, err)
		footer, _ := file.Lookup(IDsKey)
		assert.Equal(t, c.footer, footer, name)
		_, believed := listedIDs(file)
		assert.Equal(t, c.footer != "", believed, name)
		got := readIDs(t, data)
		if name == "scattered" {
			got = got[len(got)-len(c.read):]
		}
		assert.Equal(t, c.read, got, name)
	}
}

func TestFooterIsBelievedOnlyIfItFits(t *testing.T) {
	type row struct {
		ID string `parquet:"id"`
	}
	rows := []row{{id(streamA, 0)}, {id(streamA, 1)}}
	listing := func(text string) parquet.WriterOption { return parquet.KeyValueMetadata(IDsKey, text) }
	assert.Equal(t, streamB+":5-6|", readIDs(t, foreignFile(t, rows, listing("2 "+streamB+":5-6"))))
	for name, options := range map[string][]parquet.WriterOption{
		"no list":            nil,
		"other rows":         {listing("3 " + streamB + ":5-6")},
		"another engine":     {listing("2 " + streamB + ":5-6"), parquet.CreatedBy("parquet-cpp-arrow", "22.0.0", "")},
		"garbled":            {listing("2 " + streamB + ":6-5")},
		"more ids than rows": {listing("2 " + streamA + ":0 " + streamB + ":5-6")},
		"every number":       {listing("2 " + streamB + ":0-18446744073709551615")},
	} {
		assert.Equal(t, streamA+":0-1|", readIDs(t, foreignFile(t, rows, options...)), name)
	}
}
