package spoolprocessor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fresnel/fresnel/internal/signal"
)

// An entry is an OTLP request, and then a byte for its format. That comes last so that adding it
// rarely copies the request.
const (
	formatProto = 1
	formatJSON  = 2
)

// encode gives a batch as entries of about the size of a request.
func encode[T any](s *signal.Signal[T], batch T, requestSize int) (entries [][]byte, err error) {
	// Protobuf that nests too deep could not be read back, and would take its neighbours with it.
	if deep := s.TooDeep(batch); len(deep) > 0 {
		partOf := make([]int, s.Count(batch))
		for item := range deep {
			partOf[item] = 1
		}
		parts := s.Split(batch, partOf, 2)
		request, err := s.Marshal[signal.JSON](parts[1])
		if entries, batch = append(entries, append(request, formatJSON)), parts[0]; err != nil || len(deep) == len(partOf) {
			return entries, err
		}
	}
	whole, err := s.Marshal[signal.Proto](batch)
	if err != nil || len(whole) <= requestSize {
		return append(entries, append(whole, formatProto)), err
	}
	split, size := slices.Clip(entries), 0
	for part := range s.Pieces(batch, len(whole)/requestSize+1) {
		request, err := s.Marshal[signal.Proto](part)
		// Each part repeats its resource, so a huge one is better left whole.
		if size += len(request); err != nil || size > 2*len(whole) {
			return append(entries, append(whole, formatProto)), err
		}
		split = append(split, append(request, formatProto))
	}
	return split, nil
}

// A request is what one call passes on.
type request struct {
	encoding string
	bytes    []byte
}

// requests joins entries, which for protobuf is to put one after another.
type requests struct {
	all  []request
	size int
}

func (r *requests) add(entry []byte) error {
	if len(entry) == 0 {
		return errors.New("the entry is empty")
	}
	body, format := entry[:len(entry)-1], entry[len(entry)-1]
	last := len(r.all) - 1
	switch {
	case format == formatJSON:
		r.all = append(r.all, request{signal.JSON, slices.Clone(body)})
	case format != formatProto:
		return fmt.Errorf("the entry has format %d, which this release does not know", format)
	case last >= 0 && r.all[last].encoding == signal.Proto && len(r.all[last].bytes)+len(body) <= r.size:
		r.all[last].bytes = append(r.all[last].bytes, body...)
	default:
		r.all = append(r.all, request{signal.Proto, slices.Clone(body)})
	}
	return nil
}
