package azuretable

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/imports"
	"github.com/fresnel/fresnel/internal/reload"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/tasktest"
)

func TestTicksAreExact(t *testing.T) {
	for key, want := range map[string]time.Time{
		"0634012319400000000": time.Date(2010, 2, 8, 13, 19, 0, 0, time.UTC),
		"0634012319400000001": time.Date(2010, 2, 8, 13, 19, 0, 100, time.UTC),
		"0621355968000000000": earliest,
	} {
		at, ok := parseTime(key)
		assert.True(t, ok)
		assert.Equal(t, want, at)
		assert.Equal(t, key, keyOf(want))
	}
	for _, bad := range []string{"", "0", "-9223372036854775808", "9223372036854775807", "6.340123194e17", "1601-01-01T00:00:00Z"} {
		_, ok := parseTime(bad)
		assert.False(t, ok, bad)
	}
}

func TestRecordOfAnEvent(t *testing.T) {
	s := newServer(t, "preset: Event-Logs\nstart: 2010-02-08T13:19:30Z\nwindow: 87600h")
	s.entities = []entity{{
		"PartitionKey": "0634012319400000000", "RowKey": "a", "odata.etag": "x", "DeploymentId": "d1", "Role": "Web", "RoleInstance": "Web_IN_0",
		"EventTickCount": "634012319412345677", "EventTickCount@odata.type": "Edm.Int64", "Level": 2, "EventId": 1309, "Description": "It broke",
		"RawXml": "<Event/>", "Big": "9007199254740993", "Big@odata.type": "Edm.Int64", "Whole": 5, "Whole@odata.type": "Edm.Double",
		"Half": 0.5, "Digits": "007", "Yes": true, "Word": "true", "Nothing": nil,
	}}
	require.Equal(t, []string{"It broke"}, s.bodies())
	record := s.Records()[0]
	assert.Equal(t, time.Date(2010, 2, 8, 13, 19, 1, 234567700, time.UTC), record.Timestamp().AsTime())
	assert.Equal(t, plog.SeverityNumberError, record.SeverityNumber())
	assert.Equal(t, entity{
		"EventId": int64(1309), "RawXml": "<Event/>", "Big": int64(9007199254740993), "Whole": 5.0, "Half": 0.5, "Digits": "007", "Yes": true,
		"Word": "true", imports.UID: "0634012319400000000/a",
	}, record.Attributes().AsRaw())
	assert.Equal(t, entity{"service.name": "Web", "service.instance.id": "Web_IN_0", "deployment.id": "d1"}, s.Logs[0].ResourceLogs().At(0).Resource().Attributes().AsRaw())
}

func TestOwnTable(t *testing.T) {
	s := newServer(t, "table: Audit\ntime: At\nbody: Text\nseverity: Rank\nfilter: Shop eq 'a'")
	s.add(30*time.Minute, "1", entity{"Shop": "a", "At": "2026-01-01T00:00:00.1234567Z", "Text": "one", "Rank": "verbose"})
	s.add(30*time.Minute, "2", entity{"Shop": "b", "Text": "two"})
	s.add(30*time.Minute, "3", entity{"Shop": "a", "at": "2026-01-01T00:00:00Z", "Text": "three", "Rank": "WARN"})
	require.Equal(t, []string{"one", "three"}, s.bodies())
	one, three := s.Records()[0], s.Records()[1]
	assert.Equal(t, time.Date(2026, 1, 1, 0, 0, 0, 123456700, time.UTC), one.Timestamp().AsTime())
	assert.Equal(t, s.now.Add(-30*time.Minute), three.Timestamp().AsTime())
	assert.Equal(t, plog.SeverityNumberTrace, one.SeverityNumber())
	assert.Equal(t, plog.SeverityNumberWarn, three.SeverityNumber())
	assert.Equal(t, []string{`time: some rows have no property "At", in which letter case counts`}, s.last.Problems)
}

