package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/lake/laketest"
	"github.com/fresnel/fresnel/test/harness"
)

var nine = time.Date(2026, time.March, 14, 9, 0, 0, 0, time.UTC)

const hmacSeal = "processors::checksum: {algorithm: hmac-sha256, cover: record, keys: {2026-03: 0123456789abcdef}}"

// hourly is a frame of 100 records, a second apart, that the lake keeps in one file.
func hourly(hour int) harness.Frame {
	var entries []byte
	for n := range 100 {
		entries = harness.AppendEntry(entries, nine.Add(time.Duration(hour)*time.Hour+time.Duration(n)*time.Second), 1)
		entries = msgp.AppendString(msgp.AppendString(entries, "message"), fmt.Sprintf("order %d paid", hour*100+n))
	}
	return harness.NewFrame("shop", hour, entries, 100)
}

// threeHours fills a lake with the numbers 0 to 299 of one stream, and gives its files of logs in order.
func threeHours(t *testing.T, overrides ...string) (*harness.Site, []string) {
	site := harness.NewSite(t)
	example := site.AllInOne(append(overrides, "processors::checksum::ledger::host: web-1")...)
	collector := example.Start()
	for hour := range 3 {
		require.NoError(t, harness.SendOnce(example.Forward, hourly(hour)))
	}
	require.NoError(t, collector.Stop())
	files, err := filepath.Glob(filepath.Join(site.Dir, site.Lake, "logs/*/*/*/*.parquet"))
	require.NoError(t, err)
	return site, files
}

