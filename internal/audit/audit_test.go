package audit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/lake/laketest"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

// inBubble starts a test at midnight, on a clock that it controls.
func inBubble(t *testing.T, keyID string, test func(*testing.T, *world)) {
	laketest.Bubble(t, func(t *testing.T) {
		time.Sleep(100 * 24 * time.Hour)
		test(t, newWorld(t, keyID))
	})
}

func now(n int) []time.Time { return slices.Repeat([]time.Time{time.Now().UTC()}, n) }

func at(t time.Time) ledger.Times { return ledger.Times{First: t, Last: t} }

func ids(first, last uint64) idset.Ranges { return idset.Ranges{{First: first, Last: last}} }

func TestFindingsSayWhere(t *testing.T) {
	inBubble(t, "", func(t *testing.T, w *world) {
		var batches [][]string
		var times []time.Time
		for range 40 { // more than an entry has spans
			times = append(times, time.Now().UTC())
			batches = append(batches, w.store(w.seal(true, now(10)...)))
			w.store(w.entries(false))
			time.Sleep(time.Minute)
		}
		late := w.seal(true, now(2)...)
		stream, lateFile := idOf(recordsOf(late)[0]).Stream, w.store(late)
		delete(w.lake.Files, batches[3][0])
		twin := strings.Replace(batches[5][0], ".parquet", "b.parquet", 1)
		w.lake.Files[twin] = w.lake.Files[batches[5][0]]

		report := w.audit(Options{})
		assert.Equal(t, []Finding{
			{Kind: Missing, Stream: stream, Host: "web-1", Count: 10, IDs: ids(30, 39), Times: at(times[3])},
			{Kind: Duplicated, Stream: stream, Host: "web-1", Count: 10, IDs: ids(50, 59), Times: at(times[5]), Files: []string{batches[5][0], twin}},
			{Kind: Unconfirmed, Stream: stream, Host: "web-1", Count: 2, IDs: ids(400, 401), Times: at(time.Now().UTC()), Files: lateFile},
		}, report.Findings)
		open := Unclosed{Stream: stream, Origin: ledger.Origin{Host: "web-1", Component: "checksum"}, Opened: times[0], LastEntry: times[39]}
		assert.Equal(t, []Unclosed{open}, report.Unclosed)
		assert.Equal(t, []Cover{{Algorithm: seal.XXH3, Cover: seal.CoverBody, Rows: 402, Fields: []string{"id", "time_unix_nano", "body"}}}, report.Covers)

		time.Sleep(ledger.Heartbeat)
		open.Silent = true
		assert.Equal(t, []Unclosed{open}, w.audit(Options{}).Unclosed)
	})
}

func TestPendingCountsFromTheEntrysArrival(t *testing.T) {
	inBubble(t, "k1", func(t *testing.T, w *world) {
		options := Options{Settle: 10 * time.Minute, Keys: keys}
		w.seal(true, now(3)...)
		held := w.entries(false)
		time.Sleep(time.Hour) // an outage
		w.store(held)
		assert.Equal(t, counts{pending: 3}, countsOf(w.audit(options)))
		assert.False(t, w.audit(options).Failed())
		assert.Equal(t, counts{missing: 3}, countsOf(w.audit(Options{Settle: options.Settle, Keys: keys, RequireHMAC: true})), "a file's time is not signed")

		time.Sleep(options.Settle)
		w.seal(true, now(2)...)
		w.store(w.entries(false))
		assert.Equal(t, counts{missing: 3, pending: 2}, countsOf(w.audit(options)))
	})
}

func TestAnIDIsDroppedOnceAndStoredWins(t *testing.T) {
	inBubble(t, "", func(t *testing.T, w *world) {
		r := recordsOf(w.seal(true, now(4)...))
		w.store(only(r[0]))
		w.store(w.receipt(w.signer, "throttle.over_limit", r[0], r[1], r[2]))
		w.store(w.receipt(w.signer, "dead_letter.too_large", r[2], r[3]))
		w.store(w.entries(true))
		report := w.audit(Options{})
		assert.Equal(t, counts{stored: 1, dropped: 3}, countsOf(report))
		assert.Equal(t, map[string]uint64{"dead_letter.too_large": 2, "throttle.over_limit": 1}, report.DroppedByReason)
	})
}

