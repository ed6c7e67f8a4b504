// Package ledger writes and reads the records that prove delivery: a sealer's entries, which say what
// was accepted, and the receipts for what was then dropped on purpose. docs/audit.md gives their formats.
package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/seal"
)

const version = 1

// ErrNewer is wrapped by the refusal of a body that a later release wrote.
var ErrNewer = errors.New("upgrade fresnel")

// IsBookkeeping reports whether a record has the name and the id of an entry or a receipt. A sender
// can fake both.
func IsBookkeeping(record plog.LogRecord) bool {
	if name := record.EventName(); name != event.LedgerName && name != event.ReceiptName {
		return false
	}
	id, _ := seal.Of(record)
	return seal.ParseID(id).IsBookkeeping()
}

// Times is a range of the lake's column time, with both ends. The zero value is empty.
type Times struct {
	First time.Time `json:"first_time,omitzero"`
	Last  time.Time `json:"last_time,omitzero"`
}

// Join gives the least range that holds both.
func (t Times) Join(other Times) Times {
	if t.First.IsZero() || !other.First.IsZero() && other.First.Before(t.First) {
		t.First = other.First
	}
	if other.Last.After(t.Last) {
		t.Last = other.Last
	}
	return t
}

// check refuses what JSON reads but cannot write, such as a zone of 24 hours.
func (t Times) check() error {
	_, first := t.First.MarshalText()
	_, last := t.Last.MarshalText()
	return errors.Join(first, last)
}

// Span is the times of the numbers up to End, from the End of the span before it or from 0.
type Span struct {
	End uint64 `json:"end"` // one past its last number
	Times
}

// Origin is where a sealer runs.
type Origin struct {
	Host      string `json:"host"`
	Instance  string `json:"instance,omitempty"` // the collector's service.instance.id
	Component string `json:"component"`
}

// Entry is all that a stream has to say so far. Each replaces those before it.
type Entry struct {
	Version int           `json:"version"`
	Stream  seal.StreamID `json:"stream"`
	Origin
	Opened time.Time `json:"opened"`
	Time   time.Time `json:"time"`
	Closed bool      `json:"closed"`
	// Accepted leaves out the batches that were refused, and those that have had no answer yet.
	Accepted idset.Ranges `json:"accepted"`
	Spans    []Span       `json:"spans"`
}

// Numbers gives each span with its sequence numbers.
func (e *Entry) Numbers(yield func(idset.Range, Times) bool) {
	var first uint64
	for _, span := range e.Spans {
		if !yield(idset.Range{First: first, Last: span.End - 1}, span.Times) {
			return
		}
		first = span.End
	}
}

// ParseEntry reads the body of the entry with an id.
func ParseEntry(id seal.ID, body string) (*Entry, error) {
	var e Entry
	if err := parse(body, &e, &e.Version); err != nil {
		return nil, err
	}
	if e.Stream != id.Stream {
		return nil, fmt.Errorf("it speaks for the stream %s", e.Stream)
	}
	if !id.IsBookkeeping() {
		return nil, errors.New("it has the id of a sender's record")
	}
	if err := (Times{e.Opened, e.Time}).check(); err != nil {
		return nil, err
	}
	var issued uint64
	for _, span := range e.Spans {
		if span.End <= issued || span.End > seal.Bookkeeping {
			return nil, errors.New("its spans are out of order")
		}
		if err := span.check(); err != nil {
			return nil, err
		}
		issued = span.End
	}
	if n := len(e.Accepted); n > 0 && e.Accepted[n-1].Last >= issued {
		return nil, errors.New("it accepts numbers that are in no span")
	}
	return &e, nil
}

// parse looks at the version first, since a later format may well fail to decode.
func parse[T Entry | Receipt](body string, into *T, found *int) error {
	err := json.Unmarshal([]byte(body), into)
	switch {
	case *found > version:
		return fmt.Errorf("it has format version %d, and this release reads up to %d: %w", *found, version, ErrNewer)
	case err == nil && *found != version:
		return errors.New("it has no version")
	default:
		return err
	}
}
