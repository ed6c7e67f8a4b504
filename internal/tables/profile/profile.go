package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/dialect"
)

const (
	mostSampled = 10_000
	// SampleSpan counts back from the newest row, since a table may have stopped years ago.
	SampleSpan = 48 * time.Hour
	// fewestRecent is the least sample that says anything. A quieter table gives rows of any age.
	fewestRecent = 30
	// A time further ahead than this is a placeholder or a mistake, and not the newest row's.
	furthestAhead = 24 * time.Hour
)

// Profile is what a sample showed, with none of its values. Its JSON is stored.
type Profile struct {
	// Created is the row-creation column, if there is one, and Newest its latest time.
	Created string    `json:"created,omitempty"`
	Newest  time.Time `json:"newest,omitzero"`
	Sampled int       `json:"sampled"`
	// Recent says that the sample is of the last two days.
	Recent      bool         `json:"recent,omitempty"`
	Suggestions []Suggestion `json:"suggestions"`
	Columns     []Column     `json:"columns"`
}

// Column is one column's part of a profile.
type Column struct {
	dialect.Column
	// Unread says why it could not be sampled.
	Unread      string       `json:"unread,omitempty"`
	Nulls       int          `json:"nulls,omitempty"`
	Distinct    int          `json:"distinct,omitempty"` // 0 where values are not compared
	Suggestions []Suggestion `json:"suggestions,omitempty"`
	// Digests stand for an enum's values.
	Digests []string `json:"digests,omitempty"`
}

// Column finds one by its exact name.
func (p *Profile) Column(name string) *Column {
	if i := slices.IndexFunc(p.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &p.Columns[i]
	}
	return nil
}

// NoCreationColumn turns detection off, in place of a column's name.
const NoCreationColumn = "none"

// Profile samples a table. created names its row-creation column, or is empty to detect one. An error
// is the reason for skipping the table, unless it wraps source.ErrUnavailable.
func (p *Profiler) Profile(ctx context.Context, t dialect.Table, created string, now time.Time) (*Profile, error) {
	if t.Skip != "" {
		return nil, errors.New(t.Skip)
	}
	if len(t.Columns) == 0 {
		return nil, p.whyNoColumns(ctx, t)
	}
	column, newest, err := p.findCreation(ctx, t, created, now)
	if err != nil {
		return nil, err
	}
	profile, tallies := new(Profile), []*tally(nil)
	if !newest.IsZero() {
		profile.Created, profile.Newest = column.Name, newest
		end := newest.Add(time.Second)
		if tallies, profile.Sampled, err = p.sample(ctx, t, p.between(column, end.Add(-SampleSpan), end)); err != nil {
			return nil, err
		}
		profile.Recent = profile.Sampled >= fewestRecent
	}
	if !profile.Recent {
		if tallies, profile.Sampled, err = p.sample(ctx, t, ""); err != nil {
			return nil, err
		}
	}
	if profile.Sampled == 0 {
		return nil, errors.New("it has no rows")
	}
	profile.suggest(tallies)
	return profile, nil
}

// whyNoColumns asks the table itself, since MariaDB lists none for a view that is broken, or that calls a function which the user may not.
func (p *Profiler) whyNoColumns(ctx context.Context, t dialect.Table) error {
	err := p.source.Query(ctx, "SELECT 1 FROM "+p.sql.From(t)+" LIMIT 0", func(source.Row) {})
	if err == nil && t.Kind == "view" {
		return errors.New("it has no columns that this user can see")
	}
	return cmp.Or(err, errors.New("it has no columns"))
}

// findCreation gives the row-creation column and its latest time, which is zero if there is no such column.
func (p *Profiler) findCreation(ctx context.Context, t dialect.Table, configured string, now time.Time) (c dialect.Column, newest time.Time, err error) {
	if configured == NoCreationColumn {
		return c, newest, nil
	}
	if i := IndexOf(t.Columns, configured); i >= 0 { // a pattern may cover tables that lack it
		if c = t.Columns[i]; p.sql.Instant[c.Class] == "" {
			return c, newest, fmt.Errorf("its created_column %q has the type %s, which is no date or timestamp", c.Name, c.Type)
		}
		newest, err = p.newest(ctx, t, c, now)
		return c, newest, err
	}
	for _, c = range p.creationColumns(t) {
		// After a fault, the sample will tell whether only this column fails.
		if newest, err = p.newest(ctx, t, c, now); !newest.IsZero() || err != nil && !source.IsFault(err) {
			return c, newest, err
		}
	}
	return c, newest, nil
}

func (p *Profiler) newest(ctx context.Context, t dialect.Table, c dialect.Column, now time.Time) (newest time.Time, _ error) {
	// Small numbers are counts, not times in January 1970.
	condition := p.between(c, time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC), now.Add(furthestAhead))
	statement := fmt.Sprintf("SELECT %s FROM (SELECT max(%s) AS newest FROM %s%s) s", p.sql.Epoch.Of("newest"), p.instant(c), p.sql.From(t), condition)
	err := p.source.Query(ctx, statement, func(row source.Row) {
		if seconds, err := strconv.ParseFloat(row[0].String, 64); err == nil {
			newest = time.Unix(int64(seconds), 0).UTC()
		}
	})
	return newest, err
}

// IndexOf finds a column as a person would name it: exactly, or else in any letter case. It gives -1 for none.
func IndexOf(columns []dialect.Column, name string) int {
	if i := slices.IndexFunc(columns, func(c dialect.Column) bool { return c.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(columns, func(c dialect.Column) bool { return strings.EqualFold(c.Name, name) })
}

func (p *Profiler) instant(c dialect.Column) string {
	return p.sql.Instant[c.Class].Of(p.sql.Quote(c.Name))
}

// between compares the bare column, so that an index or a partition can serve it.
func (p *Profiler) between(c dialect.Column, from, to time.Time) string {
	return fmt.Sprintf(" WHERE %[1]s >= %[2]s AND %[1]s < %[3]s", p.instant(c), p.sql.TimeLiteral(from), p.sql.TimeLiteral(to))
}
