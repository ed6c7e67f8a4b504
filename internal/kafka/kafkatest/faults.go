package kafkatest

import (
	"encoding/binary"
	"hash/crc32"
	"net/netip"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// override answers the requests of one kind for which answer gives a response, until end is called.
func (c *Cluster) override(key kmsg.Key, answer func(kmsg.Request) kmsg.Response) (end func()) {
	var ended atomic.Bool
	c.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		if ended.Load() {
			return nil, nil, false
		}
		response := answer(request)
		return response, nil, response != nil
	})
	return func() { ended.Store(true) }
}

// LoseLeader says that partition 1, of a topic's two, has no leader.
func (c *Cluster) LoseLeader(topic string) (mend func()) {
	address := netip.MustParseAddrPort(c.Address())
	return c.override(kmsg.Metadata, func(request kmsg.Request) kmsg.Response {
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.Brokers = []kmsg.MetadataResponseBroker{{Host: address.Addr().String(), Port: int32(address.Port())}}
		response.Topics = []kmsg.MetadataResponseTopic{{Topic: &topic, Partitions: []kmsg.MetadataResponseTopicPartition{
			{Partition: 0}, {Partition: 1, Leader: -1, ErrorCode: kerr.LeaderNotAvailable.Code},
		}}}
		return response
	})
}

// RefuseOnce fails the next request to produce, which must be for a topic's first partition.
func (c *Cluster) RefuseOnce(topic string, refusal *kerr.Error) {
	c.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: topic, Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: refusal.Code}}}}
		return response, nil, true
	})
}

// A Batch is a record batch as Kafka stores it. kfake cannot make these: its transaction markers
// lack the value that Kafka's have, and that sarama reads.
type Batch struct {
	Records []*kgo.Record
	// Compacted is how many more records it once ended with.
	Compacted int32
	// Producer is set within a transaction, which a batch with only Commit or Abort ends.
	Producer      int64
	Commit, Abort bool
	Corrupt       bool
}

func (b Batch) offsets() int64 {
	if b.Commit || b.Abort {
		return 1
	}
	return int64(len(b.Records)) + int64(b.Compacted)
}

func (b Batch) encode(first int64) []byte {
	const transactional, control = 1 << 4, 1 << 5
	batch := kmsg.RecordBatch{FirstOffset: first, Magic: 2, LastOffsetDelta: int32(b.offsets() - 1), ProducerID: -1}
	if b.Producer != 0 {
		batch.ProducerID, batch.Attributes = b.Producer, transactional
	}
	if b.Commit || b.Abort {
		key := make([]byte, 4)
		if b.Commit {
			key[3] = 1
		}
		b.Records, batch.Attributes = []*kgo.Record{{Key: key, Value: make([]byte, 6)}}, transactional|control
	}
	for i, r := range b.Records {
		record := kmsg.Record{OffsetDelta: int32(i), Key: r.Key, Value: r.Value}
		for _, h := range r.Headers {
			record.Headers = append(record.Headers, kmsg.Header{Key: h.Key, Value: h.Value})
		}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records, batch.NumRecords = record.AppendTo(batch.Records), batch.NumRecords+1
	}
	encoded := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[8:], uint32(len(encoded)-12))
	binary.BigEndian.PutUint32(encoded[17:], crc32.Checksum(encoded[21:], crc32.MakeTable(crc32.Castagnoli)))
	if b.Corrupt {
		encoded[len(encoded)-1] ^= 1
	}
	return encoded
}

// Serve fills an empty topic with messages that say "filler", and answers fetches of those with the
// batches given for each partition, until end is called.
func (c *Cluster) Serve(topic string, partitions ...[]Batch) (end func()) {
	var filler []*kgo.Record
	for partition, batches := range partitions {
		for _, batch := range batches {
			for range batch.offsets() {
				filler = append(filler, &kgo.Record{Topic: topic, Partition: int32(partition), Value: []byte("filler")})
			}
		}
	}
	c.Produce(filler...)
	return c.override(kmsg.Fetch, func(request kmsg.Request) kmsg.Response {
		fetch, served, found := request.(*kmsg.FetchRequest), kmsg.FetchResponseTopic{Topic: topic}, false
		if len(fetch.Topics) != 1 || fetch.Topics[0].Topic != topic {
			return nil
		}
		for _, asked := range fetch.Topics[0].Partitions {
			part := fetchFrom(partitions[asked.Partition], asked, fetch.IsolationLevel == 1)
			served.Partitions, found = append(served.Partitions, part), found || len(part.RecordBatches) > 0
		}
		if !found {
			return nil
		}
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{served}
		return response
	})
}

func fetchFrom(batches []Batch, asked kmsg.FetchRequestTopicPartition, readCommitted bool) kmsg.FetchResponseTopicPartition {
	part := kmsg.NewFetchResponseTopicPartition()
	part.Partition, part.RecordBatches = asked.Partition, []byte{}
	began, offset := map[int64]int64{}, int64(0)
	for _, batch := range batches {
		if _, open := began[batch.Producer]; !open {
			began[batch.Producer] = offset
		}
		if batch.Abort && readCommitted && offset >= asked.FetchOffset {
			part.AbortedTransactions = append(part.AbortedTransactions,
				kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: batch.Producer, FirstOffset: began[batch.Producer]})
		}
		if batch.Commit || batch.Abort {
			delete(began, batch.Producer)
		}
		if offset+batch.offsets() > asked.FetchOffset && len(part.RecordBatches) < int(asked.PartitionMaxBytes) {
			part.RecordBatches = append(part.RecordBatches, batch.encode(offset)...)
		}
		offset += batch.offsets()
	}
	part.HighWatermark, part.LastStableOffset = offset, offset
	return part
}
