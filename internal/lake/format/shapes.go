package format

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

const (
	mostShapes   = 256
	longestShape = 2 << 10
)

// shapes lends rows that differ only in their typed values one record, which halves a scan's work.
type shapes struct {
	known map[string]*shape
	key   []byte
}

type shape struct {
	record plog.LogRecord
	values []pcommon.Value // in the record, for each typed column that the rows have
}

// record gives one with the row's attributes, which is valid until the next call.
func (s *shapes) record(r *rowReader) plog.LogRecord {
	rest := bytesOf(r.Value(r.common.attributes))
	if len(r.attrs) == 0 || len(rest) == 0 || len(rest) > longestShape || r.Has(r.common.derived) {
		return joined(r)
	}
	s.key = s.key[:0]
	for i := range r.attrs {
		if s.key = append(s.key, 0); r.Has(r.attrs[i].index) {
			s.key[i] = 1
		}
	}
	s.key = append(s.key, rest...)
	if known := s.known[string(s.key)]; known != nil {
		values := known.values
		for i := range r.attrs {
			if s.key[i] == 1 {
				r.typedValue(r.attrs[i], values[0])
				values = values[1:]
			}
		}
		return known.record
	}
	record := joined(r)
	if values, ok := typedValuesIn(record.Attributes(), r); ok && r.err == nil {
		if len(s.known)%mostShapes == 0 {
			s.known = map[string]*shape{}
		}
		s.known[string(s.key)] = &shape{record, values}
	}
	return record
}

func joined(r *rowReader) plog.LogRecord {
	record := plog.NewLogRecord()
	r.join(r.attrs, r.common.attributes, record.Attributes())
	return record
}

// typedValuesIn gives false if one column's value has displaced another's.
func typedValuesIn(attributes pcommon.Map, r *rowReader) (values []pcommon.Value, _ bool) {
	for _, c := range r.attrs {
		if !r.Has(c.index) {
			continue
		}
		value, ok := attributes.Get(c.keys[0])
		for _, key := range c.keys[1:] {
			if ok = ok && value.Type() == pcommon.ValueTypeMap; ok {
				value, ok = value.Map().Get(key)
			}
		}
		if !ok || value.Type() == pcommon.ValueTypeMap {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}
