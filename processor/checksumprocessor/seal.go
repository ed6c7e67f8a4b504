package checksumprocessor

import (
	"context"
	"math"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

// sealing is the modes seal and reseal.
type sealing struct {
	stage
	*keeper
	reseal  bool
	sealers sync.Pool
}

func newSealing(cfg *Config, s stage) *sealing {
	method, keys := cfg.method(), cfg.keys()
	return &sealing{
		stage: s, keeper: newKeeper(cfg, s), reseal: cfg.Mode == modeReseal,
		sealers: sync.Pool{New: func() any { return seal.NewSealer(method, keys) }},
	}
}

func (s *sealing) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	// Counting first gives the batch consecutive numbers, with none left unused.
	total := logs.LogRecordCount()
	fresh, times := s.survey(logs)
	var ticket ledger.Ticket
	var again idset.Ranges
	var books int
	if fresh == total {
		ticket = s.book.Number(ctx, fresh, times, func(first seal.ID) uint64 { return s.sealAll(logs, first) })
	} else {
		ticket = s.book.Issue(fresh, times)
		again, books = s.sealSome(logs, ticket.First)
	}

	s.count(ctx, "sealed", fresh)
	s.count(ctx, bookkeeping, books)
	if s.reseal {
		s.count(ctx, "resealed", total-fresh-books)
	} else {
		s.count(ctx, "already_sealed", total-fresh-books)
	}
	err := s.pass(ctx, logs)
	s.book.Settle(ticket, again, err == nil)
	return err
}

// survey counts the records that need an id, and gives their times.
func (s *sealing) survey(logs plog.Logs) (fresh int, times ledger.Times) {
	now, first, last := pcommon.NewTimestampFromTime(time.Now()), pcommon.Timestamp(math.MaxUint64), pcommon.Timestamp(0)
	for _, record := range field.Records(logs) {
		if s.keptID(record) == "" {
			at := field.Time(now, record.Timestamp(), record.ObservedTimestamp())
			fresh, first, last = fresh+1, min(first, at), max(last, at)
		}
	}
	return fresh, ledger.Times{First: first.AsTime(), Last: last.AsTime()}
}

func (s *sealing) sealAll(logs plog.Logs, next seal.ID) (fingerprint uint64) {
	sealer := s.sealers.Get().(*seal.Sealer)
	defer s.sealers.Put(sealer)
	for resource, record := range field.Records(logs) {
		fingerprint += sealer.Seal(record, resource, next)
		next.Sequence++
	}
	return fingerprint
}

// sealSome gives the numbers of next's stream that records had already, and counts the entries and receipts.
func (s *sealing) sealSome(logs plog.Logs, next seal.ID) (_ idset.Ranges, books int) {
	sealer := s.sealers.Get().(*seal.Sealer)
	defer s.sealers.Put(sealer)
	var again idset.Bag
	for resource, record := range field.Records(logs) {
		kept := s.keptID(record)
		if kept == "" {
			sealer.Seal(record, resource, next)
			next.Sequence++
			continue
		}
		id := seal.ParseID(kept)
		if id.IsBookkeeping() {
			if books++; s.reseal {
				s.signer.Reseal(record, resource)
			}
			continue
		}
		if id.Stream == next.Stream {
			again.Add(id)
		}
		if s.reseal {
			sealer.Reseal(record, resource, kept)
		}
	}
	return again.Set()[next.Stream], books
}

// keptID gives the id that a record keeps, or "" if it needs one. An id without a checksum is not
// kept: a new checksum under it would vouch for whatever happened to the record since its seal.
func (s *sealing) keptID(record plog.LogRecord) string {
	if id, checksum := seal.Of(record); checksum != "" || s.reseal {
		return id
	}
	return ""
}
