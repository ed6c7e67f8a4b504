package harness

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
)

// RecordLimit is the size of the largest Forward entry that the shipped configs take.
const RecordLimit = 16 << 20

// Blob is a record whose body is random bytes, which no compression makes smaller.
type Blob struct {
	Entry []byte // for NewFrame

	body []byte
}

// NewBlob returns a record whose entry has exactly this size, which must be over 64 KiB.
func NewBlob(size int) Blob {
	const bin32Header = 5
	head := msgp.AppendString(AppendEntry(nil, time.Now(), 1), "message")
	body := make([]byte, size-len(head)-bin32Header)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body) // it never fails
	return Blob{Entry: msgp.AppendBytes(head, body), body: body}
}

// CheckStored checks that this is the only record in the site's lake whose body is bytes, and that it is whole.
func (b Blob) CheckStored(s *Site) {
	s.t.Helper()
	// The lake's spelling of bytes, from docs/lake.md.
	escaped := make([]byte, 0, 3*len(b.body))
	for rest := b.body; len(rest) > 0; {
		const digits = "0123456789abcdef"
		r, size := utf8.DecodeRune(rest)
		switch {
		case r == utf8.RuneError && size == 1:
			escaped = append(escaped, '\\', 'x', digits[rest[0]>>4], digits[rest[0]&15])
		case r == '\\':
			escaped = append(escaped, `\\`...)
		default:
			escaped = append(escaped, rest[:size]...)
		}
		rest = rest[size:]
	}
	type row struct {
		Hash string
		IDs  int
	}
	require.Equal(s.t, []row{{fmt.Sprintf("%x", sha256.Sum256(escaped)), 1}},
		Query[row](s, "SELECT sha256(body) AS hash, count(DISTINCT id) AS ids FROM logs WHERE body_type = 'bytes' GROUP BY ALL", "--raw"))
}
