package api

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/extension/consoleextension/internal/alerts"
	"github.com/fresnel/fresnel/extension/consoleextension/internal/consoletest"
	"github.com/fresnel/fresnel/extension/consoleextension/internal/web"
	"github.com/fresnel/fresnel/internal/audit"
	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/tabular"
)

// newConsole has a record of a minute ago and one of a year ago, and an alert in each state.
func newConsole(t *testing.T) *consoletest.Console {
	t.Parallel()
	c, logs := consoletest.New(t), plog.NewLogs()
	Register(c.Site, alerts.NewBoard(c.Site.Lake, time.Hour))
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, at := range []time.Time{consoletest.Now.Add(-time.Minute), consoletest.Now.AddDate(-1, 0, 0)} {
		record := records.AppendEmpty()
		record.SetTimestamp(pcommon.NewTimestampFromTime(at))
		record.Body().SetStr(consoletest.Hostile)
	}
	event.Alert{Rule: "on", Subject: consoletest.Hostile, Firing: true}.Append(records, consoletest.Now.Add(-time.Minute))
	event.Alert{Rule: "off"}.Append(records, consoletest.Now.Add(-time.Minute))
	c.Logs(logs)
	return c
}

func call[Reply any](t *testing.T, c *consoletest.Console, method, path, body string) (reply Reply, raw *httptest.ResponseRecorder) {
	t.Helper()
	raw = httptest.NewRecorder()
	http.MaxBytesHandler(c.Site, 1<<20).ServeHTTP(raw, httptest.NewRequest(method, path, strings.NewReader(body)))
	require.Equal(t, "application/json", raw.Header().Get("Content-Type"), path)
	require.NoError(t, json.Unmarshal(raw.Body.Bytes(), &reply), path)
	return reply, raw
}

type result struct {
	Rows      []json.RawMessage
	Truncated bool
}

func TestValuesAreExactAndColumnsAreTheRowsKeys(t *testing.T) {
	c := newConsole(t)
	assert.Equal(t, `{"columns":[{"name":"n"},{"name":"n_1"},{"name":"]\""},{"name":"l"}],"truncated":false,"rows":[
{"n":9007199254740993,"n_1":"NaN","]\"":null,"l":[0.10]}
]}
`, c.Get(web.URL("/api/v1/query", "sql", `SELECT 9007199254740993 AS n, 'nan'::DOUBLE AS n, NULL AS "]""", [0.10] AS l`)).Body)
	assert.JSONEq(t, `{"columns":[{"name":"id"}],"truncated":false,"rows":[]}`, c.Get(web.URL("/api/v1/query", "sql", "SELECT id FROM logs LIMIT 0")).Body)
}

func TestAQuerysRangeAndLimit(t *testing.T) {
	c := newConsole(t)
	for _, want := range []struct {
		body      string
		rows      int
		truncated bool
	}{
		{`{"sql": "FROM logs"}`, 2, false},
		{"\ufeff" + `{"sql": "FROM logs;", "since": "1h", "until": null, "limit": null}` + "\r\n", 1, false},
		{`{"sql": "FROM logs", "until": "2020-01-01"}`, 0, false},
		{`{"sql": "FROM logs", "limit": 2}`, 2, false},
		{`{"sql": "FROM logs", "limit": "1"}`, 1, true},
		{`{"sql": "FROM range(1001)"}`, defaultLimit, true},
		{`{"sql": "SELECT 1 AS ` + strings.Repeat("n", 1<<19) + ` FROM range(100)"}`, 63, true},
	} {
		got, raw := call[result](t, c, http.MethodPost, "/api/v1/query", want.body)
		require.Equal(t, http.StatusOK, raw.Code, "%.200s", raw.Body)
		assert.Equal(t, want.rows, len(got.Rows), "%.80s", want.body)
		assert.Equal(t, want.truncated, got.Truncated, "%.80s", want.body)
	}
}

func TestAnAuditCoversTheWholeLakeUnlessTold(t *testing.T) {
	c := newConsole(t)
	for params, want := range map[string]uint64{"": 2, "?since=1h&settle=0": 1} {
		report, _ := call[audit.Report](t, c, http.MethodGet, "/api/v1/audit"+params, "")
		assert.Equal(t, want, report.Unsealed)
	}
}

func TestAlertsAreChosenByState(t *testing.T) {
	c := newConsole(t)
	for state, want := range map[string]string{"": "on", "firing": "on", "Resolved": "off", "all": "onoff"} {
		reply, _ := call[struct{ Alerts []alerts.Alert }](t, c, http.MethodGet, "/api/v1/alerts?state="+state, "")
		var rules string
		for _, alert := range reply.Alerts {
			rules += alert.Rule
		}
		assert.Equal(t, want, rules)
	}
	c.Site.Now = func() time.Time { return consoletest.Now.AddDate(0, 1, 0) }
	_, raw := call[struct{}](t, c, http.MethodGet, "/api/v1/alerts", "")
	assert.JSONEq(t, `{"alerts": []}`, raw.Body.String())
}

