// Package spell writes any OTLP value as valid UTF-8 text, and reads it back exactly. The lake and
// Kafka messages share these spellings, which docs/lake.md describes, so stored data depends on them.
package spell

import (
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// escapeMark starts a string that is stored escaped. It is a Unicode noncharacter, so real text
// has no reason to start with it.
const escapeMark = "\uFDD0"

// A long text is measured before it is escaped: a buffer that grows by steps would take several times its size.
const long = 64 << 10

// grow leaves some room besides, so that what goes around a long text does not move it.
func grow(dst []byte, size int) []byte { return slices.Grow(dst, size+size/32) }

// IsPlain reports whether Text gives s as it is.
func IsPlain(s string) bool { return utf8.ValidString(s) && !strings.HasPrefix(s, escapeMark) }

// Text gives s as valid UTF-8, from which ParseText gives s back. One invalid byte in a string
// column would fail every query that reads it.
func Text(s string) string {
	if IsPlain(s) {
		return s
	}
	return marked(s)
}

// Marked is Text for what is not plain, in a buffer that the caller owns.
func Marked(s string) []byte { return AppendEscaped([]byte(escapeMark), s) }

func marked(s string) string {
	text := Marked(s)
	return unsafe.String(&text[0], len(text)) // nothing else has these bytes
}

// ParseText is the inverse of Text.
func ParseText(stored string) (string, error) {
	if escaped, ok := strings.CutPrefix(stored, escapeMark); ok {
		return Unescape(escaped)
	}
	return stored, nil
}

// AppendEscaped writes each byte that is not UTF-8 as \xNN and doubles backslashes. The rest stays
// readable and searchable, which base64 would not.
func AppendEscaped(dst []byte, s string) []byte {
	if len(s) > long {
		size := len(s) + strings.Count(s, `\`)
		for i, r := range s {
			if r == utf8.RuneError && !strings.HasPrefix(s[i:], string(utf8.RuneError)) {
				size += 3
			}
		}
		dst = grow(dst, size)
	}
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			dst = hex.AppendEncode(append(dst, `\x`...), []byte{s[0]})
		case r == '\\':
			dst = append(dst, `\\`...)
		default:
			dst = append(dst, s[:size]...)
		}
		s = s[size:]
	}
	return dst
}

var errBadEscape = errors.New(`escaped text has a backslash that starts neither \\ nor \xNN`)

// Unescape is the inverse of AppendEscaped.
func Unescape(s string) (string, error) {
	out := make([]byte, 0, len(s))
	for {
		plain, rest, found := strings.Cut(s, `\`)
		out = append(out, plain...)
		switch {
		case !found:
			return string(out), nil
		case strings.HasPrefix(rest, `\`):
			out, s = append(out, '\\'), rest[1:]
		case len(rest) >= 3 && rest[0] == 'x':
			var err error
			if out, err = hex.AppendDecode(out, []byte(rest[1:3])); err != nil {
				return "", errBadEscape
			}
			s = rest[3:]
		default:
			return "", errBadEscape
		}
	}
}
