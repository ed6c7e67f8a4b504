package fluentforwardreceiver

import (
	"bytes"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/field"
)

// The attributes that the receiver adds.
const (
	attributeTag      = "fluent.tag"
	attributeMetadata = "fluent.metadata"
	attributeTime     = "fluent.time"
)

// spareAttributes is room for the two attributes that the checksum processor adds.
const spareAttributes = 2

// decode turns entries into pdata that shares nothing mutable with them, so it can be repeated.
func decode(entries []entry, cfg *Config, observed pcommon.Timestamp) plog.Logs {
	d := decoder{config: cfg, resources: resources{logs: plog.NewLogs(), expected: len(entries)}}
	// A record's pod is known only once it is decoded, so it is built aside and then moved.
	aside := plog.NewLogRecord()
	for _, e := range entries {
		d.resources.enter(e.origin)
		if cfg.KubernetesMetadata && d.resources.takesPods() {
			aside.SetObservedTimestamp(observed)
			pod := d.decodeEntry(e, aside, true)
			aside.MoveTo(d.resources.records(pod).AppendEmpty())
		} else {
			record := d.resources.records(nil).AppendEmpty()
			record.SetObservedTimestamp(observed)
			d.decodeEntry(e, record, false)
		}
	}
	return d.resources.logs
}

type decoder struct {
	config    *Config
	resources resources
}

// decodeEntry fills record. With liftPod, it returns the kubernetes map instead of decoding it.
func (d *decoder) decodeEntry(e entry, record plog.LogRecord, liftPod bool) (pod []byte) {
	time, metadata, fields := splitEntry(e.origin.keep(e.raw))
	// The body's key leaves its place to the tag.
	attributes := newMapBuilder(record.Attributes(), int(readToken(fields).length)+spareAttributes)
	pod = d.decodeFields(fields, record, &attributes, liftPod)

	when, _ := readInstant(time)
	if timestamp, inRange := when.timestamp(); inRange {
		record.SetTimestamp(timestamp)
	} else {
		decodeValue(time, attributes.put(attributeTime))
	}
	if metadata != nil {
		decodeMetadata(metadata, record, &attributes)
	}
	if e.origin.metadata != nil {
		decodeMetadata(e.origin.keep(e.origin.metadata), record, &attributes)
	}
	// The tag goes last, so that a record cannot pose as another tag's: its own key is renamed.
	attributes.put(attributeTag).SetStr(e.origin.tag)
	attributes.finish(spareAttributes)
	return pod
}

func (d *decoder) decodeFields(b []byte, record plog.LogRecord, attributes *mapBuilder, liftPod bool) (pod []byte) {
	bodyKeys := d.config.BodyKeys
	body := -1 // which of bodyKeys is in the body
	bestSeverity := 0

	t := readToken(b)
	b = b[t.head:]
	for range t.length {
		var key string
		key, b = decodeKey(b)
		if i := slices.Index(bodyKeys, key); i >= 0 && (body < 0 || i <= body) {
			if body >= 0 {
				record.Body().MoveTo(attributes.put(bodyKeys[body]))
			}
			body, b = i, decodeValue(b, record.Body())
			continue
		}
		if liftPod && pod == nil && key == field.KubernetesKey && kindOf(b) == kindMap {
			pod, b = d.resources.cutPod(b)
			continue
		}
		value := attributes.put(key)
		b = decodeValue(b, value)

		if rank := severityRank(key); rank > 0 && value.Str() != "" {
			number := severityNumber(value.Str())
			if number != plog.SeverityNumberUnspecified {
				rank += 2 // A word that we know beats one that we do not, under either key.
			}
			if rank > bestSeverity {
				bestSeverity = rank
				record.SetSeverityText(value.Str())
				record.SetSeverityNumber(number)
			}
		}
	}
	return pod
}

// keep returns b in memory that strings may point to.
func (o *origin) keep(b []byte) []byte {
	if o.borrowed {
		return bytes.Clone(b)
	}
	return b
}
