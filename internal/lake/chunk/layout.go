package chunk

import "github.com/zeebo/xxh3"

// sampled is how many of a column's first values choose its layout.
const sampled = 1024

// added is a column that came at run time, so that only its values can say what they are like.
type added struct {
	Column
	seen                   [4 * sampled / 64]uint64 // a bit for each value's hash
	values, distinct, rows int
}

func (a *added) sample(data []byte) {
	for steps := (cursor{rest: data}); a.values < sampled && len(steps.rest) > 0; {
		step := steps.number()
		switch count := step >> stepBits; step & (1<<stepBits - 1) {
		case stepValue:
			hash := xxh3.Hash(steps.take(count)) % (4 * sampled)
			if word, bit := &a.seen[hash/64], uint64(1)<<(hash%64); *word&bit == 0 {
				*word |= bit
				a.distinct++
			}
			a.values, a.rows = a.values+1, a.rows+1
		case stepRepeat:
			a.rows += count
		}
	}
}

// laidOut gives up the dictionary where most values are new. Doubles keep it: measurements have
// few digits, and so repeat in the long run.
func (a *added) laidOut() Column {
	c := a.Column
	if a.values >= sampled/8 && a.distinct > a.rows/2 {
		switch c.Kind {
		case Text:
			c.Layout = Varied
		case Int:
			c.Layout = Ordered
		}
	}
	return c
}
