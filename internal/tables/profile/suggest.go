package profile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"

	"github.com/fresnel/fresnel/internal/tables/dialect"
)

// Kind names a sort of suggestion.
type Kind string

// The kinds.
const (
	RowCount     Kind = "row_count"
	Freshness    Kind = "freshness"
	NullRate     Kind = "null_rate"
	EmptyRate    Kind = "empty_rate"
	Length       Kind = "length"
	Enum         Kind = "enum"
	Unique       Kind = "unique"
	Distribution Kind = "distribution"
	Finite       Kind = "finite"
	Boolean      Kind = "boolean"
	UUID         Kind = "uuid"
	Email        Kind = "email"
	URL          Kind = "url"
	IP           Kind = "ip"
	Timestamp    Kind = "timestamp"
)

// Kinds lists them all.
var Kinds = []Kind{RowCount, Freshness, NullRate, EmptyRate, Length, Enum, Unique, Distribution, Finite, Boolean, UUID, Email, URL, IP, Timestamp}

// Suggestion is something worth watching.
type Suggestion struct {
	Kind   Kind   `json:"kind"`
	Reason string `json:"reason"`
}

const (
	hexDigit = "[0-9a-fA-F]"
	octet    = "(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])"

	formatPercent = 95
	// fewestUnique is how many values must differ before that seems a rule, unless the column is an id.
	fewestUnique = 20
	fewestEnum   = 10
	digestLength = 12
)

// Each pattern means the same to Go, PostgreSQL, MySQL and Java.
var formats = [...]struct {
	kind    Kind
	plural  string
	pattern *regexp.Regexp
}{
	{UUID, "UUIDs", regexp.MustCompile("^" + hexDigit + "{8}(-" + hexDigit + "{4}){3}-" + hexDigit + "{12}$")},
	{Email, "email addresses", regexp.MustCompile("^[^@ /:]+@[^@ /:]+[.][^@ /:.]+$")},
	{URL, "URLs", regexp.MustCompile("^[a-zA-Z][a-zA-Z0-9+.-]*://[^ /?#][^ ]*$")},
	{IP, "IP addresses", regexp.MustCompile("^((" + octet + "[.]){3}" + octet + "|(" + hexDigit + "{1,4}:){7}" + hexDigit + "{1,4}|[0-9a-fA-F:]*::[0-9a-fA-F:.]*)(/[0-9]{1,3})?$")},
	{Timestamp, "ISO 8601 times", regexp.MustCompile("^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([T ][0-2][0-9]:[0-5][0-9](:[0-6][0-9]([.][0-9]+)?)? ?(Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)?)?$")},
}

func (p *Profile) suggest(tallies []*tally) {
	p.Suggestions = []Suggestion{{RowCount, "a load that is missed or doubled changes it"}}
	if p.Created != "" {
		p.Suggestions = append(p.Suggestions, Suggestion{Freshness, p.Created + " says when each row was made"})
	}
	for _, t := range tallies {
		c := Column{Column: t.Column}
		if t.unread != nil {
			c.Unread = t.unread.Error()
		} else {
			c.Nulls, c.Distinct = t.nulls, t.distinct
			c.suggest(t, c.Name == p.Created)
		}
		p.Columns = append(p.Columns, c)
	}
}

func (c *Column) add(kind Kind, reason string) {
	c.Suggestions = append(c.Suggestions, Suggestion{kind, reason})
}

// Has reports whether a kind was suggested.
func (c *Column) Has(kind Kind) bool {
	return slices.ContainsFunc(c.Suggestions, func(s Suggestion) bool { return s.Kind == kind })
}

func (c *Column) suggest(t *tally, isCreation bool) {
	if !c.NotNull {
		c.add(NullRate, fmt.Sprintf("%d of %d are null", t.nulls, t.rows))
	}
	for i, f := range formats {
		if t.matches[i] > 0 && 100*t.matches[i] >= formatPercent*t.filled() {
			c.add(f.kind, fmt.Sprintf("%d of %d are %s", t.matches[i], t.filled(), f.plural))
			break
		}
	}
	// A time that is kept as text or a number moves on, and may repeat.
	isTime := isCreation || c.Has(Timestamp)
	if once, ok := isEnum(t); ok && !isTime {
		c.add(Enum, fmt.Sprintf("%d distinct in %d values, %d seen only once", len(t.few), t.values(), once))
		for value := range t.few {
			digest := sha256.Sum256([]byte(value))
			c.Digests = append(c.Digests, hex.EncodeToString(digest[:digestLength/2]))
		}
		slices.Sort(c.Digests)
	}
	if isUnique(t) && !isTime {
		c.add(Unique, fmt.Sprintf("none of %d values repeats", t.values()))
	}
	switch c.Class {
	case dialect.Text:
		if c.add(EmptyRate, fmt.Sprintf("%d of %d are empty", t.empties, t.values())); !c.Has(Enum) && !c.Has(UUID) {
			c.add(Length, "text can be cut short, or swell")
		}
	case dialect.Integer, dialect.Decimal, dialect.Float:
		if isQuantity(c.Column) && !isTime {
			c.add(Distribution, "it is a number, and not an id")
		}
		if c.Class != dialect.Integer {
			c.add(Finite, "NaN and infinity are counted apart")
		}
	case dialect.Time, dialect.Date:
		c.add(Finite, "infinite and zero dates are counted apart")
	case dialect.Boolean:
		c.add(Boolean, "the share that is true should hold steady")
	}
}

// isUnique passes over amounts, which differ only by chance.
func isUnique(t *tally) bool {
	if t.distinct < 2 || t.distinct != t.values() {
		return false
	}
	return isID(t.Column) || t.Class != dialect.Decimal && t.distinct >= fewestUnique
}

// isEnum judges by the rarest values: where many were seen only once, more are still unseen.
func isEnum(t *tally) (once int, ok bool) {
	if len(t.few) == 0 || t.values() < fewestEnum || t.Class == dialect.Decimal || openEnded.MatchString(snake(t.Name)) {
		return 0, false
	}
	rarest := t.values()
	for _, n := range t.few {
		if rarest = min(rarest, n); n == 1 {
			once++
		}
	}
	if t.Class == dialect.Integer && isQuantity(t.Column) {
		return once, rarest >= 5 // a count thins out towards values that are merely rare
	}
	return once, once <= max(2, len(t.few)/4) && once*50 <= t.values()
}
