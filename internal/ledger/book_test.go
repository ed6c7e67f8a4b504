package ledger

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/seal"
)

func newBook() *Book {
	return NewBook(Origin{Host: "node-1", Instance: "i-1", Component: "checksum"}, unkeyed)
}

func minutes(first, last time.Duration) Times {
	midnight := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) // where a bubble's clock starts
	return Times{midnight.Add(first * time.Minute), midnight.Add(last * time.Minute)}
}

func offer(b *Book, count int, accepted bool) { b.Settle(b.Issue(count, minutes(0, 0)), nil, accepted) }

func entriesIn(t *testing.T, logs plog.Logs) (entries []*Entry) {
	for resource, record := range field.Records(logs) {
		require.Equal(t, seal.Intact, seal.NewVerifier(nil, false).Verify(record, resource))
		require.True(t, IsBookkeeping(record))
		id, _ := seal.Of(record)
		entry, err := ParseEntry(seal.ParseID(id), record.Body().Str())
		require.NoError(t, err)
		entries = append(entries, entry)
	}
	return entries
}

// take is a pipeline that accepts the entries.
func take(t *testing.T, b *Book, closing bool) []*Entry {
	logs, taken := b.Entries(closing)
	taken()
	return entriesIn(t, logs)
}

// said gives each entry's accepted numbers, after a dot if it is the last of its stream.
func said(entries []*Entry) (all []string) {
	for _, entry := range entries {
		text, _ := entry.Accepted.MarshalText()
		all = append(all, map[bool]string{true: "."}[entry.Closed]+string(text))
	}
	return all
}

func TestOnlyAcceptedBatchesAreConfirmed(t *testing.T) {
	b := newBook()
	assert.Equal(t, []string{""}, said(take(t, b, false)))
	offer(b, 10, true)
	offer(b, 5, false)
	slow := b.Issue(3, minutes(0, 0))
	offer(b, 0, true)
	offer(b, 2, true)
	assert.Equal(t, []string{"0-9,18-19"}, said(take(t, b, false)))
	b.Settle(slow, nil, true)
	assert.Equal(t, []string{".0-9,15-19"}, said(take(t, b, true)))
}

func TestABatchThatIsOfferedAgainIsConfirmed(t *testing.T) {
	b := newBook()
	offer(b, 10, false)
	b.Settle(b.Issue(0, Times{}), idset.Ranges{{First: 0, Last: 9}}, false)
	assert.Equal(t, []string{""}, said(take(t, b, false)))
	b.Settle(b.Issue(1, minutes(0, 0)), idset.Ranges{{First: 2, Last: 4}, {First: 500, Last: seal.Bookkeeping}}, true)
	assert.Equal(t, []string{"2-4,10"}, said(take(t, b, false)), "and no number that was never issued")
}

func TestScrapsOfABatchDoNotSwellAnEntry(t *testing.T) {
	b := newBook()
	offer(b, 100_000, false)
	var scraps idset.Ranges
	for n := range uint64(50_000) {
		scraps = append(scraps, idset.Range{First: 2 * n, Last: 2 * n})
	}
	b.Settle(b.Issue(1, minutes(0, 0)), scraps, true)
	assert.Equal(t, []string{"100000"}, said(take(t, b, false)))
}

func TestEntriesAreDueWithNewsAfterARefusalAndAsAHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBook()
		take(t, b, false)
		offer(b, 1, false)
		assert.Empty(t, take(t, b, false))

		offer(b, 1, true)
		refused, _ := b.Entries(false)
		assert.Equal(t, []string{"1"}, said(entriesIn(t, refused)))
		again, taken := b.Entries(false)
		assert.Equal(t, []string{"1"}, said(entriesIn(t, again)))
		offer(b, 1, true) // while the entry is on its way
		taken()
		assert.Equal(t, []string{"1-2"}, said(take(t, b, false)))

		time.Sleep(Heartbeat - time.Second)
		assert.Empty(t, take(t, b, false))
		time.Sleep(time.Second)
		assert.Equal(t, []string{"1-2"}, said(take(t, b, false)))
	})
}

