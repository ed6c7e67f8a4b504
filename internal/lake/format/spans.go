package format

import (
	"io"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/xpdata"

	"github.com/fresnel/fresnel/internal/lake/chunk"
)

type spanIndexes struct {
	commonColumns
	name, duration, kind, statusCode, statusMessage, traceID, spanID, parentSpanID, traceState int
	start, end, events, links, flags, dropped, droppedEvents, droppedLinks                     int
}

var spanLayout, spanColumns = func() (all layout, c spanIndexes) {
	all, c.commonColumns = define(func(l *layout) {
		c.name = l.text("name", chunk.Repetitive)
		c.duration = l.add(nanos("duration_nano"))
		c.kind = l.enum("kind")
		c.statusCode = l.enum("status_code")
		c.statusMessage = l.text("status_message", chunk.Varied)
		c.traceID = l.text("trace_id", chunk.Varied)
		c.spanID = l.text("span_id", chunk.Varied)
		c.parentSpanID = l.text("parent_span_id", chunk.Varied)
		c.traceState = l.text("trace_state", chunk.Varied)
		c.start = l.nanos("start_time_unix_nano")
		c.end = l.nanos("end_time_unix_nano")
		c.events = l.structs("events", nanos("time_unix_nano"), text("name", chunk.Repetitive),
			text("attributes", chunk.Varied), count("dropped_attributes_count"))
		c.links = l.structs("links", text("trace_id", chunk.Varied), text("span_id", chunk.Varied),
			text("trace_state", chunk.Varied), count("flags"), text("attributes", chunk.Varied), count("dropped_attributes_count"))
		c.flags = l.count("flags")
		c.dropped = l.count("dropped_attributes_count")
		c.droppedEvents = l.count("dropped_events_count")
		c.droppedLinks = l.count("dropped_links_count")
	})
	return all, c
}()

// Traces encodes spans.
func (e *Encoder) Traces(traces ptrace.Traces, typed *Typed, arrival time.Time) ([][]byte, error) {
	e.begin(typed, arrival)
	for _, resource := range traces.ResourceSpans().All() {
		e.enterResource(resource.Resource(), resource.SchemaUrl())
		for _, scope := range resource.ScopeSpans().All() {
			e.enterScope(scope.Scope(), scope.SchemaUrl())
			for _, span := range scope.Spans().All() {
				if !e.refused() {
					e.span(span)
				}
			}
		}
	}
	return e.finish()
}

func (e *Encoder) span(span ptrace.Span) {
	c := &spanColumns
	start, end := span.StartTimestamp(), span.EndTimestamp()
	r := e.startRow(Spans, span.Attributes(), start, end)
	r.text(c.name, span.Name())
	if start != 0 && end >= start && int64(end-start) >= 0 { // else one bad span would wreck every average
		r.Int(c.duration, int64(end-start))
	}
	r.Int(c.kind, int64(span.Kind()))
	r.Int(c.statusCode, int64(span.Status().Code()))
	r.text(c.statusMessage, span.Status().Message())
	traceID, spanID, parentID := span.TraceID(), span.SpanID(), span.ParentSpanID()
	r.id(c.traceID, traceID[:], traceID.IsEmpty())
	r.id(c.spanID, spanID[:], spanID.IsEmpty())
	r.id(c.parentSpanID, parentID[:], parentID.IsEmpty())
	r.text(c.traceState, span.TraceState().AsRaw())
	r.Int(c.start, int64(start))
	r.Int(c.end, int64(end))
	r.list(c.events, func(l chunk.List) chunk.List {
		for _, event := range span.Events().All() {
			l = textItem(l.Int(int64(event.Timestamp())), event.Name())
			l = e.objectItem(l, event.Attributes()).Int(int64(event.DroppedAttributesCount()))
		}
		return l
	})
	r.list(c.links, func(l chunk.List) chunk.List {
		for _, link := range span.Links().All() {
			traceID, spanID := link.TraceID(), link.SpanID()
			l = e.idItem(l, traceID[:], traceID.IsEmpty())
			l = e.idItem(l, spanID[:], spanID.IsEmpty())
			l = textItem(l, link.TraceState().AsRaw()).Int(int64(link.Flags()))
			l = e.objectItem(l, link.Attributes()).Int(int64(link.DroppedAttributesCount()))
		}
		return l
	})
	r.Int(c.flags, int64(span.Flags()))
	r.Int(c.dropped, int64(span.DroppedAttributesCount()))
	r.Int(c.droppedEvents, int64(span.DroppedEventsCount()))
	r.Int(c.droppedLinks, int64(span.DroppedLinksCount()))
	r.attributes(span.Attributes(), nil)
	r.end()
}

// ReadTraces gives back the spans in a file of the spans table.
func ReadTraces(file io.ReaderAt, size int64) (ptrace.Traces, error) {
	traces := ptrace.NewTraces()
	var resource ptrace.ResourceSpans
	var scope ptrace.ScopeSpans
	return traces, Spans.read(file, size, func(r *rowReader) {
		r.origin(
			func() resourceHolder { resource = traces.ResourceSpans().AppendEmpty(); return resource },
			func() scopeHolder { scope = resource.ScopeSpans().AppendEmpty(); return scope },
		)
		r.span(scope.Spans().AppendEmpty())
	})
}

func (r *rowReader) span(span ptrace.Span) {
	c := &spanColumns
	span.SetName(r.text(r.Value(c.name)))
	span.SetKind(ptrace.SpanKind(r.Value(c.kind).Int32()))
	span.Status().SetCode(ptrace.StatusCode(r.Value(c.statusCode).Int32()))
	span.Status().SetMessage(r.text(r.Value(c.statusMessage)))
	span.SetTraceID(r.traceID(r.Value(c.traceID)))
	span.SetSpanID(r.spanID(r.Value(c.spanID)))
	span.SetParentSpanID(r.spanID(r.Value(c.parentSpanID)))
	span.TraceState().FromRaw(r.text(r.Value(c.traceState)))
	span.SetStartTimestamp(timestamp(r.Value(c.start)))
	span.SetEndTimestamp(timestamp(r.Value(c.end)))
	for i := range r.Len(c.events) {
		event := span.Events().AppendEmpty()
		event.SetTimestamp(timestamp(r.Item(c.events, i, 0)))
		event.SetName(r.text(r.Item(c.events, i, 1)))
		r.object(r.Item(c.events, i, 2), event.Attributes())
		event.SetDroppedAttributesCount(r.Item(c.events, i, 3).Uint32())
	}
	for i := range r.Len(c.links) {
		link := span.Links().AppendEmpty()
		link.SetTraceID(r.traceID(r.Item(c.links, i, 0)))
		link.SetSpanID(r.spanID(r.Item(c.links, i, 1)))
		link.TraceState().FromRaw(r.text(r.Item(c.links, i, 2)))
		link.SetFlags(r.Item(c.links, i, 3).Uint32())
		r.object(r.Item(c.links, i, 4), link.Attributes())
		link.SetDroppedAttributesCount(r.Item(c.links, i, 5).Uint32())
	}
	span.SetFlags(r.Value(c.flags).Uint32())
	span.SetDroppedAttributesCount(r.Value(c.dropped).Uint32())
	span.SetDroppedEventsCount(r.Value(c.droppedEvents).Uint32())
	span.SetDroppedLinksCount(r.Value(c.droppedLinks).Uint32())
	r.attributes(new(xpdata.MapBuilder), span.Attributes())
}
