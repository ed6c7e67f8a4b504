package checksumprocessor

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/seal"
)

// sealing is the modes seal and reseal.
type sealing struct {
	reseal  bool
	stream  *seal.Stream
	sealers sync.Pool
	count   counter
}

func newSealing(cfg *Config, count counter) *sealing {
	method, keys := cfg.method(), cfg.keys()
	return &sealing{
		reseal: cfg.Mode == modeReseal, stream: seal.NewStream(), count: count,
		sealers: sync.Pool{New: func() any { return seal.NewSealer(method, keys) }},
	}
}

func (s *sealing) process(ctx context.Context, logs plog.Logs) (plog.Logs, error) {
	sealer := s.sealers.Get().(*seal.Sealer)
	defer s.sealers.Put(sealer)

	// Counting first gives the batch consecutive numbers, with none left unused.
	total, fresh := logs.LogRecordCount(), 0
	for _, record := range field.Records(logs) {
		if s.keptID(record) == "" {
			fresh++
		}
	}
	next := s.stream.Reserve(fresh)
	for resource, record := range field.Records(logs) {
		id := ""
		if fresh < total {
			id = s.keptID(record)
		}
		if id == "" {
			sealer.Seal(record, resource, next)
			next.Sequence++
		} else if s.reseal {
			sealer.Reseal(record, resource, id)
		}
	}

	s.count(ctx, "sealed", fresh)
	if s.reseal {
		s.count(ctx, "resealed", total-fresh)
	} else {
		s.count(ctx, "already_sealed", total-fresh)
	}
	return logs, nil
}

// keptID gives the id that a record keeps, or "" if it needs one. An id without a checksum is not
// kept: a new checksum under it would vouch for whatever happened to the record since its seal.
func (s *sealing) keptID(record plog.LogRecord) string {
	if id, checksum := seal.Of(record); checksum != "" || s.reseal {
		return id
	}
	return ""
}
