//go:build integration

package kafka

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/sdkapp"
)

const stockRelay = `
receivers:
  kafka: {brokers: [%[1]q], group_id: %[2]s, initial_offset: earliest, %[3]s}
exporters:
  kafka: {brokers: [%[1]q], %[4]s}
service:
  telemetry: {metrics: {level: none}}
  pipelines:
    logs: {receivers: [kafka], exporters: [kafka]}
    traces: {receivers: [kafka], exporters: [kafka]}
    metrics: {receivers: [kafka], exporters: [kafka]}
`

// The stock Collector stands between our gateway and our writer. It decodes each of our messages
// and encodes its own, so whatever reaches the lake was read in both directions.
func testStock(t *testing.T, broker *harness.Kafka, encoding string) {
	topicsOf := func(author string) (producing, consuming string) {
		var to, from []string
		for _, signal := range []string{"logs", "traces", "metrics"} {
			topic := author + "_" + encoding + "_" + signal
			require.NoError(t, broker.CreateTopics(topic))
			to = append(to, fmt.Sprintf("%s: {topic: %s, encoding: %s}", signal, topic, encoding))
			from = append(from, fmt.Sprintf("%s: {topics: [%s], encoding: %s}", signal, topic, encoding))
		}
		return strings.Join(to, ", "), strings.Join(from, ", ")
	}
	toOurs, fromOurs := topicsOf("ours")
	toTheirs, fromTheirs := topicsOf("theirs")

	site := harness.NewSite(t)
	tiers := site.Tiers(broker.Address)
	writer := tiers.NewWriter().SetKafka(fmt.Sprintf("{group_id: writer_%s, %s}", encoding, fromTheirs)).Start()
	config := fmt.Sprintf(stockRelay, broker.Address, "stock_"+encoding, fromOurs, toTheirs)
	stock := exec.Command(harness.Tool(t, "stock/stock"), "--config", site.Write("stock.yaml", config))
	stock.Dir, stock.Env = site.Dir, site.Env
	require.NoError(t, site.Background(stock).WaitReady())
	tiers.Gateway.SetKafka("{" + toOurs + "}").Start()
	tiers.Agent.Start()

	shop := sdkapp.OverGRPC(t, "shop", tiers.GRPC)
	trace := shop.Emit(t)
	writer.Until("storing three signals", func() bool { return site.Count("logs") > 0 && site.Count("spans") > 1 && site.Count("metrics") > 2 })
	shop.CheckStored(t, site, trace)
	require.Equal(t, 1, verified(writer))
}
