package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/fresnel/fresnel/test/harness"
)

const writerConfig = `
extensions:
  state: {url: ./state.db}
receivers:
  kafka: {brokers: [%q], group_id: %s, logs: {topics: [%[2]s], encoding: %s}%s}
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

// sparseSchema makes eight values of each byte.
var sparseSchema = `{"type":"array","items":{"type":"record","name":"r","fields":[{"name":"n","type":"int"}` + numbered(6, `,{"name":"f#","type":"null"}`) + "]}}"

// sparseAvro is in Confluent's framing, with the schema 1.
func sparseAvro(items int) []byte {
	return append(binary.AppendVarint([]byte{0, 0, 0, 0, 1}, int64(items)), make([]byte, items+1)...)
}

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
		name: "others' Avro of a million values in 124 KB", encoding: "avro", messages: 64, records: 1, partitions: 4, batchBytes: 24 * mib,
		within: func() []byte { return sparseAvro(124_000) }, past: func() []byte { return sparseAvro(126_000) },
	},
	{
		name: "OTLP messages of 63 MiB", encoding: "otlp_proto", messages: 4, records: 1, partitions: 1, batchBytes: 64 * mib,
		within: func() []byte { return recordOfSize(63 * mib) },
	},
	{
		name: "a record batch that expands to 200 MiB", encoding: "text", messages: 200, records: 1, partitions: 1, batchBytes: 256 * mib,
		within: func() []byte { return bytes.Repeat([]byte("x"), mib) },
	},
}

// A letterStrain has `fresnel replay` empty a dead-letter topic, of one partition.
type letterStrain struct {
	name            string
	letters         int
	key, value      int    // sizes
	to              string // the topic that they name
	prints, refusal string
}

var letterStrains = []letterStrain{
	{name: "replay: a topic of 100 letters of 23 MiB", letters: 100, value: 23 * mib, to: "mended", prints: "sent: 100, left: 0"},
	{name: "replay: the same, as their keys", letters: 100, key: 23 * mib, to: "mended", prints: "sent: 100, left: 0"},
	{name: "replay: a million empty letters", letters: 1_000_000, to: "mended", prints: "sent: 1000000, left: 0"},
	{name: "replay: 20 letters of 63 MiB that are left", letters: 20, value: 63 * mib, to: "no good", prints: "sent: 0, left: 20", refusal: "left"},
}

// kafkaLimits gives the peak memory of a writer, and of a replay, at the limits of what they read.
func (b bench) kafkaLimits() error {
	return withBroker(65*mib, func(broker *harness.Kafka) error {
		for i, s := range kafkaStrains {
			b.try(s.name, small, func() (usage, error) { return b.read(s, broker, fmt.Sprint("strain-", i)) })
		}
		for i, s := range letterStrains {
			b.try(s.name, small, func() (usage, error) { return b.replay(s, broker, fmt.Sprint("letters-", i)) })
		}
		return nil
	})
}

func (b bench) read(s kafkaStrain, broker *harness.Kafka, topic string) (usage, error) {
	values, records := slices.Repeat([][]byte{s.within()}, s.messages), s.messages*s.records
	if s.past != nil {
		values, records = slices.Insert(values, 0, s.past()), records+1 // the event about its dead letter
	}
	err := fill(broker, topic, s.batchBytes, len(values), func(i int) *kgo.Record { return &kgo.Record{Value: values[i], Partition: int32(i % s.partitions)} })
	if err != nil {
		return usage{}, err
	}
	settings := ""
	if s.encoding == "avro" {
		registry := srfake.New()
		defer registry.Close()
		registry.SeedSchema("others-value", 1, 1, sr.Schema{Schema: sparseSchema})
		settings = fmt.Sprintf(", schema_registry: {url: %q}", registry.URL())
	}
	p := pipeline{config: fmt.Sprintf(writerConfig, broker.Address, topic, s.encoding, settings)}
	return b.runIn(small, trial{pipeline: p, records: records, offer: func(string) error { return nil }})
}

func (b bench) replay(s letterStrain, broker *harness.Kafka, topic string) (usage, error) {
	key, value := make([]byte, s.key), make([]byte, s.value)
	note := []kgo.RecordHeader{{Key: "fresnel.dead_letter", Value: fmt.Appendf(nil, `{"version":1,"component":"exporters::kafka","signal":"logs","encoding":"avro","reason":"too_large","topic":%q}`, s.to)}}
	err := fill(broker, topic, int32(mib+s.key+s.value), s.letters, func(int) *kgo.Record { return &kgo.Record{Key: key, Value: value, Headers: note} })
	if err != nil {
		return usage{}, err
	}
	site, err := b.newSite()
	if err != nil {
		return usage{}, err
	}
	defer site.remove()
	return site.run(ordeal{args: []string{"replay", "--brokers", broker.Address, "--from-topic", topic}, prints: s.prints, refusal: s.refusal})
}

func fill(broker *harness.Kafka, topic string, batchBytes int32, messages int, message func(int) *kgo.Record) error {
	if err := broker.CreateTopics(topic); err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Address), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchMaxBytes(batchBytes), kgo.BrokerMaxWriteBytes(1<<30), kgo.ProducerBatchCompression(kgo.ZstdCompression()),
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(messages))
	if err != nil {
		return err
	}
	defer client.Close()
	var produced kgo.FirstErrPromise
	for i := range messages {
		client.Produce(context.Background(), message(i), produced.Promise())
	}
	if err := client.Flush(context.Background()); err != nil {
		return err
	}
	return produced.Err()
}
