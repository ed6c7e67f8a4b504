package keeperreceiver

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const metricsPage = `# TYPE otelcol_spool_size gauge
otelcol_spool_size{processor="spool",signal="logs"} 30
otelcol_spool_size{processor="spool",signal="traces"} 20
otelcol_spool_capacity{signal="logs",processor="spool"} 100
otelcol_spool_capacity{signal="traces",processor="spool"} 40
otelcol_parquet_spool_size{exporter="parquet"} 1
otelcol_parquet_spool_capacity{exporter="parquet"} 10
otelcol_kafka_receiver_offset_lag{partition="0"} 5
otelcol_kafka_receiver_offset_lag{partition="1"} 6
# TYPE otelcol_checksum_records counter
otelcol_checksum_records{outcome="intact"} 1000
otelcol_checksum_records{outcome="altered"} 2
otelcol_checksum_records{outcome="unknown_key"} 1
otelcol_spool_items{outcome="sent"} 1000
otelcol_spool_items{outcome="dead_letter"} 2
otelcol_receiver_refused_spans{receiver="otlp"} 1
otelcol_parquet_store_failures 4
otelcol_process_uptime 7.5
`

var pageFigures = figures{fill: 0.5, lag: 11, faults: [faultKinds]float64{1, 2, 3, 4}, uptime: 7.5}

func TestFiguresAreReadWithOrWithoutSuffixes(t *testing.T) {
	suffixed := strings.NewReplacer("_size", "_size_bytes", "_capacity", "_capacity_bytes", "_records", "_records_total",
		"_uptime", "_uptime_seconds_total").Replace(metricsPage)
	for _, text := range []string{metricsPage, suffixed} {
		f, err := readFigures(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, pageFigures, f)
	}
}

func TestAPageIsAddedUpAsItComes(t *testing.T) {
	long := strings.Repeat("x", 3*longestSeries)
	lags := strings.Repeat("otelcol_kafka_receiver_offset_lag 1\n", 1000)
	f, err := readFigures(strings.NewReader("# " + long + "\n\notelcol_spool_size 1\n" + lags + `other{a="` + long + "\"} 1\n{\"otelcol_spool_capacity\"} 4\n"))
	require.NoError(t, err)
	assert.Equal(t, figures{fill: 0.25, lag: 1000}, f)

	var spools strings.Builder
	for n := range mostSpools + 1 {
		fmt.Fprintf(&spools, "otelcol_spool_size{a=\"%d\"} 1\n", n)
	}
	for page, want := range map[string]string{
		"<html>Sign in</html>\n":                             "its answer is not Prometheus metrics",
		"<html>" + long:                                      "its answer is not Prometheus metrics",
		"a 1\notelcol_spool_size one\n":                      "its answer is not Prometheus metrics",
		`otelcol_spool_size{a="` + long + "\"} 1\n":          "its metrics have a line of over 8 KiB",
		spools.String():                                      "its metrics tell of over 1000 spools",
		strings.Repeat("#"+long+"\n", maxAnswer/len(long)+1): "its answer has over 16 MiB",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
		_, err := new(prober).scrape(t.Context(), server.URL, server.Listener.Addr().String())
		assert.EqualError(t, err, want)
		server.Close()
	}
}

func resolveTo(ips ...string) func(context.Context, string, string) ([]netip.Addr, error) {
	return func(context.Context, string, string) (addresses []netip.Addr, err error) {
		for _, ip := range ips {
			addresses = append(addresses, netip.MustParseAddr(ip))
		}
		if len(ips) == 0 {
			err = errAway
		}
		return addresses, err
	}
}

func TestANameStandsForItsAddressesOfOneFamily(t *testing.T) {
	for want, ips := range map[string][]string{
		"10.0.0.1:80 10.0.0.2:80": {"10.0.0.2", "fd00::1", "::ffff:10.0.0.1", "10.0.0.2"},
		"[fd00::1]:80":            {"fd00::1"},
	} {
		p := prober{resolve: resolveTo(ips...)}
		var asked []string
		for _, a := range p.askAll(t.Context(), []string{"http://pods/metrics"}, hostOfURL, func(context.Context, string, string) (*figures, error) { return nil, errAway }) {
			asked = append(asked, a.address)
		}
		assert.Equal(t, want, strings.Join(asked, " "))
	}
}

func TestATierIsAskedByAddressUnderItsName(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metrics" || r.TLS.ServerName != "example.com" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, metricsPage)
	}))
	defer server.Close()
	address := server.Listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	name := "example.com:" + port // the test certificate's; it is never looked up
	cfg := &Tier{Name: "writer", Metrics: []string{"https://" + name + "/metrics"}, Health: []string{"https://" + name + "/?token=secret"}}
	p, err := newProber(t.Context(), cfg)
	require.NoError(t, err)
	p.resolve, p.tls.RootCAs = resolveTo("127.0.0.1"), x509.NewCertPool()
	p.tls.RootCAs.AddCert(server.Certificate())

	summary := func() string {
		watched := tier{cfg: cfg, last: map[string]reading{}}
		watched.take(time.Now(), p.ask(t.Context()), time.Minute)
		if found := watched.findings(time.Now(), defaultConfig().(*Config)); len(found) > 0 {
			return found[0].summary
		}
		return ""
	}
	assert.Equal(t, []answer{{address: address, figures: &pageFigures}}, p.ask(t.Context()).metrics)
	assert.Equal(t, "writer is down. At "+address+": it answered 503 Service Unavailable", summary())

	*cfg = Tier{Name: "kafka", Brokers: []string{name}}
	assert.Empty(t, summary())
	server.Close()
	assert.Contains(t, summary(), "connection refused")
	p.resolve = resolveTo()
	assert.Equal(t, "kafka is down. At "+name+": away", summary())
}
