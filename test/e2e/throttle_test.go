package e2e

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/test/harness"
)

// vendor is an OTLP/HTTP endpoint that counts what it gets, other than Fresnel's own records.
type vendor struct {
	mu     sync.Mutex
	bodies map[string][]string // by pod, or else by service
	bytes  int
	outage atomic.Int64 // how many more requests with a sender's records it refuses
}

func newVendor(t *testing.T, site *harness.Site) *vendor {
	v := &vendor{bodies: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		logs, err := decompress(request.Body)
		if assert.NoError(t, err) && !v.take(logs) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	site.Env = append(site.Env, "VENDOR_URL="+server.URL)
	return v
}

func decompress(compressed io.Reader) (plog.Logs, error) {
	body, err := gzip.NewReader(compressed)
	if err != nil {
		return plog.Logs{}, err
	}
	proto, err := io.ReadAll(body)
	if err != nil {
		return plog.Logs{}, err
	}
	return new(plog.ProtoUnmarshaler).UnmarshalLogs(proto)
}

func (v *vendor) take(logs plog.Logs) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for resource, record := range field.Records(logs) {
		if event.IsOurs(record) {
			continue
		}
		if v.outage.Load() > 0 {
			v.outage.Add(-1)
			return false
		}
		source := field.Service{}.With(record.Attributes()).Name
		if pod, ok := resource.Attributes().Get("k8s.pod.name"); ok {
			source = pod.Str()
		}
		v.bodies[source] = append(v.bodies[source], record.Body().Str())
		v.bytes += new(plog.ProtoMarshaler).LogRecordSize(record)
	}
	return true
}

func (v *vendor) from(source string) []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.bodies[source])
}

type line struct {
	Level      string            `json:"level"`
	Message    string            `json:"message"`
	Kubernetes map[string]string `json:"kubernetes,omitempty"`
}

// outage is 5,000 like errors with one different error among them, and then 500 info lines.
func outage() (lines []line) {
	for i := range 5000 {
		lines = append(lines, line{Level: "error", Message: fmt.Sprintf("connection to 10.0.4.%d:5432 refused after %d ms", i%250, i)})
	}
	lines = slices.Insert(lines, 4000, line{Level: "error", Message: "disk full"})
	return append(lines, slices.Repeat([]line{{Level: "info", Message: "retrying"}}, 500)...)
}

func jsonLines(t *testing.T, prefix string, lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(prefix)
		require.NoError(t, json.NewEncoder(&text).Encode(l))
	}
	return text.String()
}

func overForward(t *testing.T, site *harness.Site, example harness.Example, pod string, lines []line) {
	for i := range lines {
		lines[i].Kubernetes = map[string]string{"pod_name": pod}
	}
	site.Fresnel("send", "--to", example.Forward, site.Write("app.log", jsonLines(t, "", lines)))
}

func overFile(t *testing.T, site *harness.Site, _ harness.Example, pod string, lines []line) {
	whole := site.Write("whole.log", jsonLines(t, time.Now().UTC().Format(time.RFC3339Nano)+" stderr F ", lines))
	require.NoError(t, os.Rename(whole, site.Write(filepath.Join("pods", "shop_"+pod+"_0a1b2c3d", "app", "0.log"), "")))
}

func overSDK(t *testing.T, _ *harness.Site, example harness.Example, pod string, lines []line) {
	exporter, err := otlploggrpc.New(t.Context(), otlploggrpc.WithEndpoint(example.GRPC), otlploggrpc.WithInsecure())
	require.NoError(t, err)
	provider := sdklog.NewLoggerProvider(sdklog.WithResource(resource.NewSchemaless(attribute.String("k8s.pod.name", pod))),
		sdklog.WithProcessor(sdklog.NewBatchProcessor(exporter, sdklog.WithMaxQueueSize(len(lines)))))
	for _, l := range lines {
		var record log.Record
		record.SetBody(attribute.StringValue(l.Message))
		record.SetSeverity(map[string]log.Severity{"error": log.SeverityError, "info": log.SeverityInfo}[l.Level])
		provider.Logger("test").Emit(t.Context(), record)
	}
	require.NoError(t, provider.Shutdown(t.Context()))
}

