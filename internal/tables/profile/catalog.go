// Package profile learns what to watch in a table from one sample of it, and measures that.
package profile

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/dialect"
)

// schemasAtOnce keeps each catalog query, and what is held of it, small.
const schemasAtOnce = 100

// Profiler reads one source. It is safe for concurrent use.
type Profiler struct {
	source  *source.Source
	dialect dialect.Dialect
	sql     *dialect.Syntax
}

// New does no I/O.
func New(s *source.Source) *Profiler {
	d := dialect.Of(s)
	return &Profiler{source: s, dialect: d, sql: d.Syntax()}
}

// Index visits the chosen tables, some schemas at a time. No query names a schema that is left out whole.
func (p *Profiler) Index(ctx context.Context, filter Filter, visit func(schemas []string, tables []dialect.Table) error) error {
	all, err := p.dialect.Schemas(ctx)
	if err != nil {
		return err
	}
	for schemas := range slices.Chunk(slices.DeleteFunc(all, filter.omitsSchema), schemasAtOnce) {
		tables, err := p.dialect.Tables(ctx, schemas)
		if err == nil {
			err = visit(schemas, slices.DeleteFunc(tables, func(t dialect.Table) bool { return !filter.Keeps(t) }))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Filter chooses tables. With no Include, it takes all that Exclude leaves.
type Filter struct{ Include, Exclude []Pattern }

// Keeps reports whether a table is chosen.
func (f Filter) Keeps(t dialect.Table) bool {
	matches := func(p Pattern) bool { return p.Matches(t) }
	return (len(f.Include) == 0 || slices.ContainsFunc(f.Include, matches)) && !slices.ContainsFunc(f.Exclude, matches)
}

func (f Filter) omitsSchema(schema string) bool {
	return len(f.Include) > 0 && !slices.ContainsFunc(f.Include, func(p Pattern) bool { return p.touches(schema, false) }) ||
		slices.ContainsFunc(f.Exclude, func(p Pattern) bool { return p.touches(schema, true) })
}

// Pattern is "schema.table" or "schema", in any letter case, with * and ? for any characters.
type Pattern struct {
	text string
	// A name may hold dots, so any dot may be the one between the two.
	readings []reading
}

type reading struct {
	schema, table *regexp.Regexp
	whole         bool
}

// UnmarshalText reads a pattern.
func (p *Pattern) UnmarshalText(text []byte) error {
	if *p = (Pattern{text: strings.TrimSpace(string(text))}); p.text == "" {
		return errors.New("a pattern is empty: write schema.table or schema, with * for any characters")
	}
	for i, r := range p.text + "." {
		if r == '.' {
			table := "*"
			if i < len(p.text) {
				table = p.text[i+1:]
			}
			p.readings = append(p.readings, reading{glob(p.text[:i]), glob(table), table == "*"})
		}
	}
	return nil
}

// MarshalText gives it as it was written.
func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.text), nil }

// IsZero reports whether none was given.
func (p Pattern) IsZero() bool { return p.text == "" }

// Matches reports whether it names a table.
func (p Pattern) Matches(t dialect.Table) bool {
	return slices.ContainsFunc(p.readings, func(r reading) bool { return r.schema.MatchString(t.Schema) && r.table.MatchString(t.Name) })
}

func (p Pattern) touches(schema string, whole bool) bool {
	return slices.ContainsFunc(p.readings, func(r reading) bool { return (r.whole || !whole) && r.schema.MatchString(schema) })
}

func glob(text string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(text, "?"))
	return regexp.MustCompile("(?is)^" + strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(quoted) + "$")
}
