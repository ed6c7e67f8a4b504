package seal

import (
	"fmt"
	"strings"
)

// version starts every checksum. A change to the encoding needs a new one.
const version = "v1"

// Algorithm is how a checksum is computed.
type Algorithm string

// The algorithms.
const (
	XXH3 Algorithm = "xxh3"        // finds accidents; anyone can recompute it
	HMAC Algorithm = "hmac-sha256" // finds tampering by whoever lacks the key
)

// Cover is how much of a record a checksum protects.
type Cover string

// The covers.
const (
	CoverBody   Cover = "body"   // id, time and body
	CoverRecord Cover = "record" // also severity, attributes and resource
)

// Method is how a checksum was made. The checksum spells it out, so a verifier needs only the keys.
type Method struct {
	Algorithm Algorithm
	Cover     Cover
	KeyID     string // for HMAC
}

// Validate says what is wrong with a method, in the words of the processor's settings.
func (m Method) Validate() error {
	switch {
	case m.Algorithm != XXH3 && m.Algorithm != HMAC:
		return fmt.Errorf("algorithm: found %q, want %s or %s", m.Algorithm, XXH3, HMAC)
	case m.Cover != CoverBody && m.Cover != CoverRecord:
		return fmt.Errorf("cover: found %q, want %s or %s", m.Cover, CoverBody, CoverRecord)
	case m.Algorithm == XXH3 && m.KeyID != "":
		return fmt.Errorf("key_id: found %q, but %s takes no key: set algorithm to %s", m.KeyID, XXH3, HMAC)
	case m.Algorithm == HMAC && !ValidKeyID(m.KeyID):
		return fmt.Errorf("key_id: found %q, want %s", m.KeyID, KeyIDRule)
	default:
		return nil
	}
}

// KeyIDRule says what ValidKeyID allows.
const KeyIDRule = "1 to 32 letters, digits, dots, dashes or underscores"

// ValidKeyID reports whether an id can stand in a checksum.
func ValidKeyID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return id != "" && len(id) <= 32 && strings.Trim(id, allowed) == ""
}

// label is a checksum up to its digest, such as "v1:hmac-sha256:record:2026-12".
func (m Method) label() string {
	label := version + ":" + string(m.Algorithm) + ":" + string(m.Cover)
	if m.KeyID != "" {
		label += ":" + m.KeyID
	}
	return label
}

// CoversRecord reports whether a checksum protects attributes and the resource too.
func CoversRecord(checksum string) bool {
	_, rest, _ := strings.Cut(strings.TrimPrefix(checksum, version+":"), ":")
	return strings.HasPrefix(rest, string(CoverRecord)+":")
}

// MethodOf gives the method that a checksum names, if it is a valid one.
func MethodOf(checksum string) (Method, bool) {
	return parseLabel(strings.Clone(checksum[:max(strings.LastIndexByte(checksum, ':'), 0)]))
}

func parseLabel(label string) (Method, bool) {
	parts := append(strings.SplitN(label, ":", 4), "", "", "")
	m := Method{Algorithm: Algorithm(parts[1]), Cover: Cover(parts[2]), KeyID: parts[3]}
	return m, m.Validate() == nil && m.label() == label
}
