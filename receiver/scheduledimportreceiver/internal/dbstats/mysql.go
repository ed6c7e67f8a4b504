package dbstats

import (
	"context"
	"errors"
	"net/url"
	"strings"
)

const (
	myProcessAdvice = "run GRANT PROCESS ON *.* TO the task's user"
	mySchemaAdvice  = "run GRANT SELECT ON performance_schema.* TO the task's user"
	myTablesAdvice  = "run GRANT REFERENCES ON *.* TO the task's user"
	myOfClients     = `id <> connection_id() AND user NOT IN ('system user', 'event_scheduler')`
)

// MariaDB runs only the comments with an M, and MySQL only the others.
var (
	// Two pods may have one host name. The end of a UUID is the address of a network card.
	myIdentity = statement{"the server's name", "", `
		SELECT concat_ws(' ', @@hostname, right(uuid(), 12), @@port, @@datadir /*!50708 , @@server_uuid */) AS fresnel_stats,
			CAST(unix_timestamp(now(6)) * 1000000 AS SIGNED), @@performance_schema + 0`}

	myDatabases = statement{"the list of databases", myTablesAdvice, `
		SELECT schema_name AS fresnel_stats FROM information_schema.schemata
		WHERE schema_name NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')`}

	myConsumers = statement{"performance_schema", mySchemaAdvice, `
		SELECT name AS fresnel_stats FROM performance_schema.setup_consumers WHERE name IN ('global_instrumentation', 'statements_digest') AND enabled = 'NO'`}

	// The row with no digest has all that came once the table was full.
	myStatements = statement{"the statements' digests", mySchemaAdvice, `
		SELECT schema_name AS fresnel_stats, digest, CAST(unix_timestamp(first_seen) * 1000000 AS SIGNED), coalesce(digest, '` + otherQueries + `'),
			left(digest_text, %d), count_star, sum_timer_wait DIV 1000000, sum_rows_sent + sum_rows_affected, sum_rows_examined
		FROM performance_schema.events_statements_summary_by_digest ORDER BY sum_timer_wait DESC LIMIT %d`}

	myScans = statement{"the tables' scans", mySchemaAdvice, `
		SELECT object_schema AS fresnel_stats, object_name, object_name, 0, count_fetch FROM performance_schema.table_io_waits_summary_by_index_usage
		WHERE object_type = 'TABLE' AND index_name IS NULL AND count_fetch > 0 ORDER BY count_fetch DESC LIMIT %d`}

	myErrors = statement{"the server's status", "", `
		SHOW GLOBAL STATUS WHERE variable_name IN ('Aborted_clients', 'Aborted_connects') OR variable_name LIKE 'Connection\_errors\_%'`}

	// Without the privilege the list of processes is merely short, but this is refused.
	myProcess = statement{"other users' requests", myProcessAdvice, `SELECT 1 AS fresnel_stats FROM information_schema.innodb_cmp LIMIT 1`}

	myConnections = statement{"the list of processes", myProcessAdvice, `
		SELECT db AS fresnel_stats, if(command = 'Sleep', 'idle', 'active'), count(*) FROM information_schema.processlist
		WHERE ` + myOfClients + ` GROUP BY CAST(db AS BINARY), 1, 2`}

	myRequests = statement{"the list of processes", myProcessAdvice, `
		SELECT db AS fresnel_stats, id, user, 'active', state, NULL, left(info, %d), time * 1000 FROM information_schema.processlist
		WHERE ` + myOfClients + ` AND command IN ('Query', 'Execute') AND info IS NOT NULL AND time * 1000 >= %d ORDER BY time DESC`}

	// MySQL would otherwise give sizes that are up to a day old.
	myFreshSizes = statement{"the tables' sizes", "", `SET autocommit = 1 /*!80003 , information_schema_stats_expiry = 0 */`}

	myTables = statement{"the tables' sizes", myTablesAdvice, `
		SELECT table_name AS fresnel_stats, data_length + index_length, table_rows FROM information_schema.tables
		WHERE table_schema = _utf8mb4 x'%x' AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND data_length IS NOT NULL`}

	// An index that the optimizer is told to ignore is as good as dropped.
	myIndexes = statement{"the list of indexes", myTablesAdvice, `
		SELECT table_name AS fresnel_stats, index_name, group_concat(coalesce(column_name, 'an expression') ORDER BY seq_in_index SEPARATOR ', ')
		FROM information_schema.statistics WHERE table_schema = _utf8mb4 x'%[1]x' /*!80000 AND is_visible = 'YES' */ /*M!100600 AND ignored = 'NO' */
		GROUP BY CAST(table_name AS BINARY), 1, 2
		UNION ALL SELECT table_name, NULL, NULL FROM information_schema.tables
		WHERE table_schema = _utf8mb4 x'%[1]x' AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') LIMIT %%d`}

	myWarnings = statement{"the warnings", "", `SHOW WARNINGS`}
)

