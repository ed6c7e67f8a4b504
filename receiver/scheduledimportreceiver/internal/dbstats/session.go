package dbstats

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/shelf"
)

// ours is a name in each of this package's statements, by which they are left out of the figures. A comment would
// not survive in a server's normal form of a statement.
const ours = "fresnel_stats"

// grace lets a server end its own statement before its connection is given up.
const grace = 2 * time.Second

// session is one connection. A statement that is refused costs only its own figures. Once the connection is
// lost, no further statement is tried.
type session struct {
	db      *source.Source
	shelf   *shelf.Shelf
	timeout time.Duration
	fail    func(error)
	lost    error
}

// statement is SQL, with what to say if the server refuses it.
type statement struct {
	what, advice, sql string
}

// with fills in the statement's verbs.
func (s statement) with(values ...any) statement {
	s.sql = fmt.Sprintf(s.sql, values...)
	return s
}

// read reports whether every row was visited. If not, those that were must not be used.
func (s *session) read(ctx context.Context, q statement, visit func(row)) bool {
	if s.lost != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout+grace)
	defer cancel()
	err := s.db.Query(ctx, q.sql, func(r source.Row) { visit(row(r)) })
	switch {
	case err == nil:
		return true
	case source.IsFault(err) && q.advice != "":
		s.fail(fmt.Errorf("cannot read %s: %w: %s", q.what, err, q.advice))
	case source.IsRefusal(err):
		s.fail(fmt.Errorf("cannot read %s: %w", q.what, err))
	case errors.Is(err, context.DeadlineExceeded):
		s.lost = fmt.Errorf("%s gave no answer within the query_timeout of %s", s.db, s.timeout)
	default:
		s.lost = err
	}
	return false
}

// collect gives a value for each row, or nothing at all.
func collect[T any](ctx context.Context, s *session, q statement, of func(row) T) (all []T, ok bool) {
	if !s.read(ctx, q, func(r row) { all = append(all, of(r)) }) {
		return nil, false
	}
	return all, true
}

// row reads NULL as the zero value.
type row source.Row

func (r row) text(i int) string { return strings.ToValidUTF8(r[i].String, "\uFFFD") }

func (r row) first() string { return r.text(0) }

func (r row) int(i int) int64 {
	n, _ := strconv.ParseInt(r[i].String, 10, 64) // the statements give whole numbers
	return n
}

// causes give an error.type, by what the drivers and servers say. Source keeps only their text.
var causes = []struct {
	name, advice string
	signs        []string
}{
	{"too_many_connections", "", []string{"SQLSTATE 53300", "Error 1040", "Error 1203", "Error 1226"}},
	{"permission_denied", "let the user connect to the database, or name it under exclude", []string{"SQLSTATE 42501", "Error 1044", "Cannot open database"}},
	{"login_failed", "check the user and the password", []string{"SQLSTATE 28", "Error 1045", "Login failed"}},
	{"no_such_database", "", []string{"SQLSTATE 3D000", "Error 1049"}},
	{"not_accepting", "", []string{"SQLSTATE 55000", "SQLSTATE 57P"}},
	{"connection_refused", "", []string{"connection refused"}},
	{"unknown_host", "", []string{"no such host"}},
	{"timeout", "", []string{"timeout", "deadline exceeded"}},
}

// outage is why a server or a database could not be read.
type outage struct {
	cause string
	err   error
}

func explain(lost error) *outage {
	for _, c := range causes {
		for _, sign := range c.signs {
			if !strings.Contains(lost.Error(), sign) {
				continue
			}
			if c.advice != "" {
				lost = fmt.Errorf("%w: %s", lost, c.advice)
			}
			return &outage{c.name, lost}
		}
	}
	return &outage{"_OTHER", lost}
}
