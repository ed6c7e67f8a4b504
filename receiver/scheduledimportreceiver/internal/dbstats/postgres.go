package dbstats

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

const pgAdvice = "run GRANT pg_monitor TO the task's user"

var (
	pgIdentity = statement{"the server's start time", pgAdvice, `
		SELECT current_setting('port') AS fresnel_stats, (extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint,
			(extract(epoch FROM now()) * 1e6)::bigint, pg_has_role('pg_read_all_stats', 'USAGE')::int`}

	// The hosts' own databases admit nobody, and -2 marks one that is half dropped.
	pgDatabases = statement{"the list of databases", pgAdvice, `
		SELECT datname AS fresnel_stats FROM pg_database
		WHERE NOT datistemplate AND datconnlimit <> -2 AND datname NOT IN ('rdsadmin', 'cloudsqladmin', 'azure_maintenance', 'azure_sys')`}

	pgExtension = statement{"the list of extensions", pgAdvice, `
		SELECT extnamespace::regnamespace::text AS fresnel_stats, split_part(extversion, '.', 2) FROM pg_extension WHERE extname = 'pg_stat_statements'`}

	pgReset = statement{"pg_stat_statements", pgLoadAdvice, `SELECT stats_reset::text AS fresnel_stats FROM %s.pg_stat_statements_info`}

	pgStatements = statement{"pg_stat_statements", pgLoadAdvice, `
		SELECT datname AS fresnel_stats, concat_ws(' ', dbid, userid, queryid), %[2]s, queryid, left(query, %[5]d),
			calls, (%[3]s * 1000)::bigint, rows, shared_blks_hit + shared_blks_read + local_blks_hit + local_blks_read
		FROM %[1]s.pg_stat_statements JOIN pg_database d ON d.oid = dbid WHERE %[4]s ORDER BY %[3]s DESC LIMIT %[6]d`}

	// These columns came with PostgreSQL 14. The key has no stats_reset, which moves when one table's counters are reset.
	pgErrors = statement{"pg_stat_database", pgAdvice, `
		SELECT datname AS fresnel_stats, concat_ws(' ', datid, key), substr(key, 10), value
		FROM pg_stat_database d, jsonb_each_text(to_jsonb(d))
		WHERE key IN ('sessions_abandoned', 'sessions_fatal', 'sessions_killed') AND datname IS NOT NULL`}

	pgConnections = statement{"pg_stat_activity", pgAdvice, `
		SELECT datname AS fresnel_stats, coalesce(state, 'unknown'), count(*) FROM pg_stat_activity
		WHERE datname IS NOT NULL AND usesysid IS NOT NULL AND coalesce(backend_type = 'client backend', true) AND pid <> pg_backend_pid() GROUP BY 1, 2`}

	pgRequests = statement{"pg_stat_activity", pgAdvice, `
		SELECT datname AS fresnel_stats, pid, usename, state, wait_event_type || ':' || wait_event,
			CASE wait_event_type WHEN 'Lock' THEN array_to_string(pg_blocking_pids(pid), ',') END,
			left(query, %d), (extract(epoch FROM now() - state_change) * 1000)::bigint
		FROM pg_stat_activity WHERE backend_type = 'client backend' AND state <> 'idle' AND now() - state_change >= %d * interval '1 ms'
		ORDER BY state_change`}

	pgSize = statement{"the database's size", pgAdvice, `
		SELECT pg_database_size(current_database()) AS fresnel_stats, (SELECT count(*) FROM pg_extension WHERE extname = 'pg_stat_statements')`}

	// Asking a table's size waits for an exclusive lock on it or its indexes, even one that is only queued for.
	pgTables = statement{"the tables' sizes", pgAdvice, `
		WITH fresnel_stats AS (
			SELECT coalesce(indrelid, relation) AS locked FROM pg_locks LEFT JOIN pg_index ON indexrelid = relation
			WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
		SELECT * FROM (
			SELECT nspname || '.' || relname, pg_total_relation_size(c.oid) AS bytes, 0 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
			WHERE relkind IN ('r', 'm') AND ` + pgOfUsers + ` AND c.oid NOT IN (SELECT locked FROM fresnel_stats) OFFSET 0) AS sized
		WHERE bytes IS NOT NULL ORDER BY 2 DESC, 1 LIMIT %d`}

	pgScans = statement{"the tables' scans", pgAdvice, `
		SELECT '' AS fresnel_stats, c.oid, nspname || '.' || relname, pg_stat_get_numscans(c.oid), pg_stat_get_tuples_returned(c.oid)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'm') AND ` + pgOfUsers + ` AND pg_stat_get_tuples_returned(c.oid) > 0 ORDER BY 5 DESC LIMIT %d`}

	// An index's definition would wait for its table's lock, and may hold literals.
	pgIndexes = statement{"the list of indexes", pgAdvice, `
		SELECT nspname || '.' || c.relname AS fresnel_stats, i.relname,
			(SELECT string_agg(coalesce(attname, 'an expression'), ', ' ORDER BY place)
			FROM unnest(indkey::int2[]) WITH ORDINALITY AS k (number, place) LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = number)
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			LEFT JOIN pg_index ON indrelid = c.oid AND indisvalid LEFT JOIN pg_class i ON i.oid = indexrelid
		WHERE c.relkind IN ('r', 'm', 'p') AND ` + pgOfUsers + ` LIMIT %d`}
)

