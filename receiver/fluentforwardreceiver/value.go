package fluentforwardreceiver

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// decodeValue stores the value that b starts with in dest, and returns the rest.
// b has been measured and its depth checked, so nothing here can fail. Strings are views of b.
func decodeValue(b []byte, dest pcommon.Value) (rest []byte) {
	t := readToken(b)
	rest = b[t.head:]
	switch t.kind {
	case kindText:
		setText(dest, rest[:t.length])
		return rest[t.length:]
	case kindInt:
		i, _, _ := msgp.ReadInt64Bytes(b)
		dest.SetInt(i)
	case kindUint:
		if u, _, _ := msgp.ReadUint64Bytes(b); int64(u) >= 0 {
			dest.SetInt(int64(u))
		} else {
			dest.SetStr(strconv.FormatUint(u, 10))
		}
	case kindFloat:
		f, _, _ := msgp.ReadFloat64Bytes(b)
		dest.SetDouble(f)
	case kindBool:
		dest.SetBool(b[0] == 0xc3)
	case kindExt:
		setExtension(dest, b[t.head-1], rest[:t.length])
		return rest[t.length:]
	case kindArray:
		values := dest.SetEmptySlice()
		values.EnsureCapacity(int(t.length))
		for range t.length {
			rest = decodeValue(rest, values.AppendEmpty())
		}
	case kindMap:
		m := newMapBuilder(dest.SetEmptyMap(), int(t.length))
		rest = m.putAll("", b)
		m.finish(0)
	case kindNil, kindInvalid:
		_ = dest.FromRaw(nil) // It fails only on values of unknown types.
	}
	return rest
}

// setText keeps text that is not UTF-8 as bytes, because OTLP's strings must be valid.
func setText(dest pcommon.Value, data []byte) {
	if utf8.Valid(data) {
		dest.SetStr(view(data))
	} else {
		dest.SetEmptyBytes().FromRaw(data)
	}
}

func setExtension(dest pcommon.Value, extType byte, data []byte) {
	if when, isTime := extInstant(extType, data); isTime {
		if ts, inRange := when.timestamp(); inRange {
			dest.SetStr(ts.AsTime().Format(time.RFC3339Nano))
			return
		}
	}
	m := dest.SetEmptyMap()
	m.PutInt("ext_type", int64(int8(extType)))
	m.PutEmptyBytes("data").FromRaw(data)
}

// decodeKey returns the value that b starts with as a map's key, whatever its type.
func decodeKey(b []byte) (key string, rest []byte) {
	t := readToken(b)
	if t.kind == kindText {
		return name(b[t.head : t.head+t.length]), b[t.head+t.length:]
	}
	raw, rest := cut(b)
	if t.kind == kindNil {
		return "null", rest
	}
	// JSON within JSON doubles its quoting at each level, so deeper keys are spelled in hex.
	if _, flat := nestsWithin(raw, 1); !flat {
		return hex.EncodeToString(raw), rest
	}
	value := pcommon.NewValueEmpty()
	decodeValue(raw, value)
	return value.AsString(), rest
}

// name returns data where only a string will do. Bytes that are not UTF-8 are spelled \xNN.
func name(data []byte) string {
	if utf8.Valid(data) {
		return view(data)
	}
	var s strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&s, `\x%02x`, data[0])
		} else {
			s.Write(data[:size])
		}
		data = data[size:]
	}
	return s.String()
}
