package kafkaexporter

import "github.com/fresnel/fresnel/internal/signal"

// packOTLP makes one message of each route, or as few as fit.
func (s *shipment[T]) packOTLP(routes []route) {
	if s.encoding == signal.Proto {
		routes = isolate(routes, s.signal.TooDeep(s.batch))
	}
	if len(routes) == 1 {
		s.marshal(&routes[0], s.batch)
		return
	}
	for i, part := range s.split(routes) {
		s.marshal(&routes[i], part)
	}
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
	value, err := s.signal.Marshal[s.encoding](part)
	switch {
	case err != nil:
		s.fail(to.items, err)
	case len(value) > s.producer.Fits() && len(to.items) > 1:
		s.cut(to, part, len(value))
	default:
		s.add(to, value, to.items)
	}
}

// cut packs a part that took too many bytes in several messages.
func (s *shipment[T]) cut(to *route, part T, size int) {
	rest := to.items
	for _, piece := range s.signal.Cut(part, max(2, size/s.producer.Fits()+1)) {
		n := s.signal.Count(piece)
		s.marshal(&route{to.topic, to.key, rest[:n]}, piece)
		rest = rest[n:]
	}
}
