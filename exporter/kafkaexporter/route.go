package kafkaexporter

import (
	"encoding/binary"
	"iter"
	"strings"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/signal"
)

// longestName keeps a sender's service name from making a message too large, and its topic from
// being slow to look up. A topic that is cut to it is still too long for Kafka.
const longestName = 256

// A route is the items of a batch that share a topic and a key.
type route struct {
	topic string
	key   []byte // or nil
	items []int  // in order
}

type router struct {
	topic, attribute, by string
	topics               topics
}

// origin is what a resource decides for its items.
type origin struct {
	resource pcommon.Resource
	topic    string
	key      string
	service  field.Service
}

// routes groups a batch's items, of which all lists the numbers.
func (r *router) routes(items iter.Seq[signal.Item], all []int) (routes []route) {
	if r.attribute == "" && r.by == "" {
		return []route{{topic: r.topic, items: all}}
	}
	type place struct{ topic, key string }
	known := map[place]int{}
	var from origin
	number := 0
	for item := range items {
		if item.Resource != from.resource {
			from = r.origin(item.Resource)
		}
		to := place{from.topic, from.key}
		if to.topic == "" {
			if to.topic = r.named(item.Attributes); to.topic == "" {
				to.topic = r.topic
			}
		}
		switch r.by {
		case byService:
			name := from.service.With(item.Attributes).Name
			to.key = name[:min(len(name), longestName)]
		case byTraceID:
			to.key = item.TraceID.String()
		}
		i, ok := known[to]
		if !ok {
			i, known[to] = len(routes), len(routes)
			routes = append(routes, route{topic: strings.Clone(to.topic)}) // it is kept, and may be a view of a whole frame
			if to.key != "" {
				routes[i].key = []byte(to.key)
			}
		}
		routes[i].items = append(routes[i].items, number)
		number++
	}
	return routes
}

func (r *router) origin(resource pcommon.Resource) origin {
	attributes := resource.Attributes()
	from := origin{resource: resource, topic: r.named(attributes), service: field.Service{}.With(attributes)}
	// An empty resource gives no key, or it would send every Forward record to one partition.
	if r.by == byResource && attributes.Len() > 0 {
		var sum uint64 // which the order of the attributes does not change
		for key, value := range attributes.All() {
			sum += xxh3.HashStringSeed(value.AsString(), xxh3.HashString(key))
		}
		from.key = string(binary.BigEndian.AppendUint64(nil, sum))
	}
	return from
}

func (r *router) named(attributes pcommon.Map) string {
	if value, ok := attributes.Get(r.attribute); ok && r.attribute != "" {
		name := value.AsString()
		return name[:min(len(name), longestName)]
	}
	return ""
}
