package signal

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/fresnel/fresnel/internal/weight"
)

// Traces is the signal of spans.
var Traces = &Signal[ptrace.Traces]{
	Name: "traces", New: ptrace.NewTraces, Count: ptrace.Traces.SpanCount, Items: spanItems, Split: splitTraces, TooDeep: deepSpans,
	Resources: func(batch ptrace.Traces) iter.Seq[pcommon.Resource] { return resources(batch.ResourceSpans().All()) },
	MoveAll:   func(from, to ptrace.Traces) { from.ResourceSpans().MoveAndAppendTo(to.ResourceSpans()) },
	Shape:     weight.Traces,
	Marshal: map[string]func(ptrace.Traces) ([]byte, error){
		Proto: new(ptrace.ProtoMarshaler).MarshalTraces, JSON: new(ptrace.JSONMarshaler).MarshalTraces,
	},
	Unmarshal: map[string]func([]byte) (ptrace.Traces, error){
		Proto: new(ptrace.ProtoUnmarshaler).UnmarshalTraces, JSON: new(ptrace.JSONUnmarshaler).UnmarshalTraces,
	},
}

func spanItems(batch ptrace.Traces) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					if !yield(Item{resource.Resource(), span.Attributes(), span.TraceID()}) {
						return
					}
				}
			}
		}
	}
}

func splitTraces(batch ptrace.Traces, partOf []int, parts int) []ptrace.Traces {
	s := newSplitter(ptrace.NewTraces, partOf, parts)
	for _, resource := range batch.ResourceSpans().All() {
		resourceIn := lazy(func(part int) ptrace.ResourceSpans {
			return copyResource(resource, s.parts[part].ResourceSpans().AppendEmpty())
		})
		for _, scope := range resource.ScopeSpans().All() {
			scopeIn := lazy(func(part int) ptrace.ScopeSpans { return copyScope(scope, resourceIn(part).ScopeSpans().AppendEmpty()) })
			for _, span := range scope.Spans().All() {
				if part, kept := s.next(); kept {
					span.CopyTo(scopeIn(part).Spans().AppendEmpty())
				}
			}
		}
	}
	return s.parts
}
