package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"
)

const azureTask = `- {name: t#, kind: azure_table, connection: "${env:STORAGE}", every: 1h, preset: `

// The service's own limits are 1,000 rows in a page, and 1 MiB or 252 properties in a row.
var azureErrands = []errand{
	{name: "azure_table: 16 tasks, pages of 1,000 rows of 4 KB", play: func(s *stage) error { return s.importRows(16, 3000, `"Message":"`+xs(4000)+`"`) }},
	{name: "azure_table: 16 tasks, pages of 1,000 rows of 252 properties", play: func(s *stage) error {
		return s.importRows(16, 1000, numbered(251, `"p#":1,`)+`"Message":""`)
	}},
	{name: "azure_table: 16 tasks, 1,000 rows of 32 KB", play: func(s *stage) error { return s.importRows(16, 1000, `"Message":"`+xs(32_000)+`"`) }},
	{name: "azure_table: 300 rows of 1 MB", play: func(s *stage) error {
		return s.importRows(1, 300, numbered(31, `"p#":"`+xs(32_000)+`",`)+`"Message":""`)
	}},
	{name: "azure_table: 5,001 blobs that cannot be found", refusal: "no more rows are read", play: func(s *stage) error {
		s.serveTable(5001, `"Container":"wad-iis-logfiles","RelativePath":"u_ex#.log"`)
		return s.runTasks(numbered(1, azureTask+"iis_logs}\n"), 0)
	}},
}

func (s *stage) importRows(tasks, rows int, properties string) error {
	s.serveTable(rows, properties)
	return s.runTasks(numbered(tasks, azureTask+"trace_logs}\n"), tasks*rows)
}

// serveTable stands in for an account with no blobs, and a table of one recent partition. A row has its number for #.
func (s *stage) serveTable(rows int, properties string) {
	const ticksAt1970 = 621_355_968_000_000_000
	partition := fmt.Sprintf("%019d", ticksAt1970+time.Now().Add(-15*time.Minute).Truncate(time.Minute).UnixNano()/100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead {
			w.Header().Set("x-ms-error-code", "BlobNotFound")
			w.WriteHeader(http.StatusNotFound)
			return
		}
		query := r.URL.Query()
		first, _ := strconv.Atoi(query.Get("NextRowKey")) // absent at first
		most, _ := strconv.Atoi(query.Get("$top"))
		if _, after, ok := strings.Cut(query.Get("$filter"), "RowKey gt '"); ok {
			last, _ := strconv.Atoi(after[:6])
			first = max(first, last+1)
		} else if strings.HasPrefix(query.Get("$filter"), "PartitionKey gt") {
			first = rows
		}
		end := min(first+cmp.Or(most, 1000), rows)
		if end < rows {
			w.Header().Set("x-ms-continuation-NextPartitionKey", partition)
			w.Header().Set("x-ms-continuation-NextRowKey", strconv.Itoa(end))
		}
		_, err := io.WriteString(w, `{"value":[`)
		for n, comma := first, ""; n < end && err == nil; n, comma = n+1, "," {
			_, err = fmt.Fprintf(w, `%s{"PartitionKey":%q,"RowKey":"%06d",%s}`, comma, partition, n, strings.ReplaceAll(properties, "#", strconv.Itoa(n)))
		}
		_, _ = io.WriteString(w, "]}") // the collector may have hung up
	}))
	s.servers = append(s.servers, server.Close)
	s.env = append(s.env, fmt.Sprintf("STORAGE=AccountName=a;AccountKey=a2V5;TableEndpoint=%s/a;BlobEndpoint=%[1]s/a", server.URL))
}
