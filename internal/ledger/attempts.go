package ledger

import (
	"context"
	"sync"

	"github.com/fresnel/fresnel/internal/seal"
)

// Attempts is for a stage that builds a refused batch anew, and offers it again. Each attempt may be
// stored in part, and under new ids those copies would pass for other records. The zero value is ready.
type Attempts struct {
	mu    sync.Mutex
	round int
	last  map[*Book]numbering
}

// numbering is what a book last gave to the batch.
type numbering struct {
	ticket      Ticket
	fingerprint uint64
	round       int
	// A router has brought the book several parts of one attempt. Their checksums may not tell them apart.
	isDivided bool
}

type attemptsKey struct{}

// Next gives the context of one more attempt.
func (a *Attempts) Next(ctx context.Context) context.Context {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.round++
	return context.WithValue(ctx, attemptsKey{}, a)
}

// Unrepeatable is for a stage that may pass on other records at the next attempt.
func Unrepeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, attemptsKey{}, nil)
}

// Number is Issue for a batch that has no ids, and gives it those of its last attempt if it is the same.
// sealFrom seals all of the batch, perhaps twice, and gives a fingerprint of the checksums.
func (b *Book) Number(ctx context.Context, count int, times Times, sealFrom func(first seal.ID) uint64) Ticket {
	a, ok := ctx.Value(attemptsKey{}).(*Attempts)
	if !ok {
		a = new(Attempts)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	n, isAgain := a.last[b]
	n.isDivided, n.round = n.isDivided || isAgain && n.round == a.round, a.round
	isSame := isAgain && !n.isDivided && n.ticket.count == uint64(count) && sealFrom(n.ticket.First) == n.fingerprint
	if !isSame || !b.renew(n.ticket) {
		n.ticket = b.Issue(count, times)
		n.fingerprint = sealFrom(n.ticket.First)
	}
	if a.last == nil {
		a.last = map[*Book]numbering{}
	}
	a.last[b] = n
	return n.ticket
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