func TestCounters(t *testing.T) {
	s := newServer(t, "preset: performance_counters")
	for i, value := range []any{12.5, "NaN", 7, nil} {
		s.add(20*time.Minute, fmt.Sprint(i), entity{"Role": "IaaS", "RoleInstance": "_vm", "CounterName": `\Memory\Pages/sec`, "CounterValue": value})
	}
	s.run()
	assert.EqualValues(t, 2, s.last.Skipped)
	resource := s.Metrics[0].ResourceMetrics().At(0)
	assert.Equal(t, entity{"service.instance.id": "_vm"}, resource.Resource().Attributes().AsRaw())
	metric := resource.ScopeMetrics().At(0).Metrics().At(0)
	assert.Equal(t, `\Memory\Pages/sec`, metric.Name())
	var values []float64
	for _, point := range metric.Gauge().DataPoints().All() {
		values = append(values, point.DoubleValue())
	}
	assert.Equal(t, []float64{12.5, 7}, values)
}

func TestRowsMayArriveLate(t *testing.T) {
	s := newServer(t, "preset: trace_logs")
	s.add(61*time.Minute, "a", entity{"Message": "before the start"})
	s.add(11*time.Minute, "a", entity{"Message": "settled"})
	s.add(10*time.Minute, "z", entity{"Message": "early"})
	s.now = s.now.Add(59 * time.Second)
	assert.Equal(t, []string{"settled"}, s.bodies())
	s.add(10*time.Minute+59*time.Second, "a", entity{"Message": "late"})
	s.now = s.now.Add(time.Second)
	assert.Equal(t, []string{"late", "early"}, s.bodies())
	assert.Equal(t, s.now.Add(-defaultDelay), s.last.Reached)
	assert.Empty(t, s.bodies())
	for _, filter := range s.filters {
		assert.True(t, strings.HasPrefix(filter, "PartitionKey "), filter)
	}
}

// A partition takes several batches, and each commit in turn is cut short.
func TestKillsLoseNoRow(t *testing.T) {
	for killAt := 1; killAt <= 8; killAt++ {
		s := newServer(t, "preset: trace_logs\nwindow: 7m")
		s.KillAt = killAt
		var want, kept, lost []string
		for i := range 120 {
			key := fmt.Sprintf("it's %03d", i)
			s.add(time.Duration(50-i/50*5)*time.Minute, key, entity{"Message": key, "Padding": strings.Repeat("x", 40_000)})
			want = append(want, key)
		}
		for isDone := false; !isDone; {
			outcome, err := s.Run(t.Context(), s.task, s.now)
			if isDone = !errors.Is(err, tasktest.ErrKilled); isDone {
				require.NoError(t, err)
			}
			if len(lost) > 0 {
				require.GreaterOrEqual(t, s.Logs[0].LogRecordCount(), len(lost), "the batch that is marked must cover the one that was lost")
			}
			for i, record := range s.Records() {
				if int64(i) < outcome.Rows {
					kept = append(kept, record.Body().Str())
				} else {
					lost = append(lost, record.Body().Str())
				}
			}
		}
		require.Equal(t, want, kept)
	}
}

func TestCatchingUpTakesTurns(t *testing.T) {
	s := newServer(t, "preset: trace_logs\nwindow: 20m")
	s.now = s.now.Add(-2 * time.Hour)
	for i := range 60 {
		s.add(35*time.Minute, fmt.Sprint(i), entity{"Padding": strings.Repeat("x", 40_000)})
	}
	var rows []int64
	for s.last.Behind = true; s.last.Behind; rows = append(rows, s.last.Rows) {
		s.run()
	}
	assert.Equal(t, []int64{0, 26, 26, 8, 0}, rows)
}

func TestKeysThatAreNotTicks(t *testing.T) {
	s := newServer(t, "table: Audit")
	s.run()
	s.entities = []entity{{"PartitionKey": keyOf(s.now)[1:], "RowKey": ""}}
	_, err := s.Run(t.Context(), s.task, s.now)
	require.ErrorContains(t, err, "no PartitionKey of the table Audit is .NET ticks in 19 digits")
}

