// Package signal lets one piece of code handle logs, traces and metrics. An item is a log record, a
// span or a data point.
package signal

import (
	"iter"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/weight"
)

// The names of OTLP's encodings in configs.
const (
	Proto = "otlp_proto"
	JSON  = "otlp_json"
)

// Signal is the operations on one kind of batch.
type Signal[T any] struct {
	Name  string
	New   func() T
	Count func(T) int
	// Items describes each item, in order.
	Items func(T) iter.Seq[Item]
	// Resources gives each resource, in order.
	Resources func(T) iter.Seq[pcommon.Resource]
	// Split copies item i into part partOf[i], or nowhere if that is negative.
	Split func(batch T, partOf []int, parts int) []T
	// TooDeep gives the items whose values nest deeper than pdata reads from protobuf.
	TooDeep func(T) map[int]bool
	// MoveAll empties one batch onto the end of another.
	MoveAll func(from, to T)
	// Shape weighs an encoded batch.
	Shape func() *weight.Shape
	// Marshal and Unmarshal are by encoding.
	Marshal   map[string]func(T) ([]byte, error)
	Unmarshal map[string]func([]byte) (T, error)
}

// Item is what routing needs to know of one.
type Item struct {
	Resource   pcommon.Resource
	Attributes pcommon.Map
	TraceID    pcommon.TraceID
}

// Cut copies a batch into parts with equal numbers of items.
func (s *Signal[T]) Cut(batch T, parts int) []T { return slices.Collect(s.Pieces(batch, parts)) }

// Pieces is Cut for a caller that drops each part once it is used, and so never holds a whole second batch.
func (s *Signal[T]) Pieces(batch T, parts int) iter.Seq[T] {
	const mostPasses = 8
	return func(yield func(T) bool) {
		partOf := make([]int, s.Count(batch))
		parts := min(parts, len(partOf))
		for first, step := 0, max(2, parts/mostPasses+1); first < parts; first += step {
			for i := range partOf {
				if partOf[i] = i*parts/len(partOf) - first; partOf[i] >= step {
					partOf[i] = -1
				}
			}
			for _, part := range s.Split(batch, partOf, min(step, parts-first)) {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// Sift offers ever smaller parts of a batch that was refused, and gives the items that are refused
// alone. It empties the batch. offer is given a maker of copies, since a pipeline keeps what it is
// offered; it returns false to give up.
func (s *Signal[T]) Sift(batch T, offer func(part func() T) (refusal error, ok bool)) (refused T, ok bool) {
	refused = s.New()
	var halve func(part T) bool
	halve = func(part T) bool {
		if s.Count(part) == 1 {
			s.MoveAll(part, refused)
			return true
		}
		for _, half := range s.Cut(part, 2) {
			refusal, ok := offer(func() T { return s.Cut(half, 1)[0] })
			if !ok || refusal != nil && !halve(half) {
				return false
			}
		}
		return true
	}
	return refused, halve(batch)
}

// splitter walks partOf beside a batch's items.
type splitter[T any] struct {
	parts  []T
	partOf []int
}

func newSplitter[T any](fresh func() T, partOf []int, parts int) *splitter[T] {
	s := &splitter[T]{parts: make([]T, parts), partOf: partOf}
	for i := range s.parts {
		s.parts[i] = fresh()
	}
	return s
}

// next gives the part of the next item.
func (s *splitter[T]) next() (part int, kept bool) {
	part, s.partOf = s.partOf[0], s.partOf[1:]
	return part, part >= 0
}

// lazy gives each part its copy of a container, made when the part first needs it.
func lazy[C any](create func(part int) C) func(part int) C {
	var made map[int]C
	return func(part int) C {
		container, ok := made[part]
		if !ok {
			if container = create(part); made == nil {
				made = map[int]C{}
			}
			made[part] = container
		}
		return container
	}
}

type (
	resourceHolder interface {
		Resource() pcommon.Resource
		SchemaUrl() string
		SetSchemaUrl(string)
	}
	scopeHolder interface {
		Scope() pcommon.InstrumentationScope
		SchemaUrl() string
		SetSchemaUrl(string)
	}
)

func copyResource[R resourceHolder](from, to R) R {
	from.Resource().CopyTo(to.Resource())
	to.SetSchemaUrl(from.SchemaUrl())
	return to
}

func copyScope[S scopeHolder](from, to S) S {
	from.Scope().CopyTo(to.Scope())
	to.SetSchemaUrl(from.SchemaUrl())
	return to
}

func resources[R resourceHolder](all iter.Seq2[int, R]) iter.Seq[pcommon.Resource] {
	return func(yield func(pcommon.Resource) bool) {
		for _, holder := range all {
			if !yield(holder.Resource()) {
				return
			}
		}
	}
}