func TestSpansKeepHoursAndEntriesApartUpToABound(t *testing.T) {
	b := newBook()
	for _, times := range []Times{minutes(10, 20), minutes(5, 15), minutes(50, 70)} {
		b.Issue(10, times)
	}
	take(t, b, false)
	b.Issue(1, minutes(55, 65))
	assert.Equal(t, []Span{{20, minutes(5, 20)}, {30, minutes(50, 70)}, {31, minutes(55, 65)}}, take(t, b, true)[0].Spans)

	b = newBook()
	for hour := range time.Duration(100) {
		b.Issue(1, minutes(60*hour, 60*hour))
	}
	spans := take(t, b, true)[0].Spans
	require.Len(t, spans, 16)
	assert.Equal(t, []Span{{85, minutes(0, 60*84)}, {86, minutes(60*85, 60*85)}}, spans[:2])
}

// stutter fills a stream with gaps, so that the next batch opens another.
func stutter(b *Book) {
	for range mostGaps + 1 {
		offer(b, 1, false)
		offer(b, 1, true)
	}
}

func TestAStreamWithManyGapsEndsAfterItsLastAnswer(t *testing.T) {
	b := newBook()
	slow := b.Issue(1, minutes(0, 0))
	stutter(b)
	offer(b, 7, true)
	entries, taken := b.Entries(false)
	both := entriesIn(t, entries)
	require.Len(t, both, 2)
	assert.False(t, both[0].Closed)
	assert.Equal(t, []string{"0-6"}, said(both[1:]))
	assert.NotEqual(t, both[0].Stream, both[1].Stream)

	b.Settle(slow, nil, true)
	b.Entries(false) // its last entry is refused,
	taken()          // and to take an earlier one does not end it
	last := said(take(t, b, false))
	require.Len(t, last, 1)
	assert.True(t, strings.HasPrefix(last[0], ".0,2,4,") && strings.HasSuffix(last[0], ",512,514"), last[0])
	assert.Equal(t, []string{".0-6"}, said(take(t, b, true)))
}

func TestEntriesThatWaitFitOneRequest(t *testing.T) {
	b := newBook()
	for range mostStreams + 10 {
		s := b.streams[len(b.streams)-1]
		for n := range uint64(2 * mostGaps) { // as many as scraps can make, with long numbers
			s.entry.Accepted = append(s.entry.Accepted, idset.Range{First: 1e9 + 3*n, Last: 1e9 + 3*n + 1})
		}
		offer(b, 1, false)
	}
	logs, _ := b.Entries(false)
	assert.Equal(t, mostStreams, logs.LogRecordCount())
	assert.Less(t, new(plog.ProtoMarshaler).LogsSize(logs), 4<<20)
}

func TestConcurrentBatchesAreConfirmedExactly(t *testing.T) {
	b := newBook()
	accepted := make([]idset.Bag, 4)
	var senders sync.WaitGroup
	for i := range accepted {
		senders.Go(func() {
			for n := range 1000 {
				ticket := b.Issue(2, minutes(0, 0))
				if b.Settle(ticket, nil, n%2 == 0); n%2 == 0 {
					accepted[i].AddRange(ticket.First.Stream, idset.Range{First: ticket.First.Sequence, Last: ticket.First.Sequence + 1})
				}
			}
		})
	}
	var entries []*Entry
	for range 50 {
		entries = append(entries, take(t, b, false)...)
	}
	senders.Wait()
	want, closed := idset.Set{}, idset.Set{}
	for i := range accepted {
		want = want.Union(accepted[i].Set())
	}
	for _, entry := range append(entries, take(t, b, true)...) {
		if entry.Closed && len(entry.Accepted) > 0 {
			closed[entry.Stream] = entry.Accepted
		}
	}
	assert.EqualValues(t, 4000, want.Count())
	assert.Equal(t, want, closed)
}
