package main

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

var keeperErrands = []errand{
	{name: "keeper: 32 pages of 16 MiB", play: func(s *stage) error {
		return s.scrape(32, filling(16*mib, `otelcol_exporter_sent_log_records{exporter="parquet",partition="#"} 1`+"\n"), "")
	}},
	{name: "keeper: 4 pages of 16 MiB, of the shortest series", play: func(s *stage) error { return s.scrape(4, filling(16*mib, "a# 1\n"), "") }},
	{name: "keeper: 4 pages of 16 MiB, all of series that it reads", play: func(s *stage) error {
		return s.scrape(4, filling(16*mib, `otelcol_kafka_receiver_offset_lag{partition="#"} 0`+"\n"), "")
	}},
	{name: "keeper: 4 pages of 16 MiB, all of spools", play: func(s *stage) error {
		return s.scrape(4, filling(16*mib, `otelcol_spool_size{a="#"} 1`+"\n"), "spools")
	}},
	{name: "keeper: 4 pages of one series of 16 MiB", play: func(s *stage) error {
		return s.scrape(4, "otelcol_spool_size{"+filling(16*mib-100, `a#="",`)+"} 1\n", "a line of over")
	}},
	{name: "keeper: 32 pages past 16 MiB", play: func(s *stage) error { return s.scrape(32, filling(17*mib, "a{b=\""+xs(100)+"#\"} 1\n"), "over 16 MiB") }},
	{name: "keeper: 5,000 pages of 100 KiB", play: func(s *stage) error {
		return s.scrape(5000, filling(100<<10, `otelcol_exporter_sent_log_records{exporter="parquet",partition="#"} 1`+"\n"), "")
	}},
	{name: "keeper: 4 pushes of 1 MiB of empty points", play: func(s *stage) error {
		push := func(size int) string {
			return `{"resourceMetrics":[{"resource":{"attributes":[{"key":"fresnel.tier","value":{"stringValue":"t"}}]},"scopeMetrics":[{"metrics":[{"gauge":{"dataPoints":[` +
				filling(size, "{},") + `{}]}}]}]}]}`
		}
		return cmp.Or(s.pull("keeper", `{hosts: {endpoint: "${env:ENDPOINT}"}, tiers: [{name: t, brokers: ["${env:ENDPOINT}"]}]}`, "logs", "metrics"),
			s.post(4, "/v1/metrics", "application/json", push(mib-200), http.StatusOK),
			s.post(1, "/v1/metrics", "application/json", push(mib), http.StatusBadRequest, http.StatusRequestEntityTooLarge))
	}},
}

// scrape has Keeper read a page at so many addresses. All must be up or, if there is a fault, down with that.
func (s *stage) scrape(addresses int, page, fault string) error {
	url := s.serve(func(*http.Request) string { return page })
	err := s.start(fmt.Sprintf(`
receivers: {keeper: {interval: 30s, timeout: 30s, for: 0s, tiers: [{name: t, metrics: [%s]}]}}
exporters: {debug: {verbosity: normal}}
service::pipelines: {logs: {receivers: [keeper], exporters: [debug]}, metrics: {receivers: [keeper], exporters: [debug]}}`,
		numbered(addresses, url+"/#, ")))
	if err != nil {
		return err
	}
	want := cmp.Or(fault, fmt.Sprintf("tier.up{tier=t} %d\n", addresses))
	return s.WaitFor("saying "+want, func() bool { return strings.Contains(s.Log(), want) })
}
