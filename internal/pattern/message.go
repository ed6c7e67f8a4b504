package pattern

import (
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
)

// AppendMessage appends what a record says, up to MaxMessage bytes: its body and its cause, or if it
// has no body, its event name and attributes. A map is written as key=value pairs.
func AppendMessage(dst []byte, record plog.LogRecord) []byte {
	w := messageWriter{out: dst, end: len(dst) + MaxMessage}
	if body := record.Body(); body.Type() != pcommon.ValueTypeEmpty {
		w.value(body)
		w.causes(record.Attributes())
	} else {
		w.text(record.EventName())
		w.pairs(record.Attributes(), len(w.out) > len(dst))
	}
	return w.out[:min(len(w.out), w.end)]
}

type messageWriter struct {
	out []byte
	end int
}

func (w *messageWriter) full() bool { return len(w.out) >= w.end }

func (w *messageWriter) text(s string) {
	if !w.full() {
		w.out = append(w.out, s[:min(len(s), w.end-len(w.out))]...)
	}
}

func (w *messageWriter) value(v pcommon.Value) {
	if w.full() {
		return
	}
	switch v.Type() {
	case pcommon.ValueTypeStr:
		w.text(v.Str())
	case pcommon.ValueTypeInt:
		w.out = strconv.AppendInt(w.out, v.Int(), 10)
	case pcommon.ValueTypeDouble:
		w.out = strconv.AppendFloat(w.out, v.Double(), 'g', -1, 64)
	case pcommon.ValueTypeBool:
		w.out = strconv.AppendBool(w.out, v.Bool())
	case pcommon.ValueTypeBytes:
		for i := 0; i < v.Bytes().Len() && !w.full(); i++ {
			w.out = append(w.out, v.Bytes().At(i))
		}
	case pcommon.ValueTypeMap:
		w.pairs(v.Map(), false)
	case pcommon.ValueTypeSlice:
		w.text("[")
		for i := 0; i < v.Slice().Len() && !w.full(); i++ {
			if i > 0 {
				w.text(" ")
			}
			w.value(v.Slice().At(i))
		}
		w.text("]")
	}
}

// causes writes the attributes in which structured loggers put what went wrong.
func (w *messageWriter) causes(attributes pcommon.Map) {
	for key := range attributes.All() {
		switch key {
		case "error", "err", "error.message", "exception.type", "exception.message":
			cause, _ := attributes.Get(key)
			w.text(" ")
			w.text(key)
			w.text("=")
			w.value(cause)
		}
	}
}

// pairsRead bounds the keys that are sorted.
const pairsRead = 64

// pairs goes in order of key, because many loggers write a map in a different order each time.
func (w *messageWriter) pairs(m pcommon.Map, follows bool) {
	type pair struct {
		key   string
		value pcommon.Value
	}
	var room [pairsRead]pair
	sorted := room[:0]
	for key, value := range m.All() {
		if len(sorted) == pairsRead || w.full() {
			break
		}
		// These say where a record came from, and would crowd out what it says.
		if key == field.KubernetesKey || key == "fluent.tag" || strings.HasPrefix(key, event.Prefix) {
			continue
		}
		sorted = sorted[:len(sorted)+1]
		i := len(sorted) - 1
		for ; i > 0 && sorted[i-1].key > key; i-- {
			sorted[i] = sorted[i-1]
		}
		sorted[i] = pair{key, value}
	}
	for i, p := range sorted {
		if i > 0 || follows {
			w.text(" ")
		}
		w.text(p.key)
		w.text("=")
		w.value(p.value)
	}
}
