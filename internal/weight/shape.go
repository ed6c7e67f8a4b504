// Package weight estimates the memory that an OTLP request takes once decoded, without decoding it.
// Its size says little of that: two bytes make a record, which pdata holds in nearly two hundred.
package weight

import (
	"errors"
	"strings"
	"sync"

	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	// slot is what a message holds for each of its fields, set or not, and a list for each element.
	slot = 16
	// mostDepth is in messages. pdata reads JSON as deep as it goes, on the stack.
	mostDepth = 10_000
	// deprecatedScopes is where pdata still looks for the scopes of early senders.
	deprecatedScopes = 1000
)

var errDeep = errors.New("it nests over 10,000 messages")

// A Shape is one type of message.
type Shape struct {
	own      int64
	byNumber []field
	byName   map[string]field
}

type field struct {
	message *Shape // nil for a scalar
	list    bool
	packed  int // the fewest bytes that an element of a packed list takes, or 0
}

// The requests of each signal. A request has the same fields as the file of its data.
var (
	Logs    = request(new(logs.LogsData))
	Traces  = request(new(trace.TracesData))
	Metrics = request(new(metrics.MetricsData))
)

func request(data protoreflect.ProtoMessage) func() *Shape {
	return sync.OnceValue(func() *Shape { return shapeOf(data.ProtoReflect().Descriptor(), map[protoreflect.FullName]*Shape{}) })
}

func shapeOf(message protoreflect.MessageDescriptor, known map[protoreflect.FullName]*Shape) *Shape {
	if s := known[message.FullName()]; s != nil {
		return s
	}
	s := &Shape{own: int64(slot * message.Oneofs().Len()), byName: map[string]field{}}
	known[message.FullName()] = s
	for i := range message.Fields().Len() {
		described := message.Fields().Get(i)
		f, name := field{list: described.IsList()}, string(described.Name())
		if described.ContainingOneof() == nil {
			s.own += slot
		}
		switch kind := described.Kind(); {
		case kind == protoreflect.MessageKind:
			f.message = shapeOf(described.Message(), known)
			if !f.list && described.ContainingOneof() == nil && f.message.own > slot {
				s.own += f.message.own // pdata embeds a resource, a scope or a status, sent or not
			}
		case described.IsPacked() && (kind == protoreflect.DoubleKind || kind == protoreflect.Fixed64Kind):
			f.packed = 8
		case described.IsPacked():
			f.packed = 1
		}
		s.add(described.Number(), name, described.JSONName(), f)
		if signal, ok := strings.CutPrefix(described.JSONName(), "scope"); ok && f.list {
			s.add(deprecatedScopes, "deprecated_"+name, "deprecatedScope"+signal, f)
		}
	}
	return s
}

func (s *Shape) add(number protowire.Number, name, jsonName string, f field) {
	for len(s.byNumber) <= int(number) {
		s.byNumber = append(s.byNumber, field{})
	}
	s.byNumber[number], s.byName[name], s.byName[jsonName] = f, f, f
}
