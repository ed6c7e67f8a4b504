package ledger

import (
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/seal"
)

const (
	// mostGaps ends a stream whose refused batches would make its entries large. Another takes over,
	// so that entries stay both whole and small.
	mostGaps  = 256
	mostSpans = 16
	// mostStreams bounds those that wait for their last entry to be taken. Their entries go in one
	// batch, which has to stay well under the 4 MiB that gRPC refuses for good.
	mostStreams = 256
	// Heartbeat is how often a stream with no news says so. It also replaces a last entry that was lost.
	Heartbeat = 15 * time.Minute
)

// Book issues a sealer's ids, and keeps what became of them. It is safe for concurrent use.
type Book struct {
	origin Origin
	signer *Signer

	mu      sync.Mutex
	streams []*stream // the last one issues; the others are ending
}

type stream struct {
	entry     Entry
	issued    uint64
	inFlight  int
	spansSent int // the spans that some entry has had, and that new numbers do not join
	entries   uint64
	// changes counts the news, and told how much of it the pipeline has taken.
	changes, told int
	toldAt        time.Time
}

// NewBook opens a stream.
func NewBook(origin Origin, signer *Signer) *Book {
	b := &Book{origin: origin, signer: signer}
	b.open()
	return b
}

func (b *Book) open() {
	if len(b.streams) >= mostStreams {
		b.streams = slices.Delete(b.streams, 0, 1) // its last records stay unconfirmed
	}
	entry := Entry{Version: version, Stream: seal.NewStream(), Origin: b.origin, Opened: time.Now().UTC(), Spans: []Span{}}
	b.streams = append(b.streams, &stream{entry: entry, changes: 1})
}

// Ticket is one batch's consecutive ids.
type Ticket struct {
	First seal.ID

	stream *stream
	count  uint64
}

// Issue gives ids to records with a range of times. The caller must settle the ticket.
func (b *Book) Issue(count int, times Times) Ticket {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.streams[len(b.streams)-1].entry.Accepted) > mostGaps {
		b.open()
	}
	s := b.streams[len(b.streams)-1]
	t := Ticket{First: seal.ID{Stream: s.entry.Stream, Sequence: s.issued}, stream: s, count: uint64(count)}
	if s.inFlight++; count > 0 {
		s.issued += t.count
		s.addSpan(Span{s.issued, times})
	}
	return t
}

// addSpan keeps batches of different hours apart, since the lake does.
func (s *stream) addSpan(span Span) {
	sameHour := func(a, b time.Time) bool { return a.Truncate(time.Hour).Equal(b.Truncate(time.Hour)) }
	spans := s.entry.Spans
	if n := len(spans) - 1; n >= s.spansSent && sameHour(spans[n].First, span.First) && sameHour(spans[n].Last, span.Last) {
		spans[n] = Span{span.End, spans[n].Join(span.Times)}
		return
	}
	if len(spans) == mostSpans { // earlier entries have the detail
		spans[1].Times = spans[0].Join(spans[1].Times)
		s.entry.Spans, s.spansSent = slices.Delete(spans, 0, 1), max(s.spansSent-1, 0)
	}
	s.entry.Spans = append(s.entry.Spans, span)
}

// Settle notes the pipeline's answer. again is the numbers of the ticket's stream that the batch had
// already: a receiver may offer a refused batch again as it is.
func (b *Book) Settle(t Ticket, again idset.Ranges, accepted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := t.stream
	if s.inFlight--; !accepted {
		return
	}
	taken := again.Minus(idset.Ranges{{First: t.First.Sequence, Last: ^uint64(0)}})
	if len(taken) > mostGaps {
		taken = nil // scraps of a batch stay unconfirmed, rather than make an entry too large to deliver
	}
	if t.count > 0 {
		taken = taken.Union(idset.Ranges{{First: t.First.Sequence, Last: t.First.Sequence + t.count - 1}})
	}
	if len(taken) > 0 {
		s.entry.Accepted, s.changes = s.entry.Accepted.Union(taken), s.changes+1
	}
}

// Entries gives those that are due, or with closing the last of every stream. Call taken if the
// pipeline accepts them; otherwise they are due again.
func (b *Book) Entries(closing bool) (logs plog.Logs, taken func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	logs, now := plog.NewLogs(), time.Now()
	var to plog.LogRecordSlice
	due, ended := map[*stream]int{}, map[*stream]bool{}
	for i, s := range b.streams {
		ended[s] = i < len(b.streams)-1 && s.inFlight == 0
		s.entry.Closed = closing || ended[s]
		if !s.entry.Closed && s.told == s.changes && now.Sub(s.toldAt) < Heartbeat {
			continue
		}
		if len(due) == 0 {
			to = recordsIn(logs)
		}
		s.entry.Time = now.UTC()
		add(b.signer, to, event.LedgerName, seal.ID{Stream: s.entry.Stream, Sequence: seal.Bookkeeping + s.entries}, now, &s.entry)
		due[s], s.entries, s.spansSent = s.changes, s.entries+1, len(s.entry.Spans)
	}
	return logs, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for s, changes := range due {
			s.told, s.toldAt = changes, now
		}
		b.streams = slices.DeleteFunc(b.streams, func(s *stream) bool { return ended[s] })
	}
}