func TestRowsOutOfOrder(t *testing.T) {
	s := newServer(t, "preset: trace_logs")
	s.add(20*time.Minute, "a", entity{})
	s.add(30*time.Minute, "a", entity{})
	s.instead = func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(entity{"value": s.entities})
	}
	_, err := s.Run(t.Context(), s.task, s.now)
	require.ErrorContains(t, err, "out of order")
	s.instead = nil
	assert.Len(t, s.bodies(), 2)
}

func TestErrorsHaveNoSecret(t *testing.T) {
	s := newServer(t, "preset: iis_logs")
	s.instead = func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("x-ms-error-code", "AuthenticationFailed")
		http.Error(w, r.URL.String(), http.StatusForbidden)
	}
	for connection, cause := range map[string]string{
		"'tableendpoint=URL; blobendpoint=URL; SharedAccessSignature=?sig=SECRET;'": "403 AuthenticationFailed: check the key",
		"TableEndpoint=URL;SharedAccessSignature=sig=SECRET":                        "no BlobEndpoint",
		"BlobEndpoint=URL;AccountName=a;AccountKey=SECRET":                          "no TableEndpoint",
		"TableEndpoint=URL;AccountName=a;AccountKey=SECRET!":                        "not base64",
		"TableEndpoint=URL,AccountKey=SECRET;SharedAccessSignature=sv=1":            "TableEndpoint is malformed",
		"TableEndpoint=URL;SharedAccessSignature=sig=SECRET%":                       "SharedAccessSignature is malformed",
		"URL/?sig=SECRET": "want a connection string",
	} {
		t.Setenv("STORAGE", strings.NewReplacer("URL", s.url, "SECRET", secret).Replace(connection))
		_, err := s.Run(t.Context(), s.task, s.now)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), secret)
	}
	assert.EqualError(t, explain(&url.Error{Op: "Get", URL: s.url + "?sig=" + secret, Err: errors.New("refused")}), "refused")
}

func TestEndpointOfAnAccount(t *testing.T) {
	a, err := parseAccount("DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=a2V5;EndpointSuffix=example.com")
	require.NoError(t, err)
	endpoint, err := a.endpoint("Blob", "logs")
	require.NoError(t, err)
	assert.Equal(t, "https://shop.blob.example.com/logs", endpoint)
}

func TestBadSettings(t *testing.T) {
	for settings, cause := range map[string]string{
		"preset: trace_logs":                                      "connection: put",
		"connection: AccountName=a;AccountKey=abc":                "has a secret written out",
		"connection: ${A}":                                        "give a preset, or a table",
		"connection: ${A}\npreset: logs":                          "trace_logs",
		"connection: ${A}\ntable: a/b":                            "table: found",
		"connection: ${A}\ntable: abc\ncontainer: abc":            "container is only for",
		"connection: ${A}\npreset: iis_logs\ncontainer: a/b":      "container: found",
		"connection: ${A}\npreset: iis_logs\ntime: At":            "no use for time",
		"connection: ${A}\npreset: performance_counters\nbody: b": "no use for body",
		"connection: ${A}\ntable: abc\nstart: soon":               "start:",
	} {
		bad, err := reload.YAML[Task]([]byte(settings))
		require.NoError(t, err)
		assert.ErrorContains(t, bad.Check(), cause)
	}
}

func TestPagesFollowTheSizeOfRows(t *testing.T) {
	s := newServer(t, "preset: trace_logs\ndelay: 0s")
	var want []int
	for i := range 2000 {
		size := i
		if i == 100 {
			size = pageBytes + 1
		}
		s.add(time.Minute, fmt.Sprintf("%04d", i), entity{"Message": strings.Repeat("x", size)})
		want = append(want, size)
	}
	var got []int
	for _, body := range s.bodies() {
		got = append(got, len(body))
	}
	assert.Equal(t, want, got)
	assert.Subset(t, s.pages, []int{pageRows / 4, 256}, "they shrink, and grow again")
}