func TestThrottlePerPod(t *testing.T) {
	t.Parallel()
	for name, send := range map[string]func(*testing.T, *harness.Site, harness.Example, string, []line){
		"Forward": overForward, "file_log": overFile, "SDK": overSDK,
	} {
		t.Run(name, func(t *testing.T) {
			site := harness.NewSite(t)
			site.Env, site.Flags = append(site.Env, "POD_LOGS=pods"), []string{"--feature-gates", "stanza.synchronousLogEmitter"}
			vendor := newVendor(t, site)
			example := site.Example("throttle-per-pod.yaml", quickFlush, "processors::throttle::period: 1h") // however slow the machine
			collector := example.Start()
			send(t, site, example, "noisy", outage())
			send(t, site, example, "quiet", outage()[100:160])
			require.NoError(t, collector.WaitFor("passing everything on", func() bool {
				return len(vendor.from("noisy")) >= 61 && len(vendor.from("quiet")) >= 60 && site.Count("logs") >= 500
			}))
			require.NoError(t, collector.Stop())

			assert.Len(t, vendor.from("noisy"), 61)
			assert.Contains(t, strings.Join(vendor.from("noisy"), "\n"), "disk full")
			assert.Len(t, vendor.from("quiet"), 60)
			assert.Equal(t, [2]int{500, 500}, [2]int{site.Count("logs"), site.Count("logs WHERE body LIKE '%retrying%'")})
			assert.Equal(t, "culprit,dropped\nk8s.pod.name=noisy,4940\n", site.Fresnel("query", "--format", "csv", culpritQuery(t)))
			assert.Equal(t, harness.Counts{Stored: site.Count("logs") + site.Count("events WHERE name = 'fresnel.throttle'")}, site.Audit().Counts)
		})
	}
}

func TestFileLinesSurviveAFullQueue(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	site.Env, site.Flags = append(site.Env, "POD_LOGS=pods"), []string{"--feature-gates", "stanza.synchronousLogEmitter"}
	vendor := newVendor(t, site)
	example := site.Example("throttle-per-pod.yaml", "processors::throttle::limit: 1000", "processors::spool: {max_size: 128KiB, request_size: 16KiB, timeout: 100ms}")
	vendor.mu.Lock() // it takes nothing for now
	overFile(t, site, example, "cart", outage()[:1000])
	collector := example.Start()
	full := collector.WaitFor("filling the queue", func() bool { return strings.Contains(collector.Log(), "spool is full") })
	vendor.mu.Unlock()
	require.NoError(t, full)
	require.NoError(t, collector.WaitFor("passing everything on", func() bool { return len(vendor.from("cart")) == 1000 }))
	require.NoError(t, collector.Stop())
}

// culpritQuery is the one in the processor's README.
func culpritQuery(t *testing.T) string {
	_, rest, _ := strings.Cut(read(t, harness.InRepository(t, "processor/throttleprocessor/README.md")), `fresnel query --since 1h "`)
	sql, _, _ := strings.Cut(rest, `"`)
	return sql
}

// The day is 6 seconds long. The processor's own tests run days of 24 hours on a simulated clock.
func TestQuotaHoldsAtTenTimesItsRateAndTheExcessIsInTheLake(t *testing.T) {
	t.Parallel()
	const day, quota, steps, floodLine = 6 * time.Second, 1_000_000, 40, 1000
	site := harness.NewSite(t)
	vendor := newVendor(t, site)
	example := site.Example("throttle-excess-to-lake.yaml", quickFlush,
		fmt.Sprintf("processors::throttle: {limit: 1000000, summary_interval: 1s, quota: {bytes: %d, period: %v}}", quota, day))
	flood := site.Write("flood.log", strings.Repeat(strings.Repeat("x", floodLine)+"\n", 10*quota/floodLine/steps))
	quiet := site.Write("quiet.log", "all is well\n")
	collector := example.Start()

	dawn := time.Now().Truncate(day).Add(day)
	for step := range time.Duration(steps) {
		time.Sleep(time.Until(dawn.Add(step * day / steps)))
		site.Fresnel("send", "--to", example.Forward, flood, quiet)
	}
	days := int(time.Since(dawn)/day) + 1 // more than one only on a slow machine
	require.NoError(t, collector.WaitFor("passing everything on", func() bool {
		return len(vendor.from("flood"))+len(vendor.from("quiet"))+site.Count("logs") >= 10*quota/floodLine+steps
	}))
	require.NoError(t, collector.Stop())

	t.Logf("the vendor got %d bytes in %d days", vendor.bytes, days)
	assert.LessOrEqual(t, vendor.bytes, days*quota)
	assert.Greater(t, vendor.bytes, quota/4)
	assert.Len(t, vendor.from("quiet"), steps)
	assert.Equal(t, 10*quota/floodLine, len(vendor.from("flood"))+site.Count("logs WHERE service = 'flood'"))
	assert.Positive(t, site.Count("events WHERE (attributes ->> '$.\"alert.rule\"') = 'throttle_quota'"))
}