type failure struct{ Error struct{ Message string } }

func TestEveryErrorIsJSON(t *testing.T) {
	c := newConsole(t)
	for _, want := range []struct {
		request, body string
		status        int
		message       string
	}{
		{"GET /api/v2/query", "", 404, "no such path"},
		{"POST /api/v1/query/", "", 404, "no such path"},
		{"DELETE /api/v1/query", "", 405, "want one of GET, HEAD, POST"},
		{"POST /api/v1/audit", "", 405, "want one of GET, HEAD"},
		{"GET /api/v1/query", "", 400, "sql: want"},
		{"GET /api/v1/query?sql=SELECT+1;", "", 400, "percent-encoded"},
		{"GET /api/v1/query?sql=a&sql=b", "", 400, "more than once"},
		{"GET /api/v1/query?sql=SELECT+nothing", "", 400, "Binder Error"},
		{"GET /api/v1/query?sql=DROP+VIEW+logs", "", 400, "only one SELECT"},
		{"GET /api/v1/query?sql=a&since=1M", "", 400, "ambiguous"},
		{"GET /api/v1/query?sql=a&limit=0", "", 400, "from 1 to 100000"},
		{"GET /api/v1/query?sql=a&limit=100001", "", 400, "from 1 to 100000"},
		{"GET /api/v1/audit?settle=10", "", 400, `settle "10" is not a duration`},
		{"GET /api/v1/audit?until=x", "", 400, `until "x"`},
		{"GET /api/v1/alerts?state=open", "", 400, "want firing, resolved or all"},
		{"GET /api/v1/alerts?since=1h", "", 400, `unknown key "since"`},
		{"POST /api/v1/query?since=1h", `{"sql": "a"}`, 400, "none in its URL"},
		{"POST /api/v1/query", "", 400, "one JSON object"},
		{"POST /api/v1/query", "sql=SELECT+1", 400, "one JSON object"},
		{"POST /api/v1/query", `["sql"]`, 400, "one JSON object"},
		{"POST /api/v1/query", `{"sql": "a"} {}`, 400, "one JSON object"},
		{"POST /api/v1/query", `{"SQL": "a"}`, 400, `unknown key "SQL"`},
		{"POST /api/v1/query", `{"sql": "a", "sql": "b"}`, 400, "more than once"},
		{"POST /api/v1/query", `{"sql": "a", "since": 5}`, 400, "since: found 5, want a string"},
		{"POST /api/v1/query", `{"sql": "a", "limit": 1.5}`, 400, "a whole number"},
		{"POST /api/v1/query", "{\"sql\": \"\xe9\"}", 400, "not UTF-8"},
		{"POST /api/v1/query", strings.Repeat(" ", 1<<20+1), 413, "over 1048576 bytes"},
		{"POST /api/v1/query", `{"sql": "SELECT repeat('x', 34000000)"}`, 422, "select less"},
	} {
		method, path, _ := strings.Cut(want.request, " ")
		got, raw := call[failure](t, c, method, path, want.body)
		assert.Equal(t, want.status, raw.Code, want.request)
		assert.Contains(t, got.Error.Message, want.message, want.request)
		assert.Equal(t, want.status == 405, raw.Header().Get("Allow") != "", want.request)
	}
}

func TestALakeThatIsAwayIsNotAnEmptyOne(t *testing.T) {
	c := newConsole(t)
	require.NoError(t, os.RemoveAll(c.Folder))
	require.NoError(t, os.WriteFile(c.Folder, nil, 0o600))
	for _, path := range []string{"query?sql=FROM+logs", "audit", "alerts"} {
		got, raw := call[failure](t, c, http.MethodGet, "/api/v1/"+path, "")
		assert.Equal(t, http.StatusServiceUnavailable, raw.Code, path)
		assert.Contains(t, got.Error.Message, c.Folder)
	}
}

func FuzzMembersAgreeWithTheLibrary(f *testing.F) {
	f.Add([]byte(` {"sql": "a", "limit": [1e999, {}], "sql": null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var want map[string]json.RawMessage
		isObject := json.Unmarshal(text, &want) == nil && want != nil
		found, err := members(text, len(text))
		require.Equal(t, isObject, err == nil)
		got := map[string]json.RawMessage{}
		for _, m := range found {
			got[m.key] = m.value
		}
		if isObject {
			require.Equal(t, want, got)
		}
	})
}

func TestWhatWouldSwellIsRefused(t *testing.T) {
	_, err := readBody(strings.NewReader("{" + strings.Repeat(`"a":"",`, mostKeys) + `"a":""}`))
	require.ErrorContains(t, err, "it has over 100 keys")

	of := func(c string) tabular.Result {
		return tabular.Result{Rows: [][]tabular.Cell{{{Text: strings.Repeat(c, 200_000)}}}}
	}
	require.NoError(t, checkFirstRow(of("x"), 1<<20))
	assert.Equal(t, http.StatusUnprocessableEntity, web.StatusOf(checkFirstRow(of("\x01"), 1<<20)))
}