func TestTamperingShowsWithKeysRequired(t *testing.T) {
	inBubble(t, "k1", func(t *testing.T, w *world) {
		r := recordsOf(w.seal(true, now(6)...))
		for _, changed := range r[1:5] {
			changed.Body().SetStr("payment refused")
		}
		sealerFor("").Seal(r[2], only().ResourceLogs().At(0).Resource(), idOf(r[2]))
		r[3].Attributes().PutStr(event.Checksum, "v1:hmac-sha256:body:other:00")
		w.store(w.receipt(ledger.NewSigner("", nil), "throttle.over_limit", r[4], r[5]))
		r[4].Attributes().Clear()
		w.store(only(r[:5]...))
		w.store(w.entries(true))

		assert.Equal(t, counts{stored: 4, dropped: 2, unsealed: 1, unverified: 3}, countsOf(w.audit(Options{})))
		assert.Equal(t, counts{stored: 4, dropped: 2, unsealed: 1, unverified: 1, altered: 1}, countsOf(w.audit(Options{Keys: keys})))
		strict := w.audit(Options{Keys: keys, RequireHMAC: true})
		assert.Equal(t, counts{stored: 4, missing: 2, altered: 4}, countsOf(strict))
		assert.EqualValues(t, 1, strict.UnsignedReceipts)
	})
}

func TestBookkeepingCannotBeForged(t *testing.T) {
	inBubble(t, "", func(t *testing.T, w *world) {
		lost := recordsOf(w.seal(true, now(2)...))
		// A sender's record is sealed under an ordinary id, whatever it says.
		fake := w.receipt(w.signer, "throttle.over_limit", lost[0])
		w.sealer.Seal(recordsOf(fake)[0], fake.ResourceLogs().At(0).Resource(), seal.ID{Stream: 7})
		w.store(fake)
		changed := w.receipt(w.signer, "throttle.over_limit", lost[0])
		body := recordsOf(changed)[0].Body()
		body.SetStr(strings.Replace(body.Str(), `:0"`, `:0-1"`, 1))
		w.store(changed)
		w.store(w.entries(true))
		assert.Equal(t, counts{stored: 1, unconfirmed: 1, missing: 2, altered: 1}, countsOf(w.audit(Options{})))
	})
}

func TestFilesThatCannotBeRead(t *testing.T) {
	inBubble(t, "", func(t *testing.T, w *world) {
		w.store(w.seal(true, now(2)...))
		cut := w.store(w.seal(true, now(3)...))[0]
		w.lake.Files[cut].Data = w.lake.Files[cut].Data[:100]
		w.store(w.entries(false))
		later := w.entries(true)
		entry := recordsOf(later)[0]
		entry.Body().SetStr(`{"version":2}`)
		w.sealer.Seal(entry, later.ResourceLogs().At(0).Resource(), idOf(entry))
		tooNew := w.store(later)[0]

		report := w.audit(Options{})
		assert.Equal(t, counts{stored: 2, missing: 3}, countsOf(report))
		require.Len(t, report.Unreadable, 2)
		assert.Equal(t, Unreadable{tooNew, "row 1: it has format version 2, and this release reads up to 1: upgrade fresnel"}, report.Unreadable[0])
		assert.Equal(t, cut, report.Unreadable[1].File)
	})
}

func TestNoFlippedByteGoesUnseenOrCrashes(t *testing.T) {
	w := newWorld(t, "")
	name := w.store(w.seal(true, now(3)...))[0]
	w.store(w.entries(true))
	sound := w.lake.Files[name].Data
	for i := 0; i < len(sound); i += 11 {
		w.lake.Files[name] = &fstest.MapFile{Data: slices.Clone(sound)}
		w.lake.Files[name].Data[i] ^= 0x15
		if report := w.audit(Options{}); !report.Failed() {
			require.Equal(t, counts{stored: 3}, countsOf(report), "byte %d", i)
		}
	}
}

func TestDamageToAnyColumnMakesAFileUnreadable(t *testing.T) {
	w := newWorld(t, "")
	name := w.store(w.seal(true, now(3)...))[0]
	w.store(w.entries(true))
	sound := w.lake.Files[name].Data
	file, err := parquet.OpenFile(bytes.NewReader(sound), int64(len(sound)))
	require.NoError(t, err)
	for _, column := range file.Metadata().RowGroups[0].Columns {
		m := column.MetaData
		w.lake.Files[name] = &fstest.MapFile{Data: slices.Clone(sound)}
		w.lake.Files[name].Data[cmp.Or(m.DictionaryPageOffset, m.DataPageOffset)+m.TotalCompressedSize-1] ^= 1
		assert.Len(t, w.audit(Options{}).Unreadable, 1, m.PathInSchema)
	}

	var shadowed bytes.Buffer
	require.NoError(t, parquet.Write(&shadowed, []struct {
		Forged string `parquet:"Body"`
		Body   string `parquet:"body"`
	}{{}}))
	w.lake.Files[name] = &fstest.MapFile{Data: shadowed.Bytes()}
	assert.Equal(t, []Unreadable{{name, `two of its columns are named "body", in some letter case`}}, w.audit(Options{}).Unreadable)
}