// rewrite changes one body in a file, and leaves its checksum.
func rewrite(t *testing.T, file, body, to string) {
	data := []byte(read(t, file))
	logs, err := format.ReadLogs(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	for _, record := range field.Records(logs) {
		if record.Body().Str() == body {
			record.Body().SetStr(to)
		}
	}
	for _, data := range laketest.Files(t, logs) {
		require.NoError(t, os.WriteFile(file, data, 0o600))
	}
}

func assertFinding(t *testing.T, report harness.Report, kind, ids string, hour int, files ...string) {
	t.Helper()
	require.Len(t, report.Findings, 1)
	f := report.Findings[0]
	assert.Equal(t, []string{kind, "web-1", ids}, []string{f.Kind, f.Host, f.IDs})
	assert.Equal(t, nine.Add(time.Duration(hour)*time.Hour), f.First.Truncate(time.Hour))
	assert.Equal(t, f.First.Truncate(time.Hour), f.Last.Truncate(time.Hour))
	require.Len(t, f.Files, len(files))
	for i, file := range files {
		assert.True(t, strings.HasSuffix(file, "/lake/"+f.Files[i]), "%s is not %s", f.Files[i], file)
	}
}

func TestAuditAfterDeletingAFile(t *testing.T) {
	t.Parallel()
	for hour, ids := range []string{"0-99", "100-199", "200-299"} { // the last leaves no gap behind
		site, files := threeHours(t)
		sound := site.Audit()
		assert.Equal(t, harness.Counts{Stored: 300}, sound.Counts)
		assert.Zero(t, sound.Status)
		assert.Empty(t, sound.Unclosed)

		require.NoError(t, os.Remove(files[hour]))
		report := site.Audit()
		assert.Equal(t, harness.Counts{Stored: 200, Missing: 100}, report.Counts)
		assert.Equal(t, 1, report.Status)
		assertFinding(t, report, "missing", ids, hour)

		early := site.Audit("--settle", "10m")
		assert.Equal(t, harness.Counts{Stored: 200, Pending: 100}, early.Counts)
		assert.Zero(t, early.Status)
		ten := site.Audit("--since", "2026-03-14 10:00", "--until", "2026-03-14 11:00")
		assert.Equal(t, []harness.Counts{{Stored: 100}, {Missing: 100}, {Stored: 100}}[hour], ten.Counts)
	}
}

func TestAuditAfterRewritingOneBody(t *testing.T) {
	t.Parallel()
	site, files := threeHours(t)
	rewrite(t, files[1], "order 142 paid", "order 142 refunded")
	report := site.Audit()
	assert.Equal(t, harness.Counts{Stored: 300, Altered: 1}, report.Counts)
	assert.Equal(t, 1, report.Status)
	assertFinding(t, report, "altered", "142", 1, files[1])
}

func TestAuditWithKeys(t *testing.T) {
	t.Parallel()
	site, files := threeHours(t, hmacSeal)
	strict := []string{"--keys", site.Write("keys.yaml", "2026-03: 0123456789abcdef\n"), "--require", "hmac"}
	assert.Equal(t, harness.Counts{Stored: 300, Unverified: 300}, site.Audit().Counts)
	assert.Equal(t, harness.Counts{Stored: 300}, site.Audit(strict...).Counts)
	rewrite(t, files[0], "order 7 paid", "order 7 refunded")
	assertFinding(t, site.Audit(strict...), "altered", "7", 0, files[0])
}

func TestAuditAfterCopyingAFile(t *testing.T) {
	t.Parallel()
	site, files := threeHours(t)
	twin := strings.TrimSuffix(files[2], ".parquet") + "_copy.parquet"
	require.NoError(t, os.WriteFile(twin, []byte(read(t, files[2])), 0o600))
	report := site.Audit()
	assert.Equal(t, harness.Counts{Stored: 300, Duplicated: 100}, report.Counts)
	assert.Zero(t, report.Status)
	assertFinding(t, report, "duplicated", "200-299", 2, files[2], twin)

	rewrite(t, files[2], "order 250 paid", "order 250 refunded")
	assert.Equal(t, harness.Counts{Stored: 300, Duplicated: 100, Altered: 1}, site.Audit().Counts)
	assert.Equal(t, []int{300, 300, 400}, []int{site.Count("logs"), site.Count("logs WHERE body LIKE '% paid'"), site.Count("logs", "--raw")})
}

func TestAuditOfAFileThatIsCutShort(t *testing.T) {
	t.Parallel()
	site, files := threeHours(t)
	require.NoError(t, os.Truncate(files[0], 1000))
	report := site.Audit("--settle", "10m")
	assert.Equal(t, harness.Counts{Stored: 200, Pending: 100}, report.Counts)
	assert.Equal(t, 1, report.Status)
	require.Len(t, report.Unreadable, 1)
	assert.Equal(t, filepath.Base(files[0]), filepath.Base(report.Unreadable[0].File))
}

func TestAuditAfterThrottlingSealedRecords(t *testing.T) {
	t.Parallel()
	site, _ := threeHours(t, hmacSeal, "processors::throttle: {limit: 60, period: 1h, novel_limit: 0}",
		"service::pipelines::logs::processors: [checksum, throttle]")
	report := site.Audit("--keys", site.Write("config.yaml", hmacSeal), "--require", "hmac")
	assert.Equal(t, harness.Counts{Stored: 60, Dropped: 240}, report.Counts)
	assert.Equal(t, map[string]int{"throttle.over_limit": 240}, report.DroppedByReason)
	assert.Zero(t, report.Status)
}

func TestAuditAfterAStockFilter(t *testing.T) {
	t.Parallel()
	site, _ := threeHours(t, `processors::filter::log_conditions: ['IsMatch(log.body, "^order 10[0-4] ")', 'log.severity_number == SEVERITY_NUMBER_INFO']`,
		"service::pipelines::logs::processors: [checksum, filter]")
	report := site.Audit()
	assert.Equal(t, harness.Counts{Stored: 295, Missing: 5}, report.Counts)
	assertFinding(t, report, "missing", "100-104", 1)
}

// The lake stores each attempt at a batch that the other exporter refuses.
func TestAuditOfAFanOutWithAFailingExporter(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	vendor := newVendor(t, site)
	example := site.AllInOne("service::pipelines::logs::exporters: [parquet, otlp_http]",
		"exporters::otlp_http: {endpoint: '${env:VENDOR_URL}', retry_on_failure: {enabled: false}, sending_queue: {enabled: false}}")
	collector := example.Start()

	vendor.outage.Store(3) // the Forward receiver tries again by itself, under the same ids
	require.NoError(t, harness.SendOnce(example.Forward, hourly(0)))

	vendor.outage.Store(1) // an OTLP sender is told, and what it sends again is sealed anew
	logs, records := newLogs()
	for range 10 {
		records.AppendEmpty().Body().SetStr("refund issued")
	}
	require.Equal(t, http.StatusServiceUnavailable, postLogs(t, example.HTTP, logs))
	require.Equal(t, http.StatusOK, postLogs(t, example.HTTP, logs))
	require.NoError(t, collector.Stop())

	report := site.Audit()
	assert.Equal(t, harness.Counts{Stored: 120, Duplicated: 300, Unconfirmed: 10}, report.Counts)
	assert.Zero(t, report.Status)
	require.Len(t, report.Findings, 2)
	assert.Equal(t, []string{"0-99", "100-109"}, []string{report.Findings[0].IDs, report.Findings[1].IDs})
}

func TestAuditNamesAStreamThatNeverClosed(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	example := site.AllInOne(quickFlush, "processors::checksum::ledger: {host: web-1, interval: 1h}")
	collector := example.Start()
	require.NoError(t, collector.WaitFor("opening the stream", func() bool {
		files, _ := filepath.Glob(filepath.Join(site.Dir, site.Lake, "events/*/*/*/[^._]*.parquet")) // the pattern is sound
		return len(files) > 0
	}))
	require.NoError(t, harness.SendOnce(example.Forward, hourly(0)))
	require.NoError(t, collector.Kill())
	require.NoError(t, example.Start().Stop())

	report := site.Audit()
	assert.Equal(t, harness.Counts{Stored: 100, Unconfirmed: 100}, report.Counts)
	require.Len(t, report.Unclosed, 1)
	assert.Equal(t, report.Findings[0].Stream+" web-1", report.Unclosed[0].Stream+" "+report.Unclosed[0].Host)
}

func TestAuditPrintsWhatItsPageShows(t *testing.T) {
	t.Parallel()
	site, files := threeHours(t)
	require.NoError(t, os.Remove(files[1]))
	rewrite(t, files[2], "order 242 paid", "order 242 refunded")
	random := regexp.MustCompile(`stream \w+|[\w-]+\.parquet`)
	printed := site.Run(harness.Fresnel, "", "audit", "--settle", "0").Stdout
	assert.Contains(t, random.ReplaceAllString(read(t, harness.InRepository(t, "docs/audit.md")), ""), "```\n"+random.ReplaceAllString(printed, "")+"```")
}
