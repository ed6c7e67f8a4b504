package kafkaexporter

import "slices"

// mostParts bounds the copies of a resource that exist at once. Keys by trace id can give every item a route.
const mostParts = 256

// eachPart copies each route's items into a batch of their own, in the order of the routes. held
// numbers the items of from.
func (s *shipment[T]) eachPart(from T, held []int, routes []route, use func(*route, T)) {
	if len(routes) <= mostParts {
		for i, part := range s.split(from, held, routes) {
			use(&routes[i], part)
		}
		return
	}
	chunks := slices.Collect(slices.Chunk(routes, max(mostParts, len(routes)/mostParts+1)))
	merged := make([]route, len(chunks))
	for i, chunk := range chunks {
		for _, r := range chunk {
			merged[i].items = append(merged[i].items, r.items...)
		}
		slices.Sort(merged[i].items)
	}
	for i, part := range s.split(from, held, merged) {
		s.eachPart(part, merged[i].items, chunks[i], use)
	}
}

// pick copies some of the batch's items.
func (s *shipment[T]) pick(items []int) T {
	return s.split(s.batch, s.items, []route{{items: items}})[0]
}

func (s *shipment[T]) split(from T, held []int, routes []route) []T {
	if len(routes) == 0 {
		return nil
	}
	partOf := slices.Repeat([]int{-1}, len(held))
	for part, r := range routes {
		for _, item := range r.items {
			at, _ := slices.BinarySearch(held, item)
			partOf[at] = part
		}
	}
	return s.signal.Split(from, partOf, len(routes))
}
