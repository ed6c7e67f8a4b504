package dbstats

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/shelf"
)

// Limits on what is read, and so on the cursors.
const (
	mostStatements = 50_000 // of a server
	mostScanned    = 1000   // tables of a database, of those with the most rows scanned
	mostIndexes    = 50_000 // tables and indexes of a database
	mostRequests   = 20     // of a database
	rawText        = 2000   // characters of a statement, before it is masked
)

// figures are what one round found of a database, or of a server apart from its databases.
// A part that could not be read is nil.
type figures struct {
	// A statement's totals are its calls, microseconds, rows and reads; an error's its count; a table's its scans
	// and the rows that they read.
	statements, errors, scans *reading
	connections               map[string]int64 // by state
	requests                  []request
	size                      *int64
	tables                    []table
	indexes                   indexRows
	hints                     []hint // that the server itself gives
	outage                    *outage
}

// figuresOf are a server's by database, and its own under "". They have only the databases that are wanted.
type figuresOf map[string]*figures

// request is a statement that has been running for long, or a transaction that has been left open.
type request struct {
	database, session, user, state, wait, blockers, text string
	duration                                             time.Duration
}

type table struct {
	name  string
	bytes int64
	rows  int64 // an estimate, where scans are not counted
}

// hint says that a table may want an index.
type hint struct{ table, why string }

// indexes has the columns of each index of each table, with tables that have none. It is stored.
type indexes map[string]map[string]string

// indexRows are indexes as they were read: a table, and perhaps an index and its columns, with a NUL between them.
type indexRows []shelf.Text

func (rows indexRows) byTable() (indexes, error) {
	found := indexes{}
	for _, row := range rows {
		text, err := row.Get()
		if err != nil {
			return nil, err
		}
		table, rest, hasIndex := strings.Cut(text, "\x00")
		if found[table] == nil {
			found[table] = map[string]string{}
		}
		if index, columns, _ := strings.Cut(rest, "\x00"); hasIndex {
			found[table][index] = columns
		}
	}
	return found, nil
}

// isLarge reports whether comparing them with their cursors takes megabytes.
func (f *figures) isLarge() bool {
	count := len(f.indexes)
	for _, r := range []*reading{f.statements, f.scans} {
		if r != nil {
			count += len(r.entries)
		}
	}
	return count > 2000
}

// readEntries gives each database a reading, from rows whose first column is the database, or nil if it fails.
// More rows than most mean that the statement's limit has cut them short.
func readEntries(ctx context.Context, s *session, q statement, of func(row) entry, most int, into figuresOf) map[string]*reading {
	readings := make(map[string]*reading, len(into))
	for database := range into {
		readings[database] = &reading{}
	}
	count := 0
	ok := s.read(ctx, q, func(r row) {
		count++
		if found := readings[r.text(0)]; found != nil {
			found.entries = append(found.entries, of(r))
		}
	})
	for _, found := range readings {
		found.isPartial = count > most
	}
	if !ok {
		return nil
	}
	return readings
}

// statementEntry reads: database, key, birth, id, text, and the four totals.
func statementEntry(s *session, epoch string) func(row) entry {
	return func(r row) entry {
		text := r.text(4)
		return entry{
			key: keyOf(epoch, r.text(1), r.text(2)), born: r.int(2), name: r.text(3), text: s.shelf.Put(text),
			isOurs: strings.Contains(text, ours) && strings.Contains(mask(s.db.Kind, text), ours),
			totals: totals{r.int(5), r.int(6), r.int(7), r.int(8)},
		}
	}
}

// counterEntry reads: database, key, name, and up to four totals.
func counterEntry(r row) entry {
	e := entry{key: keyOf(r.text(1)), name: r.text(2)}
	for i := range len(r) - 3 {
		e.totals[i] = r.int(3 + i)
	}
	return e
}

func readErrors(ctx context.Context, s *session, q statement, into figuresOf) {
	for database, found := range readEntries(ctx, s, q, counterEntry, mostStatements, into) {
		into[database].errors = found
	}
}

// readConnections reads: database, state, count.
func readConnections(ctx context.Context, s *session, q statement, into figuresOf) {
	type group struct {
		database, state string
		count           int64
	}
	groups, ok := collect(ctx, s, q, func(r row) group { return group{r.text(0), r.text(1), r.int(2)} })
	if !ok {
		return
	}
	for _, f := range into {
		f.connections = map[string]int64{"active": 0, "idle": 0}
	}
	for _, g := range groups {
		if f := into[g.database]; f != nil {
			f.connections[g.state] += g.count
		}
	}
}

// readRequests reads, longest first: database, session, user, state, wait, blockers, text, milliseconds.
func readRequests(ctx context.Context, s *session, q statement, into figuresOf) {
	requests, _ := collect(ctx, s, q, func(r row) request {
		return request{r.text(0), r.text(1), r.text(2), r.text(3), r.text(4), r.text(5), mask(s.db.Kind, r.text(6)), time.Duration(r.int(7)) * time.Millisecond}
	})
	for _, r := range requests {
		if f := into[r.database]; f != nil && len(f.requests) < mostRequests && !strings.Contains(r.text, ours) {
			f.requests = append(f.requests, r)
		}
	}
}

// readTables reads: table, bytes, rows. It leaves them largest first.
func readTables(ctx context.Context, s *session, q statement, into *figures) (ok bool) {
	into.tables, ok = collect(ctx, s, q, func(r row) table { return table{r.text(0), r.int(1), r.int(2)} })
	slices.SortFunc(into.tables, func(a, b table) int { return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.name, b.name)) })
	return ok
}

func sumOf(tables []table) *int64 {
	var bytes int64
	for _, t := range tables {
		bytes += t.bytes
	}
	return &bytes
}

// readIndexes reads: table, index or NULL, columns.
func readIndexes(ctx context.Context, s *session, q statement, into *figures) {
	found := indexRows{}
	ok := s.read(ctx, q.with(mostIndexes+1), func(r row) {
		text := r.text(0)
		if r[1].Valid {
			text += "\x00" + r.text(1) + "\x00" + r.text(2)
		}
		found = append(found, s.shelf.Put(text))
	})
	if len(found) > mostIndexes {
		s.fail(fmt.Errorf("changes to indexes are not followed, as there are more than %d tables and indexes", mostIndexes))
	} else if ok {
		into.indexes = found
	}
}
