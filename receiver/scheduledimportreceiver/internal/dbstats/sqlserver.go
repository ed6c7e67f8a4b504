package dbstats

import (
	"context"
	"fmt"
	"net/url"
	"strings"
)

// These statements are written from Microsoft's reference, and have never been run against a server.

const (
	msServerAdvice   = "run GRANT VIEW SERVER STATE TO the task's login, or in Azure SQL Database GRANT VIEW DATABASE STATE"
	msDatabaseAdvice = "run GRANT VIEW DATABASE STATE, VIEW DEFINITION TO the task's user in the database"
	// msText cuts a statement out of its batch, by offsets that count bytes of UTF-16. The last one ends at -1.
	msText = `LEFT(SUBSTRING(t.text, q.statement_start_offset / 2 + 1,
		(IIF(q.statement_end_offset < 0, DATALENGTH(t.text), q.statement_end_offset) - q.statement_start_offset) / 2 + 1), %[1]d)`
)

var (
	// tempdb is made anew at each start. All these times are on the server's own clock.
	msIdentity = statement{"the server's name", "", `
		SELECT CAST(SERVERPROPERTY('ServerName') AS nvarchar(256)) AS fresnel_stats,
			(SELECT DATEDIFF_BIG(microsecond, '19700101', create_date) FROM sys.databases WHERE name = 'tempdb'),
			DATEDIFF_BIG(microsecond, '19700101', SYSDATETIME()), CAST(SERVERPROPERTY('EngineEdition') AS int), DB_NAME()`}

	msDatabases = statement{"the list of databases", "run GRANT VIEW ANY DATABASE TO the task's login", `
		SELECT name AS fresnel_stats FROM sys.databases
		WHERE name NOT IN ('master', 'model', 'msdb', 'tempdb') AND source_database_id IS NULL AND state_desc NOT IN ('OFFLINE', 'RESTORING')`}

	// A row is a statement of a cached plan, and lasts as long as that does.
	msStatements = statement{"sys.dm_exec_query_stats", msServerAdvice, `
		SELECT TOP (%[2]d) DB_NAME(CAST(a.value AS int)) AS fresnel_stats,
			CONCAT(CONVERT(varchar(130), q.plan_handle, 2), ' ', CONVERT(varchar(130), q.sql_handle, 2), ' ', q.statement_start_offset, ' ', q.plan_generation_num),
			DATEDIFF_BIG(microsecond, '19700101', q.creation_time), CONVERT(varchar(16), q.query_hash, 2), ` + msText + `,
			q.execution_count, q.total_elapsed_time, q.total_rows, q.total_logical_reads
		FROM sys.dm_exec_query_stats AS q CROSS APPLY sys.dm_exec_plan_attributes(q.plan_handle) AS a OUTER APPLY sys.dm_exec_sql_text(q.sql_handle) AS t
		WHERE a.attribute = 'dbid' ORDER BY q.total_elapsed_time DESC`}

	// The buffer has the latest failures, each of which is an entry that counts 1.
	msErrors = statement{"sys.dm_os_ring_buffers", msServerAdvice, `
		SELECT '' AS fresnel_stats, CONCAT(b.timestamp, ' ', x.record.value('(/Record/@id)[1]', 'bigint')),
			x.record.value('(/Record/ConnectivityTraceRecord/SniConsumerError)[1]', 'varchar(20)'), 1
		FROM sys.dm_os_ring_buffers AS b CROSS APPLY (SELECT TRY_CAST(b.record AS xml) AS record) AS x
		WHERE b.ring_buffer_type = 'RING_BUFFER_CONNECTIVITY' AND x.record.value('(/Record/ConnectivityTraceRecord/RecordType)[1]', 'varchar(50)') = 'Error'`}

	// A row of five minutes may grow for a day.
	azureErrors = statement{"sys.database_connection_stats", "give the task's login a user in master", `
		SELECT database_name AS fresnel_stats, CONCAT(CONVERT(varchar(30), start_time, 126), ' ', e.name), e.name, e.failures FROM sys.database_connection_stats
		CROSS APPLY (VALUES ('login_failed', connection_failure_count), ('terminated', terminated_connection_count), ('throttled', throttled_connection_count)) AS e (name, failures)
		WHERE e.failures > 0 AND start_time > DATEADD(hour, -25, SYSUTCDATETIME())`}

	msConnections = statement{"sys.dm_exec_sessions", msServerAdvice, `
		SELECT DB_NAME(database_id) AS fresnel_stats, IIF(status = 'running', 'active', 'idle'), COUNT(*) FROM sys.dm_exec_sessions
		WHERE is_user_process = 1 AND session_id <> @@SPID GROUP BY database_id, status`}

	msRequests = statement{"sys.dm_exec_requests", msServerAdvice, `
		SELECT DB_NAME(q.database_id) AS fresnel_stats, q.session_id, s.login_name, 'active', q.wait_type, NULLIF(q.blocking_session_id, 0),
			` + msText + `, q.total_elapsed_time
		FROM sys.dm_exec_requests AS q JOIN sys.dm_exec_sessions AS s ON s.session_id = q.session_id CROSS APPLY sys.dm_exec_sql_text(q.sql_handle) AS t
		WHERE s.is_user_process = 1 AND q.session_id <> @@SPID AND q.total_elapsed_time >= %[2]d ORDER BY q.total_elapsed_time DESC`}

	msTables = statement{"the tables' sizes", msDatabaseAdvice, `
		SELECT CONCAT(SCHEMA_NAME(t.schema_id), '.', t.name) AS fresnel_stats, SUM(p.reserved_page_count) * 8192, 0
		FROM sys.dm_db_partition_stats AS p JOIN sys.tables AS t ON t.object_id = p.object_id GROUP BY t.schema_id, t.name`}

	msIndexes = statement{"the list of indexes", msDatabaseAdvice, `
		SELECT TOP (%d) CONCAT(SCHEMA_NAME(t.schema_id), '.', t.name) AS fresnel_stats, i.name,
			STUFF((SELECT ', ' + c.name FROM sys.index_columns AS k JOIN sys.columns AS c ON c.object_id = k.object_id AND c.column_id = k.column_id
				WHERE k.object_id = i.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0 ORDER BY k.key_ordinal
				FOR XML PATH(''), TYPE).value('.', 'nvarchar(4000)'), 1, 2, '')
		FROM sys.tables AS t LEFT JOIN sys.indexes AS i ON i.object_id = t.object_id AND i.index_id > 0 AND i.is_disabled = 0 AND i.is_hypothetical = 0`}

	// The server keeps a hint until it restarts, so only those that were of use lately are taken.
	msHints = statement{"sys.dm_db_missing_index_details", msServerAdvice, `
		SELECT TOP (%d) CONCAT(SCHEMA_NAME(t.schema_id), '.', t.name) AS fresnel_stats, d.equality_columns, d.inequality_columns,
			s.user_seeks + s.user_scans, CAST(s.avg_user_impact AS int)
		FROM sys.dm_db_missing_index_details AS d JOIN sys.tables AS t ON t.object_id = d.object_id
			JOIN sys.dm_db_missing_index_groups AS g ON g.index_handle = d.index_handle
			JOIN sys.dm_db_missing_index_group_stats AS s ON s.group_handle = g.index_group_handle
		WHERE d.database_id = DB_ID() AND (s.last_user_seek > DATEADD(hour, -1, GETDATE()) OR s.last_user_scan > DATEADD(hour, -1, GETDATE()))
		ORDER BY s.avg_total_user_cost * s.avg_user_impact * (s.user_seeks + s.user_scans) DESC`}
)

