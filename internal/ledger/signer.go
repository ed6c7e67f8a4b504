package ledger

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/seal"
)

// Signer seals entries and receipts. It is safe for concurrent use.
type Signer struct {
	mu     sync.Mutex
	sealer *seal.Sealer
	method seal.Method
	keys   seal.Keys
}

// NewSigner uses HMAC with a key, or xxh3 if the id is empty. It covers only bodies, so that later
// stages may add attributes.
func NewSigner(keyID string, keys seal.Keys) *Signer {
	method := seal.Method{Algorithm: seal.XXH3, Cover: seal.CoverBody}
	if keyID != "" {
		method.Algorithm, method.KeyID = seal.HMAC, keyID
	}
	return &Signer{sealer: seal.NewSealer(method, keys), method: method, keys: keys}
}

// HasKey reports whether it uses HMAC.
func (s *Signer) HasKey() bool { return s.method.Algorithm == seal.HMAC }

// Reseal gives an earlier hop's entry or receipt our checksum, but only if its own still holds: a
// change that is meant for senders' records must not rewrite the account of them.
func (s *Signer) Reseal(record plog.LogRecord, resource pcommon.Resource) {
	if HasFailed(record) || seal.NewVerifier(s.keys, false).Verify(record, resource) != seal.Intact {
		return
	}
	id, _ := seal.Of(record)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sealer.Reseal(record, resource, id)
}

type signerKey struct{}

// WithSigner lends a signer to the later stages of a call, so that their receipts need no key of their own.
func WithSigner(ctx context.Context, s *Signer) context.Context {
	return context.WithValue(ctx, signerKey{}, s)
}

var unkeyed = NewSigner("", nil)

// SignerOf gives the signer that was lent to a call, or else one with no key.
func SignerOf(ctx context.Context) *Signer {
	if s, ok := ctx.Value(signerKey{}).(*Signer); ok {
		return s
	}
	return unkeyed
}

// add appends a sealed record whose body is JSON. It is a warning, so that the usual filter of info and
// debug does not also remove the account of what it drops.
func add[T Entry | Receipt](s *Signer, to plog.LogRecordSlice, name string, id seal.ID, at time.Time, body *T) {
	text, _ := json.Marshal(body) // only a year past 9999 fails, and no timestamp reaches that
	record := event.Append(to, name, at, plog.SeverityNumberWarn, string(text))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sealer.Seal(record, pcommon.NewResource(), id)
}

// recordsIn starts a resource for our records.
func recordsIn(logs plog.Logs) plog.LogRecordSlice {
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "fresnel")
	return resource.ScopeLogs().AppendEmpty().LogRecords()
}
