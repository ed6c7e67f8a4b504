package ledger

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/seal"
)

const streamA, streamB seal.StreamID = 0xa, 0xb

var entryID = seal.ID{Stream: streamA, Sequence: seal.Bookkeeping}

// This is format version 1, which every later release must read.
const entryVersion1 = `{"version":1,"stream":"000000000000000a","host":"node-1","instance":"i-1","component":"checksum",` +
	`"opened":"2000-01-01T00:00:00Z","time":"2000-01-01T02:00:00Z","closed":true,"accepted":"0-99,120","spans":[` +
	`{"end":120,"first_time":"2000-01-01T00:00:00Z","last_time":"2000-01-01T00:30:00Z"},` +
	`{"end":121,"first_time":"2000-01-01T01:30:00Z","last_time":"2000-01-01T01:30:00Z"}]}`

func TestEntryVersion1(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBook()
		b.streams[0].entry.Stream = streamA
		b.Settle(b.Issue(100, minutes(0, 30)), nil, true)
		offer(b, 20, false)
		b.Settle(b.Issue(1, minutes(90, 90)), nil, true)
		time.Sleep(2 * time.Hour)
		for _, wantID := range []string{"000000000000000a-8000000000000000", "000000000000000a-8000000000000001"} {
			logs, _ := b.Entries(true)
			require.Equal(t, 1, logs.LogRecordCount())
			for resource, record := range field.Records(logs) {
				id, _ := seal.Of(record)
				assert.Equal(t, []string{"fresnel.ledger", wantID, entryVersion1}, []string{record.EventName(), id, record.Body().Str()})
				assert.Equal(t, map[string]any{"service.name": "fresnel"}, resource.Attributes().AsRaw())
			}
		}
	})

	entry, err := ParseEntry(entryID, entryVersion1)
	require.NoError(t, err)
	assert.Equal(t, &Entry{
		Version: 1, Stream: streamA, Origin: Origin{"node-1", "i-1", "checksum"},
		Opened: minutes(0, 0).First, Time: minutes(120, 120).First, Closed: true,
		Accepted: idset.Ranges{{First: 0, Last: 99}, {First: 120, Last: 120}},
		Spans:    []Span{{120, minutes(0, 30)}, {121, minutes(90, 90)}},
	}, entry)
	assert.Equal(t, map[idset.Range]Times{{First: 0, Last: 119}: minutes(0, 30), {First: 120, Last: 120}: minutes(90, 90)},
		maps.Collect(entry.Numbers))
}

func TestBadEntriesAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`"version":1,"stream":"000000000000000a"`, `"version":2,"stream":[]`, "format version 2, and this release reads up to 1"},
		{`"version":1,`, "", "no version"},
		{"000a", "000b", "speaks for the stream 000000000000000b"},
		{`"end":121`, `"end":120`, "out of order"},
		{`"end":121`, `"end":9223372036854775809`, "out of order"},
		{"0-99,120", "0-99,121", "in no span"},
		{"0-99,120", "120,0-99", "not a range"},
		{"02:00:00Z", "02:00:00+24:00", "timezone"},
		{"00:30:00Z", "00:30:00+24:00", "timezone"},
		{"]}", "]", "unexpected end"},
	} {
		_, err := ParseEntry(entryID, strings.Replace(entryVersion1, c[0], c[1], 1))
		assert.ErrorContains(t, err, c[2])
	}
	_, err := ParseEntry(entryID, `{"version":2}`)
	require.ErrorIs(t, err, ErrNewer)
	_, err = ParseEntry(seal.ID{Stream: streamA, Sequence: 7}, entryVersion1)
	assert.ErrorContains(t, err, "a sender's record")
}

func FuzzParseEntry(f *testing.F) {
	f.Add(entryVersion1)
	f.Add(`{"version":1,"stream":"000000000000000a","accepted":"","spans":null}`)
	f.Fuzz(func(t *testing.T, body string) {
		entry, err := ParseEntry(entryID, body)
		if err != nil {
			return
		}
		unplaced := entry.Accepted
		for numbers := range entry.Numbers {
			require.LessOrEqual(t, numbers.First, numbers.Last)
			unplaced = unplaced.Minus(idset.Ranges{numbers})
		}
		require.Empty(t, unplaced)
		written, err := json.Marshal(entry)
		require.NoError(t, err)
		again, err := ParseEntry(entryID, string(written))
		require.NoError(t, err)
		require.Equal(t, entry.Accepted, again.Accepted)
	})
}