// mysql is MySQL or MariaDB.
type mysql struct {
	runningFor int64 // milliseconds
	hasSchema  bool  // performance_schema is on
}

// Any connection can read any database, and one with none of its own adds nothing to their figures.
func (*mysql) locate(server url.URL, _ string) string {
	server.Path, server.RawPath = "/", ""
	return server.String()
}

// No counter outlives a restart, so the start time is not needed.
func (m *mysql) identify(ctx context.Context, s *session) (id identity) {
	s.read(ctx, myIdentity, func(r row) { id, m.hasSchema = identity{instance: r.text(0), now: r.int(1)}, r.int(2) == 1 })
	return id
}

func (*mysql) databases() statement { return myDatabases }

func (m *mysql) readServer(ctx context.Context, s *session, into figuresOf) {
	m.readPerformance(ctx, s, into)
	counts, ok := collect(ctx, s, myErrors, func(r row) entry {
		return entry{key: keyOf(r.text(0)), name: strings.ToLower(r.text(0)), totals: totals{r.int(1)}}
	})
	if ok {
		into[""].errors = &reading{entries: counts}
	}
	if s.read(ctx, myProcess, func(row) {}) {
		readConnections(ctx, s, myConnections, into)
		readRequests(ctx, s, myRequests.with(rawText, m.runningFor), into)
	}
}

func (m *mysql) readPerformance(ctx context.Context, s *session, into figuresOf) {
	if !m.hasSchema {
		s.fail(errors.New("there are no query statistics: start the server with performance_schema=ON"))
		return
	}
	off, ok := collect(ctx, s, myConsumers, row.first)
	if !ok {
		return
	}
	for _, consumer := range off {
		s.fail(errors.New("there are no query statistics: enable " + consumer + " in performance_schema.setup_consumers"))
	}
	for database, r := range readEntries(ctx, s, myStatements.with(rawText, mostStatements+1), statementEntry(s, ""), mostStatements, into) {
		into[database].statements = r
	}
	for database, r := range readEntries(ctx, s, myScans.with(mostStatements+1), counterEntry, mostStatements, into) {
		into[database].scans = r
	}
}

func (*mysql) readDatabase(ctx context.Context, s *session, database string, into *figures) {
	s.read(ctx, myFreshSizes, func(row) {})
	if readTables(ctx, s, myTables.with(database), into) && isWhole(ctx, s) {
		into.size = sumOf(into.tables)
	}
	if readIndexes(ctx, s, myIndexes.with(database), into); into.indexes != nil && !isWhole(ctx, s) {
		into.indexes = nil
	}
}

// isWhole reports whether the last statement saw every table. MariaDB passes over one that is locked or damaged with
// only a warning, and its indexes would seem dropped.
func isWhole(ctx context.Context, s *session) bool {
	const brokenView, noDefiner = 1356, 1449
	isWhole := true
	return s.read(ctx, myWarnings, func(r row) {
		if code := r.int(1); isWhole && r.text(0) != "Note" && code != brokenView && code != noDefiner {
			isWhole = false
			s.fail(errors.New("a table could not be read: " + r.text(2)))
		}
	}) && isWhole
}
