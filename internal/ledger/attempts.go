package ledger

import (
	"context"
	"sync"

	"github.com/fresnel/fresnel/internal/seal"
)

// attempts has what each book last gave to one batch.
type attempts struct {
	mu   sync.Mutex
	last map[*Book]attempt
}

type attempt struct {
	ticket      Ticket
	fingerprint uint64
}

type attemptsKey struct{}

// WithAttempts is for the calls of a stage that builds a refused batch anew, and offers it again.
// Each attempt may be stored in part, and under new ids those copies would pass for other records.
func WithAttempts(ctx context.Context) context.Context {
	return context.WithValue(ctx, attemptsKey{}, new(attempts))
}

// Number is Issue for a batch that has no ids, and gives it those of its last attempt if it is the same.
// sealFrom seals all of the batch, perhaps twice, and gives a fingerprint of the checksums.
func (b *Book) Number(ctx context.Context, count int, times Times, sealFrom func(first seal.ID) uint64) Ticket {
	a, ok := ctx.Value(attemptsKey{}).(*attempts)
	if !ok {
		a = new(attempts)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	// An earlier stage, such as a throttle, may have let other records through this time.
	if last, ok := a.last[b]; ok && last.ticket.count == uint64(count) && sealFrom(last.ticket.First) == last.fingerprint && b.renew(last.ticket) {
		return last.ticket
	}
	t := b.Issue(count, times)
	if a.last == nil {
		a.last = map[*Book]attempt{}
	}
	a.last[b] = attempt{t, sealFrom(t.First)}
	return t
}

// renew puts a ticket in flight again, unless its stream is ending.
func (b *Book) renew(t Ticket) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.stream != b.streams[len(b.streams)-1] {
		return false
	}
	t.stream.inFlight++
	return true
}
