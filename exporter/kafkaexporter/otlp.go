package kafkaexporter

import (
	"slices"

	"github.com/fresnel/fresnel/internal/signal"
)

// packOTLP makes one message of each route, or as few as fit.
func (s *shipment[T]) packOTLP(routes []route) {
	if s.encoding == signal.Proto {
		routes = isolate(routes, s.signal.TooDeep(s.batch))
	}
	if len(routes) == 1 {
		s.marshal(&routes[0], s.batch)
		return
	}
	s.eachPart(s.batch, s.items, routes, s.marshal)
}

// isolate gives some items a route of their own each. A reader refuses the whole message that holds one.
func isolate(routes []route, deep map[int]bool) (apart []route) {
	if len(deep) == 0 {
		return routes
	}
	for _, to := range routes {
		var rest []int
		for _, item := range to.items {
			if deep[item] {
				apart = append(apart, route{to.topic, to.key, []int{item}})
			} else {
				rest = append(rest, item)
			}
		}
		if rest != nil {
			apart = append(apart, route{to.topic, to.key, rest})
		}
	}
	return apart
}

// marshal packs a part, which holds just the route's items.
func (s *shipment[T]) marshal(to *route, part T) {
	if s.skips(to.items) {
		return
	}
	value, err := s.signal.Marshal[s.encoding](part)
	switch {
	case err != nil:
		s.fail(to.items, err)
	case len(value) > s.producer.Fits() && s.cutHelps(part, len(value)):
		s.cut(to, part, len(value))
	default:
		s.add(to, value, to.items)
	}
}

// cutHelps is false where nearly all of a message is a resource or scope that its items share.
// Cutting would end with a copy of that for each item, none of them much smaller than the whole.
func (s *shipment[T]) cutHelps(part T, size int) bool {
	items := s.signal.Count(part)
	if items == 1 {
		return false
	}
	// What the first and the last share, those between them share too.
	ends := slices.Repeat([]int{-1}, items)
	ends[0], ends[items-1] = 0, 1
	return slices.ContainsFunc(s.signal.Split(part, ends, 2), func(end T) bool {
		value, _ := s.signal.Marshal[s.encoding](end) // the whole did not fail
		return len(value) < size-size/16
	})
}

// cut packs a part that took too many bytes in several messages.
func (s *shipment[T]) cut(to *route, part T, size int) {
	rest := to.items
	for piece := range s.signal.Pieces(part, max(2, size/s.producer.Fits()+1)) {
		n := s.signal.Count(piece)
		s.marshal(&route{to.topic, to.key, rest[:n]}, piece)
		rest = rest[n:]
	}
}
