// Package idset keeps sets of record ids as ranges, which is small because ids are issued in order.
package idset

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Range is the sequence numbers from First to Last, both included.
type Range struct{ First, Last uint64 }

// Ranges are in order, and no two touch. No method changes its operands.
type Ranges []Range

// Count is how many numbers they hold.
func (rs Ranges) Count() (n uint64) {
	for _, r := range rs {
		n += r.Last - r.First + 1
	}
	return n
}

// from gives the ranges that end at n or later.
func (rs Ranges) from(n uint64) Ranges {
	i, _ := slices.BinarySearchFunc(rs, n, func(r Range, n uint64) int { return cmp.Compare(r.Last, n) })
	return rs[i:]
}

// Overlaps reports whether they hold any number of r.
func (rs Ranges) Overlaps(r Range) bool {
	rs = rs.from(r.First)
	return len(rs) > 0 && rs[0].First <= r.Last
}

// extend adds a range that starts no earlier than any of rs, in their memory.
func (rs Ranges) extend(r Range) Ranges {
	if n := len(rs) - 1; n >= 0 && (r.First <= rs[n].Last || r.First-1 == rs[n].Last) {
		rs[n].Last = max(rs[n].Last, r.Last)
		return rs
	}
	return append(rs, r)
}

// Union gives the numbers in either.
func (rs Ranges) Union(other Ranges) (all Ranges) {
	for len(rs) > 0 || len(other) > 0 {
		if len(rs) == 0 || len(other) > 0 && other[0].First < rs[0].First {
			rs, other = other, rs
		}
		all, rs = all.extend(rs[0]), rs[1:]
	}
	return all
}

// Intersect gives the numbers in both. Its time follows the shorter operand and the result.
func (rs Ranges) Intersect(other Ranges) (both Ranges) {
	if len(rs) > len(other) {
		rs, other = other, rs
	}
	for _, r := range rs {
		other = other.from(r.First)
		for i := 0; i < len(other) && other[i].First <= r.Last; i++ {
			both = append(both, Range{max(r.First, other[i].First), min(r.Last, other[i].Last)})
		}
	}
	return both
}

// Minus gives the numbers that other lacks.
func (rs Ranges) Minus(other Ranges) Ranges {
	gaps, next := make(Ranges, 0, len(other)+1), uint64(0)
	for _, r := range other {
		if r.First > next {
			gaps = append(gaps, Range{next, r.First - 1})
		}
		if r.Last == math.MaxUint64 {
			return rs.Intersect(gaps)
		}
		next = r.Last + 1
	}
	return rs.Intersect(append(gaps, Range{next, math.MaxUint64}))
}

// MarshalText spells them in decimal, as in "0-99,120,130-131".
func (rs Ranges) MarshalText() ([]byte, error) { return rs.append(nil), nil }

func (rs Ranges) append(text []byte) []byte {
	for i, r := range rs {
		if i > 0 {
			text = append(text, ',')
		}
		if text = strconv.AppendUint(text, r.First, 10); r.Last > r.First {
			text = strconv.AppendUint(append(text, '-'), r.Last, 10)
		}
	}
	return text
}

// UnmarshalText reads what MarshalText wrote.
func (rs *Ranges) UnmarshalText(text []byte) error {
	if *rs = nil; len(text) == 0 {
		return nil
	}
	for part := range bytes.SplitSeq(text, []byte(",")) {
		from, to, isPair := bytes.Cut(part, []byte("-"))
		if !isPair {
			to = from
		}
		first, err1 := strconv.ParseUint(string(from), 10, 64)
		last, err2 := strconv.ParseUint(string(to), 10, 64)
		if n := len(*rs) - 1; err1 != nil || err2 != nil || last < first || n >= 0 && first <= (*rs)[n].Last {
			return fmt.Errorf("%.50q is not a range of numbers after the one before", part)
		}
		*rs = rs.extend(Range{first, last})
	}
	return nil
}
