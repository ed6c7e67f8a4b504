package dbstats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/task"
)

const (
	// otherQueries is the id of the sum of the queries that have no series of their own.
	otherQueries = "other"
	mostChanges  = 1000 // to one database's indexes, in one round
	mostHints    = 10

	// A table gets a hint once one round has seen this many scans, of this many rows each.
	leastScans, leastRows = 3, 1000
)

// ledger commits the figures of one database, or with no database those of the server itself.
type ledger struct {
	run      *task.Run
	settings *Task
	kind     source.Kind
	address  string
	database string
}

// counters is a database's main cursor.
type counters struct {
	Statements baseline `json:"statements,omitzero"`
	Errors     baseline `json:"errors,omitzero"`
	Scans      baseline `json:"scans,omitzero"`
	// Unsent is stored before it is sent, so that after a kill the very same points are sent again. A new reading
	// from the old baseline could differ by a reset, or put a query under otherQueries that has been sent by name.
	Unsent *gains `json:"unsent,omitempty"`
}

type gains struct {
	Statements rises `json:"statements"`
	Errors     rises `json:"errors"`
}

// schema is the cursor of a database's indexes, which is large and seldom changes.
type schema struct {
	Taken   int64   `json:"taken"`
	Indexes indexes `json:"indexes"`
}

func (l ledger) key(cursor string) string { return cursor + " " + l.address + "/" + l.database }

// resume gives the counters, having sent what a kill or a failure left.
func (l ledger) resume(ctx context.Context) (counters, error) {
	c, err := task.Cursor[counters](ctx, l.run, l.key("counters"))
	if err != nil || c.Unsent == nil {
		return c, err
	}
	out := l.newOutput(time.Time{})
	out.gains(*c.Unsent)
	c.Unsent = nil
	return c, task.Commit(ctx, l.run, l.key("counters"), c, &out.batch)
}

// commit takes figures whose statements and errors were read at one time, and the rest at another.
func (l ledger) commit(ctx context.Context, f *figures, of identity, counted, visited time.Time) error {
	c, err := l.resume(ctx)
	if err != nil {
		return err
	}
	gained := gains{c.Statements.advance(f.statements, of, counted.UnixNano()), c.Errors.advance(f.errors, of, counted.UnixNano())}
	gained.Statements.Of = costliest(gained.Statements.Of, l.settings.maxQueries())
	if err := l.spell(gained.Statements.Of); err != nil {
		return err
	}
	hints := slices.Concat(f.hints, scanHints(c.Scans.advance(f.scans, of, visited.UnixNano()), f.tables))
	if len(gained.Statements.Of)+len(gained.Errors.Of) > 0 {
		c.Unsent = &gained
		if err := task.Commit(ctx, l.run, l.key("counters"), c, new(task.Batch)); err != nil {
			return err
		}
		c.Unsent = nil
	}
	out := l.newOutput(counted)
	out.gains(gained)
	out.activity(f.connections, f.requests)
	out.at = visited
	out.sizes(f.size, f.tables[:min(len(f.tables), l.settings.maxTables())])
	out.hints(hints[:min(len(hints), mostHints)])
	if f.outage != nil {
		out.outage(f.outage)
	}
	if err := task.Commit(ctx, l.run, l.key("counters"), c, &out.batch); err != nil || f.indexes == nil {
		return err
	}
	found, err := f.indexes.byTable()
	if err != nil {
		return err
	}
	return l.commitIndexes(ctx, found, visited)
}

// spell chooses one text for each query, whatever the order of its rows.
func (l ledger) spell(queries []rise) error {
	for i, query := range queries {
		for _, place := range query.texts {
			text, err := place.Get()
			if err != nil {
				return err
			}
			queries[i].Text = max(queries[i].Text, mask(l.kind, text))
		}
	}
	return nil
}

// costliest keeps the queries that took the most time, and sums the rest.
func costliest(all []rise, most int) []rise {
	all = slices.DeleteFunc(all, func(r rise) bool { return r.isOurs })
	slices.SortFunc(all, func(a, b rise) int { return cmp.Or(cmp.Compare(b.By[1], a.By[1]), cmp.Compare(a.Name, b.Name)) })
	var kept []rise
	rest := rise{Name: otherQueries, Text: "(other queries)"}
	for _, r := range all {
		if len(kept) < most && r.Name != otherQueries {
			kept = append(kept, r)
		} else {
			rest.By.add(r.By)
		}
	}
	if rest.By != (totals{}) {
		kept = append(kept, rest)
	}
	return kept
}

// scanHints names the tables that are read in full again and again, those with the most rows read first.
func scanHints(scanned rises, tables []table) (hints []hint) {
	sizes := map[string]int64{}
	for _, t := range tables {
		sizes[t.name] = t.rows
	}
	slices.SortFunc(scanned.Of, func(a, b rise) int { return cmp.Compare(b.By[1], a.By[1]) })
	period := time.Duration(scanned.To - scanned.From).Round(time.Second)
	for _, r := range scanned.Of {
		scans, rows := r.By[0], r.By[1]
		if size := sizes[r.Name]; scans == 0 && size >= leastRows { // MySQL counts only the rows
			scans = rows / size
		}
		if scans >= leastScans && rows/scans >= leastRows {
			hints = append(hints, hint{r.Name, fmt.Sprintf("about %d scans read %d rows without one in %s", scans, rows, period)})
		}
	}
	return hints
}

// change is an index that was created or dropped.
type change struct{ table, index, columns, how string }

// changes leaves out tables that came or went, as partitions do each day.
func changes(before, after indexes) (all []change) {
	lacking := func(table string, has, lacks map[string]string, how string) {
		for _, index := range slices.Sorted(maps.Keys(has)) {
			if columns, ok := lacks[index]; !ok || columns != has[index] {
				all = append(all, change{table, index, has[index], how})
			}
		}
	}
	for _, table := range slices.Sorted(maps.Keys(after)) {
		if old, ok := before[table]; ok {
			lacking(table, old, after[table], "dropped")
			lacking(table, after[table], old, "created")
		}
	}
	return all
}

func (l ledger) commitIndexes(ctx context.Context, found indexes, at time.Time) error {
	last, err := task.Cursor[schema](ctx, l.run, l.key("indexes"))
	if err != nil || last.Taken != 0 && maps.EqualFunc(last.Indexes, found, maps.Equal) {
		return err
	}
	changed, out := changes(last.Indexes, found), l.newOutput(at)
	out.changes(changed[:min(len(changed), mostChanges)], last.Taken)
	if more := len(changed) - mostChanges; more > 0 {
		l.run.Skip(more, fmt.Sprintf("%s/%s: more than %d indexes changed at once", l.address, l.database, mostChanges))
	}
	return task.Commit(ctx, l.run, l.key("indexes"), schema{at.UnixNano(), found}, &out.batch)
}

// commitOutage tells of a server that gave no answer. It keeps off the counters, which may be moving through
// another URL of the same server.
func (l ledger) commitOutage(ctx context.Context, o *outage, url int) error {
	out, key := l.newOutput(time.Now()), fmt.Sprint("outage ", url)
	out.outage(o)
	if err := task.Commit(ctx, l.run, key, struct{}{}, &out.batch); err != nil {
		return err
	}
	return l.run.Keeper.Forget(ctx, key)
}

// forget is for a database that is gone, or no longer wanted.
func (l ledger) forget(ctx context.Context) error {
	if _, err := l.resume(ctx); err != nil {
		return err
	}
	return errors.Join(l.run.Keeper.Forget(ctx, l.key("counters")), l.run.Keeper.Forget(ctx, l.key("indexes")))
}
