//go:build integration

package chaos

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// blow is a fault with all that the seed decides about it.
type blow struct {
	*fault
	delay  time.Duration // before it
	writer int           // which one
	room   int           // bytes that a file may have on a full disk: less than a frame or a Parquet file
	loss   time.Duration // for which a link loses bytes before it is reset
}

// round is faults that overlap.
type round struct {
	blows []blow // by place
	hold  time.Duration
	mends []int // the order in which the blows are mended
}

func (r round) String() string {
	var names []string
	for _, b := range r.blows {
		names = append(names, b.name)
	}
	return strings.Join(names, " + ")
}

// plan draws everything beforehand, so that timing cannot change what a seed means. Each round's
// first fault is dealt from a shuffled deck, so that every seed has every kind.
func plan(seed uint64, count int) []round {
	random := rand.New(rand.NewPCG(seed, 0))
	upTo := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	var deck []int
	rounds := make([]round, count)
	for i := range rounds {
		if len(deck) == 0 {
			deck = random.Perm(len(faults))
		}
		chosen := []*fault{&faults[deck[0]]}
		deck = deck[1:]
		for range random.IntN(4) {
			extra := &faults[random.IntN(len(faults))]
			taken := slices.ContainsFunc(chosen, func(other *fault) bool { return other.place == extra.place })
			if !taken && (!extra.slow || random.IntN(4) == 0) {
				chosen = append(chosen, extra)
			}
		}
		slices.SortFunc(chosen, func(a, b *fault) int { return cmp.Compare(a.place, b.place) })

		rounds[i] = round{hold: upTo(time.Second), mends: random.Perm(len(chosen))}
		for _, kind := range chosen {
			rounds[i].blows = append(rounds[i].blows, blow{
				fault: kind, delay: upTo(400 * time.Millisecond), writer: random.IntN(2), room: random.IntN(2048),
				loss: 300*time.Millisecond + upTo(300*time.Millisecond),
			})
		}
	}
	return rounds
}
