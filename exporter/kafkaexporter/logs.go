package kafkaexporter

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/kafka/logevent"
	"github.com/fresnel/fresnel/internal/kafka/registry"
	"github.com/fresnel/fresnel/internal/spell"
)

// specializeForLogs adds the encodings that only logs have, and their events.
func specializeForLogs(e *kafkaExporter[plog.Logs]) {
	e.tell = deadletter.Event
	switch e.encoding {
	case encodingAvro:
		e.pack = packAvro
	case encodingRaw:
		e.pack, e.tell = packRaw, nil
	}
}

// routeOf gives each item's route.
func routeOf(routes []route, items int) []*route {
	of := make([]*route, items)
	for i := range routes {
		for _, item := range routes[i].items {
			of[item] = &routes[i]
		}
	}
	return of
}

// slab is the memory that many messages share, which saves an allocation for each.
const slab = 64 << 10

func packAvro(s *shipment[plog.Logs], routes []route) {
	of, headers := routeOf(routes, len(s.items)), avroHeaders(s, routes)
	s.waiting.messages, s.waiting.items = slices.Grow(s.waiting.messages, len(of)), slices.Grow(s.waiting.items, len(of))
	var encoder logevent.Encoder
	var free []byte
	item, last := -1, 0
	for _, resource := range s.batch.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			encoder.Enter(resource, scope)
			for _, record := range scope.LogRecords().All() {
				item++
				header := headers[of[item].topic]
				if header == nil || s.skips(s.items[item:item+1]) {
					continue
				}
				if cap(free) < 2*last {
					free = make([]byte, 0, min(slab, 2*last*(len(of)-item)))
				}
				value := encoder.Append(append(free, header...), record)
				last, free = len(value), value[len(value):]
				s.add(of[item], value, s.items[item:item+1])
			}
		}
	}
}

// avroHeaders gives what starts a message in each topic. Where the registry cannot say, the topic
// has none, and its items have failed.
func avroHeaders(s *shipment[plog.Logs], routes []route) map[string][]byte {
	headers, errs := map[string][]byte{}, map[string]error{}
	for _, to := range routes {
		if _, known := headers[to.topic]; !known {
			headers[to.topic], errs[to.topic] = avroHeader(s, to.topic)
		}
		if err := errs[to.topic]; err != nil {
			s.fail(to.items, err)
		}
	}
	return headers
}

func avroHeader(s *shipment[plog.Logs], topic string) ([]byte, error) {
	if s.registry == nil {
		return logevent.SingleObjectHeader, nil
	}
	if s.refusal(topic) == nil {
		header, err := s.registry.Header(s.ctx, topic)
		if err == nil || !s.isNamed(topic) || !registryIsUp(s) || !s.giveUp(topic, err) {
			return header, err
		}
	}
	// A bad topic must not become a subject. Its dead letters still need this framing for their
	// replay, and a schema has one id under every subject.
	return s.registry.Header(s.ctx, s.router.topic)
}

// registryIsUp tells an outage, which is waited out, from a subject that will not take LogEvent.
func registryIsUp(s *shipment[plog.Logs]) bool {
	header, err := s.registry.Header(s.ctx, s.router.topic)
	if id, ok := registry.SchemaID(header); ok {
		_, err = s.registry.Schema(s.ctx, id) // the header may be from memory
	}
	return err == nil
}

// packRaw sends only bodies, as contrib does: bytes as they are, and anything else as JSON.
func packRaw(s *shipment[plog.Logs], routes []route) {
	of, item := routeOf(routes, len(s.items)), 0
	for _, record := range field.Records(s.batch) {
		value := []byte{} // not nil, which would delete its key from a compacted topic
		if body := record.Body(); body.Type() == pcommon.ValueTypeBytes {
			value = append(value, body.Bytes().AsRaw()...)
		} else if body.Type() != pcommon.ValueTypeEmpty {
			value = spell.AppendJSON(value, body)
		}
		s.add(of[item], value, s.items[item:item+1])
		item++
	}
}
