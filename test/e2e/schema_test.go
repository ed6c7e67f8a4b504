package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/otlptest"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/test/harness"
)

var evolutionSeed = flag.Int("evolution-seed", 1, "decides the records of the schema evolution test")

func post(t *testing.T, url string, proto []byte, err error) {
	require.NoError(t, err)
	response, err := http.Post("http://"+url, "application/x-protobuf", bytes.NewReader(proto))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)
}

func lakeFiles(t *testing.T, site *harness.Site, table string) (files []*bytes.Reader) {
	paths, err := filepath.Glob(filepath.Join(site.Dir, site.Lake, table, "*/*/*/*.parquet"))
	require.NoError(t, err)
	for _, path := range paths {
		files = append(files, bytes.NewReader([]byte(read(t, path))))
	}
	return files
}

func removeOurs(attributes pcommon.Map) {
	attributes.RemoveIf(func(key string, _ pcommon.Value) bool { return strings.HasPrefix(key, event.Prefix) })
}

func eachSpan(traces ptrace.Traces, visit func(pcommon.Map)) {
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				visit(span.Attributes())
			}
		}
	}
}

func TestEvolvingRecordsComeBackEqualAndVerify(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	example := site.AllInOne(quickFlush, "processors::checksum::cover: record", `
processors::schema_evolution:
  parse_json_body: true
  max_fields: 150
  max_columns: 350
  datasets:
    service-0: {fields: {a: {type: string, aliases: [A]}, a.b: {type: double}, time: {type: int, required: true}}}`)
	collector := example.Start()
	var sent, stored []string
	for i := range 120 {
		seed, service := *evolutionSeed*1000+i, fmt.Sprint("service-", i%3)
		logs, traces := rapid.Custom(otlptest.Logs).Example(seed), rapid.Custom(otlptest.Traces).Example(seed)
		for resource, record := range field.Records(logs) {
			resource.Attributes().PutStr("service.name", service)
			record.SetEventName(strings.TrimPrefix(record.EventName(), event.Prefix))
			removeOurs(record.Attributes())
		}
		eachSpan(traces, removeOurs)
		sent = append(append(sent, otlptest.LogRecords(logs)...), otlptest.Spans(traces)...)
		proto, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
		post(t, example.HTTP+"/v1/logs", proto, err)
		proto, err = new(ptrace.ProtoMarshaler).MarshalTraces(traces)
		post(t, example.HTTP+"/v1/traces", proto, err)
	}
	require.NoError(t, collector.Stop())

	for _, file := range lakeFiles(t, site, "logs") {
		logs, err := format.ReadLogs(file, file.Size())
		require.NoError(t, err)
		for resource, record := range field.Records(logs) {
			require.Equal(t, seal.Intact, seal.NewVerifier(nil, false).Verify(record, resource))
			removeOurs(record.Attributes())
		}
		stored = append(stored, otlptest.LogRecords(logs)...)
	}
	for _, file := range lakeFiles(t, site, "spans") {
		traces, err := format.ReadTraces(file, file.Size())
		require.NoError(t, err)
		eachSpan(traces, removeOurs)
		stored = append(stored, otlptest.Spans(traces)...)
	}
	assert.ElementsMatch(t, sent, stored)
	for _, table := range []string{"logs", "spans"} {
		assert.Greater(t, site.Count("(DESCRIBE "+table+") WHERE regexp_matches(column_name, '^(attr|res)_')"), 100)
		assert.Positive(t, site.Count("(SELECT DISTINCT COLUMNS(*) FROM "+table+")"), "DuckDB reads every column")
	}
	assert.Positive(t, site.Count("logs WHERE derived_columns IS NOT NULL"))
}

// rollOut sends three releases of one service, each through a collector of its own.
func rollOut(t *testing.T, site *harness.Site) harness.Example {
	for i, release := range []struct{ override, line string }{
		{"exporters::parquet::state: null", `{"message": "1", "status": 200, "user": {"id": 7}, "kubernetes": {"pod_name": "cart-1"}}`},
		{"receivers::fluent_forward::kubernetes_metadata: false", `{"message": "2", "status": 404, "user": {"id": 8, "raw": [1, "a"]}, "kubernetes": {"pod_name": "cart-2"}}`},
		{"{}", `{"message": "3", "status": "503", "user.id": 9, "tags": ["a"], "kubernetes": {"pod_name": "cart-3"}}`},
	} {
		example := site.AllInOne(release.override)
		collector := example.Start()
		site.Fresnel("send", "--to", example.Forward, site.Write("cart.log", release.line))
		require.NoError(t, collector.Stop(), i)
	}
	return site.AllInOne()
}

