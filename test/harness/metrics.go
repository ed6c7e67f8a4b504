package harness

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// MetricsConfig is a --config value that serves a collector's own metrics at a loopback endpoint.
func MetricsConfig(endpoint string) string {
	host, port, _ := net.SplitHostPort(endpoint)
	return fmt.Sprintf("yaml:service::telemetry::metrics: {level: basic, readers: [{pull: {exporter: {prometheus: {host: %s, port: %s}}}}]}", host, port)
}

// Metric returns the sum of a metric's series, as served by MetricsConfig. An absent one is 0.
// Labels, each spelled key="value", choose among the series.
func Metric(endpoint, name string, labels ...string) (float64, error) {
	client := http.Client{Timeout: Patience}
	response, err := client.Get("http://" + endpoint + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	var sum float64
	series := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + `(?:_total)?(?:\{.*\})? (\S+)$`)
	for _, match := range series.FindAllSubmatch(page, -1) {
		if slices.ContainsFunc(labels, func(label string) bool { return !bytes.Contains(match[0], []byte(label)) }) {
			continue
		}
		value, err := strconv.ParseFloat(string(match[1]), 64)
		if err != nil {
			return 0, err
		}
		sum += value
	}
	return sum, nil
}
