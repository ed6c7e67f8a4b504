package idset

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/fresnel/fresnel/internal/seal"
)

// Set has the ranges of each stream that has any. No method changes its operands.
type Set map[seal.StreamID]Ranges

// Count is how many ids it holds.
func (s Set) Count() (n uint64) {
	for _, ranges := range s {
		n += ranges.Count()
	}
	return n
}

// Has reports whether it holds an id.
func (s Set) Has(id seal.ID) bool { return s[id.Stream].Overlaps(Range{id.Sequence, id.Sequence}) }

// Streams gives its streams in order.
func (s Set) Streams() []seal.StreamID { return slices.Sorted(maps.Keys(s)) }

// Minus gives the ids that other lacks.
func (s Set) Minus(other Set) Set { return s.each(other, Ranges.Minus) }

// Intersect gives the ids in both. Its time follows s, so call it on the smaller.
func (s Set) Intersect(other Set) Set { return s.each(other, Ranges.Intersect) }

// Union gives the ids in either.
func (s Set) Union(other Set) Set {
	all := s.each(other, Ranges.Union)
	for stream, ranges := range other {
		if s[stream] == nil {
			all[stream] = ranges
		}
	}
	return all
}

func (s Set) each(other Set, combine func(Ranges, Ranges) Ranges) Set {
	result := Set{}
	for stream, ranges := range s {
		if ranges = combine(ranges, other[stream]); len(ranges) > 0 {
			result[stream] = ranges
		}
	}
	return result
}

// MarshalText spells it as in "3f9c2a71d04be856:0-99,120 9be856d04a713f2c:7".
func (s Set) MarshalText() (text []byte, _ error) {
	for i, stream := range s.Streams() {
		if i > 0 {
			text = append(text, ' ')
		}
		text = s[stream].append(append(append(text, stream.String()...), ':'))
	}
	return text, nil
}

// UnmarshalText reads what MarshalText wrote.
func (s *Set) UnmarshalText(text []byte) error {
	*s = Set{}
	for part := range bytes.FieldsSeq(text) {
		name, numbers, _ := bytes.Cut(part, []byte(":"))
		var stream seal.StreamID
		var ranges Ranges
		if err := stream.UnmarshalText(name); err != nil {
			return err
		}
		if err := ranges.UnmarshalText(numbers); err != nil {
			return err
		}
		if (*s)[stream] != nil {
			return fmt.Errorf("the stream %s is named twice", stream)
		}
		if len(ranges) > 0 {
			(*s)[stream] = ranges
		}
	}
	return nil
}
