package format

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/xpdata"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/lake/chunk"
	"github.com/fresnel/fresnel/internal/spell"
)

type logIndexes struct {
	commonColumns
	severityText, severityNumber, body, bodyType, name, traceID, spanID int
	id, checksum, eventTime, observedTime, flags, dropped               int
}

var logLayout, logColumns = func() (all layout, c logIndexes) {
	all, c.commonColumns = define(func(l *layout) {
		c.severityText = l.text("severity_text", chunk.Repetitive)
		c.severityNumber = l.enum("severity_number")
		c.body = l.text("body", chunk.Varied)
		c.bodyType = l.text("body_type", chunk.Repetitive)
		c.name = l.text("name", chunk.Repetitive)
		c.traceID = l.text("trace_id", chunk.Varied)
		c.spanID = l.text("span_id", chunk.Varied)
		c.id = l.text("id", chunk.Ordered)
		c.checksum = l.text("checksum", chunk.Ordered)
		c.eventTime = l.nanos("time_unix_nano")
		c.observedTime = l.nanos("observed_time_unix_nano")
		c.flags = l.count("flags")
		c.dropped = l.count("dropped_attributes_count")
	})
	return all, c
}()

// Logs encodes records for the logs table, and Fresnel's own for the events table.
func (e *Encoder) Logs(logs plog.Logs, typed *Typed, arrival time.Time) ([][]byte, error) {
	e.begin(typed, arrival)
	for _, resource := range logs.ResourceLogs().All() {
		e.enterResource(resource.Resource(), resource.SchemaUrl())
		for _, scope := range resource.ScopeLogs().All() {
			e.enterScope(scope.Scope(), scope.SchemaUrl())
			for _, record := range scope.LogRecords().All() {
				if !e.refused() {
					e.log(record)
				}
			}
		}
	}
	return e.finish()
}

func (e *Encoder) log(record plog.LogRecord) {
	c, table := &logColumns, Logs
	if event.IsOurs(record) {
		table = Events
	}
	r := e.startRow(table, record.Attributes(), record.Timestamp(), record.ObservedTimestamp())
	r.text(c.severityText, record.SeverityText())
	r.Int(c.severityNumber, int64(record.SeverityNumber()))
	r.body(record.Body())
	r.text(c.name, record.EventName())
	traceID, spanID := record.TraceID(), record.SpanID()
	r.id(c.traceID, traceID[:], traceID.IsEmpty())
	r.id(c.spanID, spanID[:], spanID.IsEmpty())
	r.Int(c.eventTime, int64(record.Timestamp()))
	r.Int(c.observedTime, int64(record.ObservedTimestamp()))
	r.Int(c.flags, int64(record.Flags()))
	r.Int(c.dropped, int64(record.DroppedAttributesCount()))
	r.attributes(record.Attributes(), func(key string, value pcommon.Value) bool {
		switch key {
		case event.ID:
			return r.claimText(c.id, value)
		case event.Checksum:
			return r.claimText(c.checksum, value)
		default:
			return false
		}
	})
	r.end()
}

// claimText gives a string a column, unless a repeat of its key already took that.
func (r row) claimText(column int, value pcommon.Value) bool {
	if value.Type() != pcommon.ValueTypeStr || r.IsSet(column) {
		return false
	}
	r.spell(column, value.Str())
	return true
}

// bodyTypes are the values of body_type, by pcommon.ValueType.
var bodyTypes = [...]string{
	pcommon.ValueTypeEmpty:  "empty",
	pcommon.ValueTypeStr:    "string",
	pcommon.ValueTypeInt:    "int",
	pcommon.ValueTypeDouble: "double",
	pcommon.ValueTypeBool:   "bool",
	pcommon.ValueTypeMap:    "map",
	pcommon.ValueTypeSlice:  "array",
	pcommon.ValueTypeBytes:  "bytes",
}

func (r row) body(body pcommon.Value) {
	r.Text(logColumns.bodyType, bodyTypes[body.Type()])
	switch body.Type() {
	case pcommon.ValueTypeEmpty:
		return
	case pcommon.ValueTypeStr:
		r.spell(logColumns.body, body.Str())
		return
	case pcommon.ValueTypeBytes:
		r.e.json = spell.AppendEscaped(r.e.json[:0], string(body.Bytes().AsRaw()))
	case pcommon.ValueTypeDouble:
		r.e.json = spell.AppendDouble(r.e.json[:0], body.Double())
	default:
		r.e.json = spell.AppendJSON(r.e.json[:0], body)
	}
	r.e.json = r.Take(logColumns.body, r.e.json)
}

// ParseBody rebuilds a body from the columns body and body_type.
func ParseBody(text, bodyType string, into pcommon.Value) error {
	switch bodyType {
	case "empty":
		return nil
	case "string":
		s, err := spell.ParseText(text)
		into.SetStr(s)
		return err
	case "bytes":
		s, err := spell.Unescape(text)
		into.SetEmptyBytes().FromRaw([]byte(s))
		return err
	case "double":
		f, err := strconv.ParseFloat(text, 64)
		into.SetDouble(f)
		return err
	case "int", "bool", "map", "array":
		return spell.ParseJSON(text, into)
	default:
		return fmt.Errorf("unknown body_type %q", bodyType)
	}
}

// ReadLogs gives back the records in a file of the logs or events table.
func ReadLogs(file io.ReaderAt, size int64) (plog.Logs, error) {
	c, logs := &logColumns, plog.NewLogs()
	var resource plog.ResourceLogs
	var scope plog.ScopeLogs
	return logs, Logs.read(file, size, func(r *rowReader) {
		r.origin(
			func() resourceHolder { resource = logs.ResourceLogs().AppendEmpty(); return resource },
			func() scopeHolder { scope = resource.ScopeLogs().AppendEmpty(); return scope },
		)
		record := scope.LogRecords().AppendEmpty()
		record.SetSeverityText(r.text(r.Value(c.severityText)))
		record.SetSeverityNumber(plog.SeverityNumber(r.Value(c.severityNumber).Int32()))
		r.check(ParseBody(string(r.Value(c.body).ByteArray()), r.Value(c.bodyType).String(), record.Body()))
		record.SetEventName(r.text(r.Value(c.name)))
		record.SetTraceID(r.traceID(r.Value(c.traceID)))
		record.SetSpanID(r.spanID(r.Value(c.spanID)))
		record.SetTimestamp(timestamp(r.Value(c.eventTime)))
		record.SetObservedTimestamp(timestamp(r.Value(c.observedTime)))
		record.SetFlags(plog.LogRecordFlags(r.Value(c.flags).Uint32()))
		record.SetDroppedAttributesCount(r.Value(c.dropped).Uint32())

		var seal xpdata.MapBuilder
		if r.Has(c.id) {
			seal.AppendEmpty(event.ID).SetStr(r.text(r.Value(c.id)))
		}
		if r.Has(c.checksum) {
			seal.AppendEmpty(event.Checksum).SetStr(r.text(r.Value(c.checksum)))
		}
		r.attributes(&seal, record.Attributes())
	})
}
