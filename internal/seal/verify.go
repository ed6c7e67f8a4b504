package seal

import (
	"crypto/subtle"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// Verdict is what a check of one record found.
type Verdict string

// The verdicts.
const (
	Intact     Verdict = "intact"
	Unsealed   Verdict = "unsealed"    // it has neither an id nor a checksum
	Altered    Verdict = "altered"     // the checksum does not match
	Malformed  Verdict = "malformed"   // it has half a seal, or a checksum of no known method
	UnknownKey Verdict = "unknown_key" // it cannot be checked
	NotHMAC    Verdict = "not_hmac"    // HMAC is required, and it has another seal or none
)

// Verifier checks records. It serves one goroutine at a time.
type Verifier struct {
	summer
	keys        Keys
	requireHMAC bool
	last        method // records come in long runs of one method
}

// NewVerifier gives a verifier. Without requireHMAC, whoever alters a record can hide it by
// stripping the seal, or by sealing it again with xxh3.
func NewVerifier(keys Keys, requireHMAC bool) *Verifier {
	return &Verifier{keys: keys, requireHMAC: requireHMAC}
}

// Verify checks a record against its checksum.
func (v *Verifier) Verify(record plog.LogRecord, resource pcommon.Resource) Verdict {
	id, checksum := Of(record)
	return v.Check(id, checksum, record, resource)
}

// Check is Verify for a record whose seal is not among its attributes.
func (v *Verifier) Check(id, checksum string, record plog.LogRecord, resource pcommon.Resource) Verdict {
	if id == "" && checksum == "" {
		if v.requireHMAC {
			return NotHMAC
		}
		return Unsealed
	}
	end := strings.LastIndexByte(checksum, ':')
	if id == "" || end <= 0 {
		return Malformed
	}
	if label := checksum[:end]; label != v.last.label {
		m, ok := parseLabel(strings.Clone(label)) // the label may be a view of a whole frame
		if !ok {
			return Malformed
		}
		if v.last, ok = prepare(m, v.keys); !ok {
			return UnknownKey
		}
	}
	switch {
	case subtle.ConstantTimeCompare(v.sum(&v.last, id, record, resource), []byte(checksum)) != 1:
		return Altered
	case v.requireHMAC && v.last.Algorithm != HMAC:
		return NotHMAC
	default:
		return Intact
	}
}