const (
	pgOfUsers    = `c.relpersistence <> 't' AND nspname NOT IN ('pg_catalog', 'information_schema')`
	pgLoadAdvice = "see that pg_stat_statements is in shared_preload_libraries, which takes a restart, and that the user may use the extension's schema"
)

type postgres struct {
	runningFor int64 // milliseconds
	mostTables int
	// visit lends a session of another database.
	visit func(database string, use func(*session))
	// home is where the extension was last found, apart from the URL's database.
	home string

	seesAll, lacksExtension bool
	found                   atomic.Pointer[string] // a database that has the extension
}

func (*postgres) locate(server url.URL, database string) string {
	server.Path, server.RawPath = "/"+database, "/"+strings.ReplaceAll(url.PathEscape(database), "@", "%40")
	server.RawQuery = without(server.RawQuery, "dbname", "database")
	return server.String()
}

// A replica has its primary's system identifier, but not its start time.
func (p *postgres) identify(ctx context.Context, s *session) (id identity) {
	s.read(ctx, pgIdentity, func(r row) {
		id, p.seesAll = identity{r.text(0) + " " + r.text(1), r.int(1), r.int(2)}, r.int(3) == 1
	})
	return id
}

func (*postgres) databases() statement { return pgDatabases }

func (p *postgres) readServer(ctx context.Context, s *session, into figuresOf) {
	if !p.seesAll {
		s.fail(errors.New("other roles' queries and requests are hidden: " + pgAdvice))
	}
	if p.readStatements(ctx, s, into); p.lacksExtension && p.home != "" {
		p.visit(p.home, func(home *session) { p.readStatements(ctx, home, into) })
	}
	databases := maps.Clone(into)
	delete(databases, "") // all that follows is some database's
	readErrors(ctx, s, pgErrors, databases)
	readConnections(ctx, s, pgConnections, databases)
	readRequests(ctx, s, pgRequests.with(rawText, p.runningFor), databases)
}

func (p *postgres) readStatements(ctx context.Context, s *session, into figuresOf) {
	var (
		schema string
		minor  int64 // of the extension's version, which an upgrade of the server leaves as it was
	)
	if !s.read(ctx, pgExtension, func(r row) { schema, minor = r.text(0), r.int(1) }) {
		return
	}
	if p.lacksExtension = schema == ""; p.lacksExtension {
		return
	}
	born, elapsed, isOutermost := "0", "total_time", "true"
	if minor >= 8 { // PostgreSQL 13
		elapsed = "total_exec_time"
	}
	if minor >= 9 { // 14. The time of a nested statement is in its caller's too.
		isOutermost = "toplevel"
	}
	if minor >= 11 { // 17
		born = "(extract(epoch FROM stats_since) * 1e6)::bigint"
	}
	// Between 14 and 17, only the time of the last full reset tells new counters from old.
	lastReset := func() (at string, ok bool) {
		ok = minor < 9 || minor >= 11 || s.read(ctx, pgReset.with(schema), func(r row) { at = r.text(0) })
		return at, ok
	}
	epoch, ok := lastReset()
	if !ok {
		return
	}
	q := pgStatements.with(schema, born, elapsed, isOutermost, rawText, mostStatements+1)
	readings := readEntries(ctx, s, q, statementEntry(s, epoch), mostStatements, into)
	if after, ok := lastReset(); !ok || after != epoch {
		return
	}
	for database, r := range readings {
		all := len(r.entries)
		r.entries = slices.DeleteFunc(r.entries, func(e entry) bool { return e.name == "" }) // another role's
		r.isPartial, r.form = r.isPartial || len(r.entries) < all, fmt.Sprint(minor)
		into[database].statements = r
	}
}

func (p *postgres) readDatabase(ctx context.Context, s *session, database string, into *figures) {
	s.read(ctx, pgSize, func(r row) {
		if into.size = new(r.int(0)); r.int(1) > 0 {
			p.found.CompareAndSwap(nil, &database)
		}
	})
	readIndexes(ctx, s, pgIndexes, into)
	into.scans = readEntries(ctx, s, pgScans.with(mostScanned+1), counterEntry, mostScanned, figuresOf{"": into})[""]
	readTables(ctx, s, pgTables.with(p.mostTables), into)
}

// nextHome says, once the databases are read, where the next round should look for the extension.
func (p *postgres) nextHome() (string, error) {
	switch found := p.found.Load(); {
	case !p.lacksExtension:
		return p.home, nil
	case found != nil:
		return *found, nil
	default:
		return "", errors.New("there are no query statistics: add pg_stat_statements to shared_preload_libraries, restart, " +
			"and run CREATE EXTENSION pg_stat_statements in any one database")
	}
}
