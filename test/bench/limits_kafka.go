package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/fresnel/fresnel/test/harness"
)

const writerConfig = `
extensions:
  state: {url: ./state.db}
receivers:
  kafka: {brokers: [%q], group_id: %s, logs: {topics: [%[2]s], encoding: %s}}
processors:
  checksum: {mode: verify}
  schema_evolution: {}
exporters:
  parquet: {url: ./lake, spool: {directory: ./spool}, state: state}
service:
  extensions: [state]
  pipelines:
    logs: {receivers: [kafka], processors: [checksum, schema_evolution], exporters: [parquet]}
`

// A kafkaStrain has a writer read a topic of four partitions.
type kafkaStrain struct {
	name, encoding    string
	messages, records int // records is for each message
	within, past      func() []byte
	partitions        int
	batchBytes        int32 // before compression
}

func jsonArray(values int) []byte { return []byte("[0" + strings.Repeat(",0", values-2) + "]") }

var kafkaStrains = []kafkaStrain{
	{
		name: "OTLP messages of empty records", encoding: "otlp_proto", messages: crowd, records: mostRecords, partitions: 4, batchBytes: 24 * mib,
		within: func() []byte { return emptyItems(mostRecords) }, past: func() []byte { return emptyItems(10_000_000) },
	},
	{
		name: "OTLP messages of 23 MiB", encoding: "otlp_proto", messages: 32, records: 1, partitions: 4, batchBytes: 24 * mib,
		within: func() []byte { return recordOfSize(23 * mib) },
	},
	{
		name: "JSON of a million values", encoding: "json", messages: 32, records: 1, partitions: 4, batchBytes: 24 * mib,
		within: func() []byte { return jsonArray(1_000_000) }, past: func() []byte { return jsonArray(10_000_000) },
	},
	{
		name: "a record batch that expands to 200 MiB", encoding: "text", messages: 200, records: 1, partitions: 1, batchBytes: 256 * mib,
		within: func() []byte { return bytes.Repeat([]byte("x"), mib) },
	},
}

// kafkaLimits gives a writer's peak memory at the limits of what it reads.
func (b bench) kafkaLimits() (figures []figure, err error) {
	err = withBroker(24*mib, func(broker *harness.Kafka) error {
		for i, s := range kafkaStrains {
			topic := fmt.Sprint("strain-", i)
			if err := s.fill(broker, topic); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			records := s.messages * s.records
			if s.past != nil {
				records++ // the event about its dead letter
			}
			p := pipeline{config: fmt.Sprintf(writerConfig, broker.Address, topic, s.encoding)}
			peak, err := b.underCap(s.name, trial{pipeline: p, records: records, offer: func(string) error { return nil }})
			if err != nil {
				return err
			}
			figures = append(figures, peak)
		}
		return nil
	})
	return figures, err
}

func (s kafkaStrain) fill(broker *harness.Kafka, topic string) error {
	if err := broker.CreateTopics(topic); err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Address), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchMaxBytes(s.batchBytes), kgo.BrokerMaxWriteBytes(1<<30), kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ManualFlushing())
	if err != nil {
		return err
	}
	defer client.Close()
	values := slices.Repeat([][]byte{s.within()}, s.messages)
	if s.past != nil {
		values = slices.Insert(values, 0, s.past())
	}
	var produced kgo.FirstErrPromise
	for i, value := range values {
		client.Produce(context.Background(), &kgo.Record{Value: value, Partition: int32(i % s.partitions)}, produced.Promise())
	}
	if err := client.Flush(context.Background()); err != nil {
		return err
	}
	return produced.Err()
}
