package monitor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/dialect"
	"github.com/fresnel/fresnel/internal/tables/profile"
	"github.com/fresnel/fresnel/internal/tables/store"
)

// indexRetry is how long tables are measured by an old catalog, after a new one could not be read.
const indexRetry = 10 * time.Minute

// index stores each few schemas as they come, so that the catalog can be used before it is whole.
func (m *Monitor) index(ctx context.Context, s store.Source) error {
	now := m.Now()
	if s.IndexDue.After(now) {
		return nil
	}
	seen, tables, isFirst := map[string]bool{}, 0, s.IndexedAt.IsZero()
	err := profile.New(m.Source).Index(ctx, m.filter(), func(schemas []string, found []dialect.Table) error {
		for _, schema := range schemas {
			seen[schema] = true
		}
		tables += len(found)
		return m.define(ctx, schemas, found, isFirst)
	})
	if source.IsRefusal(err) {
		m.Sink.Trouble(Indexing, m.Name, err.Error())
		s.IndexDue, s.Tables = m.Config.nextIndex(now, min(indexRetry, m.Config.IndexInterval)), max(s.Tables, tables)
		return m.Store.EndIndex(ctx, s, now.Add(-m.Config.History))
	}
	if err != nil {
		return err
	}
	known, err := m.Store.Schemas(ctx, m.Name)
	if err != nil {
		return err
	}
	for gone := range slices.Chunk(slices.DeleteFunc(known, func(schema string) bool { return seen[schema] }), 100) {
		if err := m.define(ctx, gone, nil, isFirst); err != nil {
			return err
		}
	}
	if tables == 0 {
		m.Sink.Trouble(Indexing, m.Name, "it has no table that its user can see, and that include and exclude leave")
	} else {
		m.Sink.Done(Indexing)
	}
	s.IndexedAt, s.IndexDue, s.Tables = now, m.Config.nextIndex(now, m.Config.IndexInterval), tables
	return m.Store.EndIndex(ctx, s, now.Add(-m.Config.History))
}

// define sets what some schemas have now against what they had.
func (m *Monitor) define(ctx context.Context, schemas []string, found []dialect.Table, isFirst bool) error {
	before := map[int64]dialect.Table{}
	for _, schema := range schemas {
		tables, err := m.Store.Definitions(ctx, m.Name, schema)
		if err != nil {
			return err
		}
		for _, t := range tables {
			before[store.IDOf(m.Name, t)] = t
		}
	}
	news := m.newReport()
	var defined, dropped []dialect.Table
	for _, t := range found {
		old, existed := before[store.IDOf(m.Name, t)]
		delete(before, store.IDOf(m.Name, t))
		changes := compare(old.Columns, t.Columns)
		if !existed {
			changes = []change{{what: "table_added"}}
		}
		if len(changes) > 0 || old.Kind != t.Kind || old.Skip != t.Skip {
			defined = append(defined, t)
		}
		if !isFirst {
			news.changes(t, changes)
		}
	}
	for id, t := range before {
		alerts, err := m.Store.Alerts(ctx, id)
		if err != nil {
			return err
		}
		for _, a := range alerts {
			if a.IsOpen() {
				news.abandon(t, a)
			}
		}
		if dropped = append(dropped, t); m.filter().Keeps(t) {
			news.changes(t, []change{{what: "table_dropped"}})
		}
	}
	if err := news.send(ctx); err != nil || len(defined)+len(dropped) == 0 {
		return err
	}
	return m.Store.Define(ctx, m.Name, defined, dropped, m.Now())
}

type change struct{ what, column, from, to string }

func (c change) describe(t dialect.Table) string {
	switch c.what {
	case "table_added":
		return fmt.Sprintf("The %s %s was added", t.Kind, t)
	case "table_dropped":
		return fmt.Sprintf("The %s %s was dropped", t.Kind, t)
	case "column_added":
		return fmt.Sprintf("%s has the new column %s, of type %s", t, c.column, c.to)
	case "column_dropped":
		return fmt.Sprintf("%s has lost the column %s", t, c.column)
	default:
		return fmt.Sprintf("%s changed the type of %s from %s to %s", t, c.column, c.from, c.to)
	}
}

func compare(before, after []dialect.Column) (changes []change) {
	types := make(map[string]string, len(before))
	for _, c := range before {
		types[c.Name] = c.Type
	}
	for _, c := range after {
		if old, existed := types[c.Name]; !existed {
			changes = append(changes, change{"column_added", c.Name, "", c.Type})
		} else if old != c.Type {
			changes = append(changes, change{"column_retyped", c.Name, old, c.Type})
		}
		delete(types, c.Name)
	}
	for _, c := range before {
		if _, isGone := types[c.Name]; isGone {
			changes = append(changes, change{"column_dropped", c.Name, c.Type, ""})
		}
	}
	return changes
}
