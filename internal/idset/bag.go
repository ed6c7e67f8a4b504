package idset

import (
	"cmp"
	"slices"

	"github.com/fresnel/fresnel/internal/seal"
)

// Bag collects ids in any order, and notices those that come again. Its memory follows the number
// of ranges that they make. The zero value is empty.
type Bag struct {
	piles map[seal.StreamID]*pile
	last  *pile // ids come in long runs of one stream
}

type pile struct {
	stream  seal.StreamID
	ranges  Ranges // in order only after tidy
	tidyAt  int
	added   uint64
	repeats Ranges
}

// Add puts in one id.
func (b *Bag) Add(id seal.ID) { b.AddRange(id.Stream, Range{id.Sequence, id.Sequence}) }

// AddRange puts in some ids of one stream.
func (b *Bag) AddRange(stream seal.StreamID, r Range) {
	p := b.pile(stream)
	p.added += r.Last - r.First + 1
	if n := len(p.ranges) - 1; n >= 0 && r.First > 0 && r.First-1 == p.ranges[n].Last {
		p.ranges[n].Last = r.Last
		return
	}
	if p.ranges = append(p.ranges, r); len(p.ranges) > p.tidyAt {
		p.tidy()
	}
}

// AddSet puts in each id of a set.
func (b *Bag) AddSet(s Set) {
	for stream, ranges := range s {
		for _, r := range ranges {
			b.AddRange(stream, r)
		}
	}
}

// AddBag puts in each id of another bag, as often as that has it.
func (b *Bag) AddBag(other *Bag) {
	b.AddSet(other.Set())
	for stream, from := range other.piles {
		if len(from.repeats) > 0 {
			to := b.pile(stream)
			to.added, to.repeats = to.added+from.added-from.ranges.Count(), to.repeats.Union(from.repeats)
		}
	}
}

func (b *Bag) pile(stream seal.StreamID) *pile {
	if b.last != nil && b.last.stream == stream {
		return b.last
	}
	if b.last = b.piles[stream]; b.last == nil {
		if b.last = (&pile{stream: stream}); b.piles == nil {
			b.piles = map[seal.StreamID]*pile{}
		}
		b.piles[stream] = b.last
	}
	return b.last
}

// tidy runs whenever the pile has doubled, which keeps the time for n ranges to n log n.
func (p *pile) tidy() {
	slices.SortFunc(p.ranges, func(a, b Range) int { return cmp.Compare(a.First, b.First) })
	joined := p.ranges[:0]
	var again Ranges
	for _, r := range p.ranges {
		if n := len(joined) - 1; n >= 0 && r.First <= joined[n].Last {
			again = again.extend(Range{r.First, min(r.Last, joined[n].Last)})
		}
		joined = joined.extend(r)
	}
	if p.ranges = joined; len(again) > 0 {
		p.repeats = p.repeats.Union(again)
	}
	p.tidyAt = 2*len(joined) + len(p.repeats) + 16
}

// Set gives each id once. It is valid until the next addition.
func (b *Bag) Set() Set {
	s := make(Set, len(b.piles))
	for stream, p := range b.piles {
		p.tidy()
		s[stream] = p.ranges
	}
	return s
}

// Repeats gives the ids that came more than once, and for each stream how many came after their first.
func (b *Bag) Repeats() (ids Set, extra map[seal.StreamID]uint64) {
	ids, extra = Set{}, map[seal.StreamID]uint64{}
	for stream, p := range b.piles {
		if p.tidy(); len(p.repeats) > 0 {
			ids[stream], extra[stream] = p.repeats, p.added-p.ranges.Count()
		}
	}
	return ids, extra
}
