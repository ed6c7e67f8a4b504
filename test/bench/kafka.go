package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/kafka/logevent"
	"github.com/fresnel/fresnel/test/harness"
)

// Both sides get this config, so an ack means the same. The stock exporter cannot split a batch,
// and loses one that is too large; a high limit spares it the cost of a queue that would split it.
const (
	kafkaLimit  = 16 << 20
	kafkaConfig = `
receivers:
  fluent_forward: {endpoint: "${env:ENDPOINT}"}
exporters:
  kafka:
    brokers: [%q]
    logs: {topic: %s, encoding: %s}
    producer: {required_acks: all, compression: zstd, compression_params: {level: 1}, max_message_bytes: %d}
    sending_queue: {enabled: false}
    timeout: 30s
service:
  pipelines:
    logs: {receivers: [fluent_forward], exporters: [kafka]}
`
)

// compareOnKafka sets our CPU time with an encoding against the stock Collector's with otlp_proto.
func (b bench) compareOnKafka(encoding string, target float64) (figures []figure, err error) {
	stock, err := b.stock()
	if err != nil {
		return nil, err
	}
	err = withBroker(kafkaLimit, func(broker *harness.Kafka) (err error) {
		figures, err = b.compareOn(broker, stock, encoding, target)
		return err
	})
	return figures, err
}

// withBroker lends a real broker that takes messages of some size.
func withBroker(limit int, use func(*harness.Kafka) error) error {
	if _, err := install("kafka_install"); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "fresnel-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	broker, err := harness.StartKafka(folder, harness.KafkaOptions{Settings: []string{fmt.Sprint("message.max.bytes=", limit)}})
	if err != nil {
		return err
	}
	defer func() { _ = broker.Kill() }() // its data is of no more use
	return use(broker)
}

func (b bench) compareOn(broker *harness.Kafka, stock, encoding string, target float64) ([]figure, error) {
	topics := 0
	side := func(binary, encoding string) func() (usage, error) {
		return func() (usage, error) {
			topics++
			topic := fmt.Sprint("round-", topics)
			if err := broker.CreateTopics(topic); err != nil {
				return usage{}, err
			}
			p := pipeline{config: fmt.Sprintf(kafkaConfig, broker.Address, topic, encoding, kafkaLimit)}
			used, err := trial{binary: binary, pipeline: p, records: b.records, env: sameCollection}.run(b.workload)
			if err != nil {
				return used, err
			}
			return used, checkTopic(broker, topic, encoding, b.records)
		}
	}
	ratio, _, err := b.alternate(side(b.fresnel, encoding), side(stock, "otlp_proto"), target)
	return []figure{ratio}, err
}

// checkTopic makes sure that a topic holds each record once, and that all was compressed as asked.
func checkTopic(broker *harness.Kafka, topic, encoding string, records int) error {
	seen := make([]bool, records)
	err := broker.Read(topic, func(message *kgo.Record) error {
		const zstd = 4
		if codec := message.Attrs.CompressionType(); codec != zstd {
			return fmt.Errorf("a message has compression type %d, not zstd", codec)
		}
		numbers, err := numbersIn(message.Value, encoding)
		for _, n := range numbers {
			if n < 0 || n >= int64(records) || seen[n] {
				return fmt.Errorf("the topic holds record %d more often than it was sent", n)
			}
			seen[n] = true
		}
		return err
	})
	if missing := slices.Index(seen, false); err == nil && missing >= 0 {
		return fmt.Errorf("the topic lacks record %d", missing)
	}
	return err
}

// numbersIn gives the attribute n of each record in a message that also has its log line.
func numbersIn(message []byte, encoding string) (numbers []int64, err error) {
	logs := plog.NewLogs()
	if encoding == "avro" {
		const framing = 10
		err = logevent.NewDecoder(logs).Decode(message[min(framing, len(message)):])
	} else {
		logs, err = new(plog.ProtoUnmarshaler).UnmarshalLogs(message)
	}
	if err != nil {
		return nil, err
	}
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if n, ok := record.Attributes().Get("n"); ok && record.Body().Type() == pcommon.ValueTypeStr {
					numbers = append(numbers, n.Int())
				}
			}
		}
	}
	return numbers, nil
}
