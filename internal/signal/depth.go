package signal

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// pdata refuses protobuf that nests over 100 messages. A map takes three and an array two, and up
// to nine lead to the value of an exemplar's attribute.
const (
	valueMessages = 91
	mapMessages   = 3
	arrayMessages = 2
)

// deepItems numbers a batch's items as they are visited.
type deepItems struct {
	found map[int]bool
	next  int
}

func (d *deepItems) visit(deep bool) {
	if deep {
		if d.found == nil {
			d.found = map[int]bool{}
		}
		d.found[d.next] = true
	}
	d.next++
}

func deepRecords(batch plog.Logs) map[int]bool {
	var items deepItems
	for _, resource := range batch.ResourceLogs().All() {
		inResource := isDeep(resource.Resource().Attributes())
		for _, scope := range resource.ScopeLogs().All() {
			shared := inResource || isDeep(scope.Scope().Attributes())
			for _, record := range scope.LogRecords().All() {
				items.visit(shared || isDeep(record.Attributes()) || exceeds(record.Body(), valueMessages))
			}
		}
	}
	return items.found
}

func deepSpans(batch ptrace.Traces) map[int]bool {
	var items deepItems
	for _, resource := range batch.ResourceSpans().All() {
		inResource := isDeep(resource.Resource().Attributes())
		for _, scope := range resource.ScopeSpans().All() {
			shared := inResource || isDeep(scope.Scope().Attributes())
			for _, span := range scope.Spans().All() {
				items.visit(shared || isDeep(span.Attributes()) ||
					anyIsDeep(span.Events().All(), ptrace.SpanEvent.Attributes) || anyIsDeep(span.Links().All(), ptrace.SpanLink.Attributes))
			}
		}
	}
	return items.found
}

func deepPoints(batch pmetric.Metrics) map[int]bool {
	var items deepItems
	for _, resource := range batch.ResourceMetrics().All() {
		inResource := isDeep(resource.Resource().Attributes())
		for _, scope := range resource.ScopeMetrics().All() {
			inScope := inResource || isDeep(scope.Scope().Attributes())
			for _, metric := range scope.Metrics().All() {
				shared, points := inScope || isDeep(metric.Metadata()), pointsOf(metric)
				for i := range points.count {
					exemplars, ok := points.exemplars(i)
					items.visit(shared || isDeep(points.attributes(i)) || ok && anyIsDeep(exemplars.All(), pmetric.Exemplar.FilteredAttributes))
				}
			}
		}
	}
	return items.found
}

func anyIsDeep[E any](all iter.Seq2[int, E], attributes func(E) pcommon.Map) bool {
	for _, element := range all {
		if isDeep(attributes(element)) {
			return true
		}
	}
	return false
}

func isDeep(attributes pcommon.Map) bool { return anyExceeds(attributes, valueMessages) }

func anyExceeds(members pcommon.Map, messages int) bool {
	for _, value := range members.All() {
		if t := value.Type(); (t == pcommon.ValueTypeMap || t == pcommon.ValueTypeSlice) && exceeds(value, messages) {
			return true
		}
	}
	return false
}

func exceeds(value pcommon.Value, messages int) bool {
	switch value.Type() {
	case pcommon.ValueTypeMap:
		return messages < mapMessages || anyExceeds(value.Map(), messages-mapMessages)
	case pcommon.ValueTypeSlice:
		if messages < arrayMessages {
			return true
		}
		for _, item := range value.Slice().All() {
			if exceeds(item, messages-arrayMessages) {
				return true
			}
		}
	}
	return false
}
