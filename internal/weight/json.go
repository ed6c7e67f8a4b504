package weight

import (
	jsoniter "github.com/json-iterator/go"
)

// JSON is Proto for OTLP's JSON. It reads with pdata's library, so that both see the same keys.
func (s *Shape) JSON(request []byte) (int64, error) {
	w := jsonWalk{Iterator: jsoniter.ParseBytes(jsoniter.ConfigFastest, request), weight: int64(len(request))}
	w.object(s, mostDepth)
	return w.weight, w.Error
}

type jsonWalk struct {
	*jsoniter.Iterator
	weight int64
}

func (w *jsonWalk) object(s *Shape, depth int) {
	if depth == 0 {
		w.Error = errDeep
		return
	}
	w.weight += s.own
	for w.Error == nil {
		name := w.ReadObject()
		if name == "" {
			return
		}
		f := s.byName[name]
		if !f.list {
			w.value(f, depth)
			continue
		}
		for w.Error == nil && w.ReadArray() {
			w.value(f, depth)
		}
	}
}

func (w *jsonWalk) value(f field, depth int) {
	if f.message != nil {
		w.object(f.message, depth-1)
		return
	}
	if w.WhatIsNext() == jsoniter.NumberValue {
		w.ReadNumber() // Skip would hold it to the range of a float32
	} else {
		w.Skip()
	}
	if f.list {
		w.weight += slot
	}
}
