package forward

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"
)

// Weight is what a receiver's limits look at, besides size.
type Weight struct {
	Depth  int // levels of arrays and maps
	Values int // at every depth, keys included
}

// AppendJSON appends the JSON document text to dst as msgpack. If text is not valid JSON, it
// returns dst unchanged and false.
//
// Decoding into Go values would lose what this keeps: the order of keys, repeated keys, bytes
// that are not UTF-8, and numbers past 64 bits, which become strings of their digits.
func AppendJSON(dst, text []byte) (_ []byte, w Weight, valid bool) {
	if !json.Valid(text) {
		return dst, w, false
	}
	// A container's header has the widest form, and gets its count when the container closes.
	type container struct {
		header int
		values uint32
	}
	open := make([]container, 1, 16)
	for len(text) > 0 {
		size := 1
		switch c := text[0]; c {
		case ' ', '\t', '\r', '\n', ',', ':':
			text = text[1:]
			continue
		case '[', '{':
			w.Depth = max(w.Depth, len(open))
			open = append(open, container{header: len(dst)})
			dst, text = append(dst, 0, 0, 0, 0, 0), text[1:]
			continue
		case ']', '}':
			closed := open[len(open)-1]
			open = open[:len(open)-1]
			dst[closed.header] = 0xdd
			if c == '}' {
				dst[closed.header], closed.values = 0xdf, closed.values/2
			}
			binary.BigEndian.PutUint32(dst[closed.header+1:], closed.values)
		case '"':
			dst, size = appendJSONString(dst, text)
		case 't':
			dst, size = msgp.AppendBool(dst, true), len("true")
		case 'f':
			dst, size = msgp.AppendBool(dst, false), len("false")
		case 'n':
			dst, size = msgp.AppendNil(dst), len("null")
		default:
			if size = bytes.IndexAny(text, ",]} \t\r\n"); size < 0 {
				size = len(text)
			}
			dst = appendJSONNumber(dst, string(text[:size]))
		}
		open[len(open)-1].values++
		w.Values++
		text = text[size:]
	}
	return dst, w, true
}

func appendJSONNumber(dst []byte, number string) []byte {
	for _, c := range []byte(number) {
		if c != '.' && c != 'e' && c != 'E' {
			continue
		}
		if f, err := strconv.ParseFloat(number, 64); err == nil {
			return msgp.AppendFloat64(dst, f)
		}
		return msgp.AppendString(dst, number)
	}
	if i, err := strconv.ParseInt(number, 10, 64); err == nil {
		return msgp.AppendInt64(dst, i)
	}
	if u, err := strconv.ParseUint(number, 10, 64); err == nil {
		return msgp.AppendUint64(dst, u)
	}
	return msgp.AppendString(dst, number)
}

var jsonEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// appendJSONString translates the string that text starts with, and returns its size in text.
func appendJSONString(dst, text []byte) (_ []byte, size int) {
	if end := 1 + bytes.IndexByte(text[1:], '"'); bytes.IndexByte(text[:end], '\\') < 0 {
		return msgp.AppendStringFromBytes(dst, text[1:end]), end + 1
	}
	dst = append(dst, 0xdb, 0, 0, 0, 0)
	start, i := len(dst), 1
	for text[i] != '"' {
		switch {
		case text[i] != '\\':
			dst, i = append(dst, text[i]), i+1
		case text[i+1] != 'u':
			dst, i = append(dst, jsonEscapes[text[i+1]]), i+2
		default:
			r := codeUnit(text[i:])
			i += len(`\u0000`)
			if pair := utf16.DecodeRune(r, codeUnit(text[i:])); pair != utf8.RuneError {
				r, i = pair, i+len(`\u0000`)
			}
			dst = utf8.AppendRune(dst, r)
		}
	}
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst, i + 1
}

// codeUnit returns the value of the \u escape that text starts with, or 0 if there is none.
func codeUnit(text []byte) rune {
	if !bytes.HasPrefix(text, []byte(`\u`)) {
		return 0
	}
	unit, _ := strconv.ParseUint(string(text[2:6]), 16, 16) // json.Valid has checked the digits.
	return rune(unit)
}