type sqlServer struct {
	runningFor int64 // milliseconds
	// In Azure SQL Database, the views show only the database that is connected to.
	isAzure, isInMaster bool
}

func (*sqlServer) locate(server url.URL, database string) string {
	server.RawQuery = withParameter(server.RawQuery, "database", database)
	return server.String()
}

func (m *sqlServer) identify(ctx context.Context, s *session) (id identity) {
	const azureEdition = 5
	s.read(ctx, msIdentity, func(r row) {
		m.isAzure, m.isInMaster = r.int(3) == azureEdition, r.text(4) == "master"
		if id = (identity{r.text(0) + " " + r.text(1), r.int(1), r.int(2)}); m.isAzure {
			id.instance, id.started = r.text(0), 0 // its databases start and move each by itself
		}
	})
	return id
}

func (*sqlServer) databases() statement { return msDatabases }

func (m *sqlServer) readServer(ctx context.Context, s *session, into figuresOf) {
	if !m.isAzure {
		m.readActivity(ctx, s, into)
		readErrors(ctx, s, msErrors, into)
	} else if m.isInMaster {
		readErrors(ctx, s, azureErrors, into)
	}
}

func (m *sqlServer) readActivity(ctx context.Context, s *session, into figuresOf) {
	for database, r := range readEntries(ctx, s, msStatements.with(rawText, mostStatements+1), statementEntry(s, ""), mostStatements, into) {
		into[database].statements = r
	}
	readConnections(ctx, s, msConnections, into)
	readRequests(ctx, s, msRequests.with(rawText, m.runningFor), into)
}

func (m *sqlServer) readDatabase(ctx context.Context, s *session, database string, into *figures) {
	if m.isAzure {
		m.readActivity(ctx, s, figuresOf{database: into})
	}
	if readTables(ctx, s, msTables, into) {
		into.size = sumOf(into.tables)
	}
	readIndexes(ctx, s, msIndexes, into)
	into.hints, _ = collect(ctx, s, msHints.with(mostHints), func(r row) hint {
		columns := strings.Trim(r.text(1)+", "+r.text(2), ", ")
		return hint{r.text(0), fmt.Sprintf("one on %s could have served %d reads, at %d%% less cost", columns, r.int(3), r.int(4))}
	})
}
