package logevent

import (
	"errors"
	"fmt"
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/xpdata"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/spell"
)

// spareAttributes is room for the seal, and for what a writer's processors add.
const spareAttributes = 3

// Decoder gathers LogEvents into a batch, in which records of one resource and scope share them.
type Decoder struct {
	logs    plog.Logs
	origins map[string]origin // by their encoded fields
	record  plog.LogRecord    // being read; it joins the batch only if it is whole
}

type origin struct {
	records plog.LogRecordSlice
	service field.Service
}

// NewDecoder gives a decoder that appends to logs.
func NewDecoder(logs plog.Logs) *Decoder {
	return &Decoder{logs: logs, origins: map[string]origin{}, record: plog.NewLogRecord()}
}

// Decode adds one LogEvent, given without its framing. After an error the batch is as it was.
func (d *Decoder) Decode(message []byte) error {
	r := reader{rest: string(message)}
	service := r.record(d.record)
	o := d.origin(&r)
	if r.err != nil {
		d.record = plog.NewLogRecord()
		return fmt.Errorf("not a LogEvent: %w", r.err)
	}
	// In our own messages service_id only repeats a tag. Another producer's may have nothing else.
	if service != "" && o.service.Name == "" && o.service.With(d.record.Attributes()).Name == "" {
		d.record.Attributes().PutStr("service.name", service)
	}
	d.record.MoveTo(o.records.AppendEmpty())
	return nil
}

func (d *Decoder) origin(r *reader) origin {
	encoded := r.rest
	if o, known := d.origins[encoded]; known {
		return o
	}
	resource := plog.NewResourceLogs()
	scope := resource.ScopeLogs().AppendEmpty()
	if r.origin(resource, scope); r.err != nil {
		return origin{}
	}
	added := d.logs.ResourceLogs().AppendEmpty()
	resource.MoveTo(added)
	o := origin{added.ScopeLogs().At(0).LogRecords(), field.Service{}.With(added.Resource().Attributes())}
	d.origins[encoded] = o
	return o
}

func (r *reader) record(into plog.LogRecord) (service string) {
	var id string
	sealed := r.present()
	if sealed {
		id = r.text()
	}
	service = r.text()
	if micros := r.long(); micros > 0 && micros <= math.MaxUint64/1000 { // OTLP has no other times
		into.SetTimestamp(pcommon.Timestamp(micros) * 1000)
	}
	into.SetEventName(r.text())
	var tags xpdata.MapBuilder
	r.tags(&tags, spareAttributes)
	if sealed {
		tags.AppendEmpty(event.ID).SetStr(id)
	}
	kind, payload := r.branch(3), ""
	if kind > 0 {
		payload = r.bytes()
	}
	if r.present() {
		tags.AppendEmpty(event.Checksum).SetStr(r.text())
	}
	tags.UnsafeIntoMap(into.Attributes())
	switch format := r.bytes(); {
	case kind == 0:
	case format == formatJSON:
		r.json(payload, into.Body())
	case kind == 1 || format == formatText:
		into.Body().SetStr(payload)
	default:
		into.Body().SetEmptyBytes().FromRaw([]byte(payload))
	}
	if r.present() {
		into.SetTimestamp(pcommon.Timestamp(r.long()))
	}
	into.SetObservedTimestamp(pcommon.Timestamp(r.long()))
	into.SetSeverityNumber(plog.SeverityNumber(r.long()))
	into.SetSeverityText(r.text())
	var traceID pcommon.TraceID
	var spanID pcommon.SpanID
	r.id("trace_id", traceID[:])
	r.id("span_id", spanID[:])
	into.SetTraceID(traceID)
	into.SetSpanID(spanID)
	into.SetFlags(plog.LogRecordFlags(r.long()))
	into.SetDroppedAttributesCount(uint32(r.long()))
	return service
}

func (r *reader) origin(resource plog.ResourceLogs, scope plog.ScopeLogs) {
	var tags xpdata.MapBuilder
	r.tags(&tags, 0)
	tags.UnsafeIntoMap(resource.Resource().Attributes())
	resource.Resource().SetDroppedAttributesCount(uint32(r.long()))
	for range r.items() {
		ref := entity.ResourceEntityRefs(resource.Resource()).AppendEmpty()
		ref.SetType(r.text())
		ref.SetSchemaUrl(r.text())
		for _, keys := range []pcommon.StringSlice{ref.IdKeys(), ref.DescriptionKeys()} {
			for range r.items() {
				keys.Append(r.text())
			}
		}
	}
	resource.SetSchemaUrl(r.text())

	scope.Scope().SetName(r.text())
	scope.Scope().SetVersion(r.text())
	r.tags(&tags, 0)
	tags.UnsafeIntoMap(scope.Scope().Attributes())
	scope.Scope().SetDroppedAttributesCount(uint32(r.long()))
	scope.SetSchemaUrl(r.text())
	if r.rest != "" {
		r.check(fmt.Errorf("%d bytes follow its end", len(r.rest)))
	}
}

func (r *reader) tags(tags *xpdata.MapBuilder, spare int) {
	first := true
	for left := range r.items() {
		if first {
			tags.EnsureCapacity(min(left, len(r.rest)/tagValues) + spare)
			first = false
		}
		r.value(tags.AppendEmpty(r.text()))
	}
}

func (r *reader) value(into pcommon.Value) {
	found := false
	for which := range tagValues {
		if !r.present() {
			continue
		}
		if found {
			r.check(errors.New("a tag has two values"))
		}
		switch found = true; which {
		case stringValue:
			into.SetStr(r.text())
		case longValue:
			into.SetInt(r.long())
		case doubleValue:
			into.SetDouble(r.double())
		case booleanValue:
			into.SetBool(r.take(1) == "\x01")
		case bytesValue:
			into.SetEmptyBytes().FromRaw([]byte(r.bytes()))
		case jsonValue:
			r.json(r.bytes(), into)
		}
	}
}

func (r *reader) json(document string, into pcommon.Value) {
	if err := spell.ParseJSON(document, into); err != nil {
		r.check(fmt.Errorf("a value that should be JSON is not: %w", err))
	}
}