func TestRowsThatWereMovedOutOfSightAreAlteredWithKeysRequired(t *testing.T) {
	inBubble(t, "k1", func(t *testing.T, w *world) {
		for from, to := range map[string]string{"logs/": "events/", "hour=00": "hour=01"} {
			name := w.store(w.seal(true, now(2)...))[0]
			w.lake.Files[strings.Replace(name, from, to, 1)] = w.lake.Files[name]
			delete(w.lake.Files, name)
		}
		w.store(w.entries(true))
		assert.Equal(t, counts{stored: 4, altered: 4}, countsOf(w.audit(Options{Keys: keys, RequireHMAC: true})))
	})
}

func TestAStreamWithNoEntryIsNamed(t *testing.T) {
	w := newWorld(t, "")
	logs := w.seal(true, now(1)...)
	w.store(logs)
	assert.Equal(t, []Unclosed{{Stream: idOf(recordsOf(logs)[0]).Stream, Silent: true}}, w.audit(Options{}).Unclosed)
}

func TestWhatLiesBesideARangeIsNeitherDroppedNorBlamed(t *testing.T) {
	inBubble(t, "", func(t *testing.T, w *world) {
		since := time.Now()
		replayed := w.seal(true, since.Add(-time.Minute), since)
		w.store(replayed)
		w.store(w.receipt(w.signer, "throttle.over_limit", recordsOf(replayed)...))
		w.store(w.seal(true, since.Add(-time.Minute), since))
		w.store(w.entries(true))
		w.lake.Files["logs/retention=default/date=2000-01-01/hour=00/junk.parquet"] = &fstest.MapFile{Data: []byte("junk")}
		report := w.audit(Options{Within: catalog.Range{Since: since}})
		assert.Equal(t, counts{stored: 2}, countsOf(report))
		assert.False(t, report.Failed())
	})
}

type unreachable struct{ *laketest.Bucket }

func (u unreachable) ReaderAt(context.Context, string) io.ReaderAt { return u }

func (unreachable) ReadAt([]byte, int64) (int, error) { return 0, errors.New("connection reset") }

func TestAnOutageIsNoFinding(t *testing.T) {
	w := newWorld(t, "")
	name := w.store(w.seal(true, now(1)...))[0]
	_, err := Run(t.Context(), unreachable{w.lake}, Options{})
	assert.EqualError(t, err, "cannot reach the lake's file "+name+": connection reset")
}

func TestARangeReadsLittleAndBlamesOnlyItself(t *testing.T) {
	inBubble(t, "", func(t *testing.T, w *world) {
		var days [][]string
		for range 5 {
			days = append(days, w.store(w.seal(true, now(10)...)))
			w.store(w.entries(false))
			time.Sleep(24 * time.Hour)
		}
		delete(w.lake.Files, days[1][0])
		daysAgo := func(n time.Duration) time.Time { return time.Now().Add(-n * 24 * time.Hour) }
		w.lake.Requests()
		assert.Equal(t, counts{stored: 10}, countsOf(w.audit(Options{Within: catalog.Range{Since: daysAgo(1)}})))
		_, opened := w.lake.Requests()
		assert.Len(t, opened, 3, "the day's records, and two days' entries")
		assert.Equal(t, counts{stored: 10, missing: 10}, countsOf(w.audit(Options{Within: catalog.Range{Until: daysAgo(3)}})))
	})
}

// With the entries between them lost, the last one knows only that its first ids are from some earlier time.
func TestARangeFindsOldReceipts(t *testing.T) {
	inBubble(t, "", func(t *testing.T, w *world) {
		w.store(w.receipt(w.signer, "throttle.over_limit", recordsOf(w.seal(true, now(5)...))...))
		w.entries(false)
		time.Sleep(72 * time.Hour)
		since := time.Now()
		for range 30 {
			w.store(w.seal(true, now(1)...))
			w.entries(false)
		}
		w.store(w.entries(true))
		assert.Equal(t, counts{stored: 30}, countsOf(w.audit(Options{Within: catalog.Range{Since: since}})))
	})
}
