package throttleprocessor

import (
	"hash/maphash"
	"maps"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/pattern"
)

const (
	// latelyPeriods is how long a pattern is remembered. With one period, a group's everyday
	// patterns would use up its novel_limit each time, and leave none for the new error.
	latelyPeriods = 10
	maxKnown      = 256  // patterns of one group
	maxLearned    = 1000 // messages that are read back at once
)

type patternHash uint64

// hasher hashes patterns in a buffer that it keeps.
type hasher struct {
	seed   maphash.Seed
	buffer []byte
}

// hash takes in the severity: an access line with status 500 has the pattern of one with 200.
func (h *hasher) hash(message []byte, severity plog.SeverityNumber) patternHash {
	h.buffer = append(pattern.Append(h.buffer[:0], message), byte(severity))
	return patternHash(maphash.Bytes(h.seed, h.buffer))
}

// novelty is the patterns that a throttled group has passed lately.
type novelty struct {
	known   map[patternHash]sighting
	learned position // the newest entry of the history that is in known
}

type sighting struct {
	first position
	until time.Duration
}

// learn catches up with what the group has passed.
func (n *novelty) learn(g *group, from *history, patterns *hasher, now time.Duration) {
	read := 0
	for at, e := range from.chain(g.passed, n.learned) {
		if read++; read > maxLearned {
			break
		}
		if passed, ok := e.passedAt(); ok {
			n.note(patterns.hash(e.message(), e.severity()), sighting{at, passed + latelyPeriods*g.allowance.period}, now)
		}
	}
	n.learned = g.passed
}

func (n *novelty) note(hash patternHash, s sighting, now time.Duration) {
	earlier, ok := n.known[hash]
	if ok && now < earlier.until {
		s = sighting{min(s.first, earlier.first), max(s.until, earlier.until)}
	}
	if !ok && len(n.known) == maxKnown {
		for anyOne := range n.known {
			delete(n.known, anyOne)
			break
		}
	}
	n.known[hash] = s
}

func (n *novelty) isNew(hash patternHash, now time.Duration) bool { return now >= n.known[hash].until }

// forget takes back what was first seen in a batch that was refused.
func (n *novelty) forget(after, through position) {
	maps.DeleteFunc(n.known, func(_ patternHash, s sighting) bool { return after < s.first && s.first <= through })
}
