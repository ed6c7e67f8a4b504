package spell

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// What JSON has no type for is an object with one of these keys. A user's own key of that name is
// stored marked.
const (
	bytesTag  = "$bytes"
	doubleTag = "$double"
)

// AppendJSON spells a value as JSON.
func AppendJSON(dst []byte, v pcommon.Value) []byte {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		return AppendJSONString(dst, v.Str())
	case pcommon.ValueTypeInt:
		return strconv.AppendInt(dst, v.Int(), 10)
	case pcommon.ValueTypeBool:
		return strconv.AppendBool(dst, v.Bool())
	case pcommon.ValueTypeDouble:
		if f := v.Double(); math.IsNaN(f) || math.IsInf(f, 0) {
			return append(AppendDouble(append(dst, `{"`+doubleTag+`":"`...), f), `"}`...)
		}
		return AppendDouble(dst, v.Double())
	case pcommon.ValueTypeBytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, `{"`+bytesTag+`":"`...), v.Bytes().AsRaw()), `"}`...)
	case pcommon.ValueTypeMap:
		return AppendJSONMap(dst, v.Map())
	case pcommon.ValueTypeSlice:
		dst = append(dst, '[')
		for i, item := range v.Slice().All() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendJSON(dst, item)
		}
		return append(dst, ']')
	default:
		return append(dst, "null"...)
	}
}

// AppendJSONMap spells a map as a JSON object.
func AppendJSONMap(dst []byte, m pcommon.Map) []byte {
	dst = append(dst, '{')
	for key, value := range m.All() {
		dst = AppendJSON(AppendJSONKey(dst, key), value)
	}
	return append(dst, '}')
}

// AppendJSONKey starts the next member of the object that dst ends in.
func AppendJSONKey(dst []byte, key string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	if key == bytesTag || key == doubleTag {
		return append(appendQuoted(dst, marked(key)), ':')
	}
	return append(AppendJSONString(dst, key), ':')
}

// AppendDouble always writes a point or an exponent, which is how 1.0 stays a double.
func AppendDouble(dst []byte, f float64) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs >= 1e21 || abs != 0 && abs < 1e-6:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, 64), ".0"...)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
}

// plainASCII holds the bytes that need no second look.
var plainASCII = func() (plain [256]bool) {
	for c := ' '; c <= '~'; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

// AppendJSONString spells text as a JSON string.
func AppendJSONString(dst []byte, s string) []byte {
	for i := range len(s) {
		if !plainASCII[s[i]] {
			return appendQuoted(dst, Text(s))
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}

// appendQuoted quotes valid UTF-8.
func appendQuoted(dst []byte, s string) []byte {
	if len(s) > long {
		size := len(s)
		for i := range len(s) {
			if c := s[i]; c == '"' || c == '\\' || c == '\n' || c == '\t' {
				size++
			} else if c < ' ' {
				size += 5
			}
		}
		dst = grow(dst, size)
	}
	dst = append(dst, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		case c < ' ':
			dst = hex.AppendEncode(append(dst, `\u00`...), []byte{c})
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