func TestAllVersionsAreOneTable(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	rollOut(t, site)
	csv := func(args ...string) string { return site.Fresnel(append(args, "--format", "csv")...) }
	assert.Equal(t, `attr_status,attr_status__string,attr('status'),n,id,pod,tags,user,absent
,,200,201.0,7,cart-1,,"{""id"":7}",
404,,404,405.0,8,cart-2,,"{""raw"":[1,""a""],""id"":8}",
,503,503,504.0,9,cart-3,"[""a""]",,
`, csv("query", `SELECT attr_status, attr_status__string, attr('status'), attr_num('status') + 1 AS n, attr('user.id') AS id,
		res('k8s.pod.name') AS pod, attr('tags') AS tags, attr('user') AS user, attr('it''s "a/b~') AS absent FROM logs ORDER BY body`))
	assert.Equal(t, 1, site.Count("logs l JOIN events e ON attr(l, 'fresnel.schema.version') = attr(e, 'version') WHERE attr(l, 'status') = '503'"))
	assert.Zero(t, site.Count("(SELECT attr('status') FROM logs UNION ALL SELECT attr('status') FROM spans) t(s) WHERE s IS NULL"))
	assert.Contains(t, site.Run(harness.Fresnel, "", "query", "SELECT attr(body) FROM logs").Stderr, "a field's name in single quotes")

	assert.Regexp(t, "^dataset,table,version,fields,changed\ncart,logs,3,9,20", csv("schema", "list"))
	assert.Regexp(t, "\nattributes.status,int,attr_status,1,20.*\nattributes.status,string,attr_status__string,3,20", csv("schema", "show", "cart"))
	assert.NotContains(t, csv("schema", "show", "cart", "2"), "attr_tags")
	assert.Regexp(t, "^change,field,type,column,version,since\nnew type,attributes.status,string,attr_status__string,3,", csv("schema", "diff", "cart"))
	assert.Contains(t, site.Fresnel("schema", "export", "cart"), `"name": "attr_status__string"`)
	assert.Contains(t, site.Fresnel("schema", "export", "cart", "--format", "json-schema"), `"integer"`)
	for cause, args := range map[string][]string{
		`no dataset "shop"`:          {"show", "shop"},
		"want a number up to 3":      {"diff", "cart", "9"},
		"there is no state database": {"list", "--state", "typo.db"},
		"there is no lake":           {"rebuild", "--lake", "typo"},
	} {
		result := site.Run(harness.Fresnel, "", append([]string{"schema"}, args...)...)
		assert.Equal(t, 2, result.Status, cause)
		assert.Contains(t, result.Stderr, cause)
	}
}

func TestLostRegistryIsRefusedAndRebuilt(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	example := rollOut(t, site)
	before := site.Fresnel("schema", "show", "cart")
	lose := func() { require.NoError(t, os.Remove(filepath.Join(site.Dir, "fresnel-data/state.db"))) }
	lose()
	require.ErrorContains(t, example.Launch().WaitReady(), "is bound to another schema registry")
	site.Fresnel("schema", "rebuild")
	assert.Equal(t, before, site.Fresnel("schema", "show", "cart"))
	assert.Contains(t, site.Fresnel("schema", "rebuild"), "Restored 0 columns and 0 versions")

	// The footers alone keep each column's name and type.
	lose()
	require.NoError(t, os.RemoveAll(filepath.Join(site.Dir, site.Lake, "events")))
	assert.Contains(t, site.Fresnel("schema", "rebuild"), "and 0 versions")
	collector := example.Start()
	site.Fresnel("send", "--to", example.Forward, site.Write("cart.log", `{"status": "late"}`))
	require.NoError(t, collector.Stop())
	assert.Equal(t, 1, site.Count("logs WHERE attr_status__string = 'late'"))
}

func TestContractExampleQuarantines(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	example := site.Example("contracts.yaml")
	collector := example.Start()
	site.Fresnel("send", "--to", example.Forward, site.Write("checkout.log", `
{"message": "as declared", "status": 201, "order_id": "a"}
{"message": "renamed", "code": "503", "order_id": "b"}
{"message": "{\"status\": 200, \"order_id\": 7}"}
{"message": "broken", "status": "007", "order_id": "c"}
{"message": "broken again", "status": "n/a", "order_id": "d"}`))
	require.NoError(t, collector.Stop())
	assert.Equal(t, "attr_status,attr_order_id,retention_class,why\n200,7,default,\n201,a,default,\n503,b,default,\n"+
		",c,quarantine,\"status: found string, want int\"\n,d,quarantine,\"status: found string, want int\"\n",
		site.Fresnel("query", "--format", "csv", "SELECT attr_status, attr_order_id, retention_class, attr('fresnel.schema.violation') AS why FROM logs ORDER BY ALL"))
	assert.Equal(t, 1, site.Count("events WHERE attr('alert.rule') = 'schema_violation'"))
}
