package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/fresnel/fresnel/internal/schema"
)

// pageErrands are of the console's pages.
var pageErrands = []errand{
	{name: "console: 8 CSV files of a report of over 100,000 rows and 32 MiB", play: func(s *stage) error {
		return cmp.Or(s.writeAndServe(), s.sendErrors(110_000), s.openConsole(110_000),
			s.get(1, "/reports/csv?report=errors_by_service", http.StatusOK),
			s.get(8, "/reports/csv?report=errors_by_service", http.StatusOK, http.StatusServiceUnavailable))
	}},
	{name: "console: 8 pages of a record of a million fields with long names", play: func(s *stage) error {
		at := time.Now().Truncate(time.Second)
		var members []byte
		for n := range 1_000_000 {
			members = append(members, within(slices.Concat(within([]byte(strconv.Itoa(n)), 1), within(nil, 2, 1)), 1)...)
		}
		record := slices.Concat(protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), uint64(at.UnixNano())),
			within(textAttribute("fresnel.id", "wide"), 6), within(slices.Concat(within([]byte(xs(250)), 1), within(members, 2, 6)), 6))
		return cmp.Or(s.writeAndServe(), s.post(1, "/v1/logs", "application/x-protobuf", string(within(record, 1, 2, 2)), http.StatusOK), s.openConsole(1),
			s.get(8, "/logs/record?key=wide&time="+at.UTC().Format(time.RFC3339), http.StatusOK))
	}},
	{name: "console: 10,001 schema changes of 3 KB, read from the lake", play: func(s *stage) error {
		return cmp.Or(s.writeAndServe(), s.sendChanges(10_001), s.openConsole(10_001),
			s.get(1, "/schemas/view?dataset=a", http.StatusOK), s.get(8, "/schemas/view?dataset=a", http.StatusOK, http.StatusServiceUnavailable))
	}},
	{name: "console: 8 charts of 50,000 rows of 16 numbers", play: func(s *stage) error {
		return s.show("line", "SELECT now() - to_seconds(range) AS at"+numbered(16, ", random() AS n#")+" FROM range(50000)")
	}},
	{name: "console: 8 tables of 40,000 cells of 500 quotes", play: func(s *stage) error {
		return s.show("table", "SELECT 1"+numbered(39, ", repeat(chr(34), 501) AS c#")+" FROM range(1001)")
	}},
	{name: "console: 32 clients that read none of their 30 MiB", play: func(s *stage) error {
		if err := s.start(idleConsole); err != nil {
			return err
		}
		var statuses []int
		for range 32 {
			response, err := http.Get("http://" + s.endpoint + "/api/v1/query?limit=100000&sql=" + url.QueryEscape("SELECT repeat('x', 300) FROM range(100000)"))
			if err != nil {
				return err
			}
			defer response.Body.Close()
			statuses = append(statuses, response.StatusCode)
		}
		if statuses[0] != http.StatusOK || statuses[31] != http.StatusServiceUnavailable {
			return errors.New(fmt.Sprint("the first should be answered, and the last refused, but they got ", statuses))
		}
		return nil
	}},
}

func (s *stage) show(view, sql string) error {
	path := "/sql?view=" + view + "&sql=" + url.QueryEscape(sql)
	return cmp.Or(s.start(idleConsole), s.get(1, path, http.StatusOK), s.get(8, path, http.StatusOK, http.StatusServiceUnavailable))
}

// writeAndServe starts a collector that takes OTLP into a lake, which its console shows.
func (s *stage) writeAndServe() error {
	s.console = s.freeEndpoint()
	return s.start(fromOTLP, fmt.Sprintf(`
extensions: {console: {endpoint: %q, query: {timeout: 80s, max_memory: 768MiB}}}
exporters: {parquet: {flush_interval: 1s}}
service: {extensions: [console], pipelines: {logs: {receivers: [otlp], exporters: [parquet]}}}`, s.console))
}

// openConsole sends later requests there, once the lake has so many rows.
func (s *stage) openConsole(rows int) error {
	s.endpoint = s.console
	return s.reach(rows, "parquet_stored_rows")
}

// sendErrors gives each to a service of its own. They have quotes, which CSV doubles.
func (s *stage) sendErrors(services int) (err error) {
	for first := 0; first < services && err == nil; first += 10_000 {
		err = s.sendLogs(1, func(records plog.LogRecordSlice) {
			for n := range 10_000 {
				record := records.AppendEmpty()
				record.SetSeverityNumber(plog.SeverityNumberError)
				record.Attributes().PutStr("service.name", fmt.Sprint(first+n, strings.Repeat(`"`, 150)))
				record.Body().SetStr(strings.Repeat(`"`, 150))
			}
		})
	}
	return err
}

func (s *stage) sendChanges(count int) (err error) {
	for first := 0; first < count && err == nil; first += 1000 {
		err = s.sendLogs(1, func(records plog.LogRecordSlice) {
			for n := first; n < min(count, first+1000); n++ {
				change := schema.Version{Key: schema.Key{Table: "logs", Name: "a"}, Number: n + 1, At: time.Now()}
				for field := range 20 {
					path := schema.NewPath(schema.InAttributes, fmt.Sprint(xs(100), n, "_", field))
					change.Added = append(change.Added, schema.Column{Field: schema.Field{Path: path}})
				}
				change.Announce(records, "registry")
			}
		})
	}
	return err
}
