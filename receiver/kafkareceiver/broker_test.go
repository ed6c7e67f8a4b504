package kafkareceiver

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/fresnel/fresnel/internal/kafka/kafkatest"
)

// broker is a cluster that has the default topic for logs.
type broker struct {
	*kafkatest.Cluster
	t     *testing.T
	admin *kgo.Client
}

// newBroker also makes the test parallel, since most of its time goes to waiting.
func newBroker(t *testing.T, partitions int32, options ...kfake.Opt) *broker {
	t.Parallel()
	cluster := kafkatest.New(t, append(options, kfake.SeedTopics(partitions, topic))...)
	return &broker{cluster, t, cluster.Client()}
}

func numbered(prefix string, count int) (bodies []string) {
	for i := range count {
		bodies = append(bodies, fmt.Sprintf("%s%04d", prefix, i))
	}
	return bodies
}

func messagesOf[V string | []byte](partition int32, values ...V) (records []*kgo.Record) {
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)})
	}
	return records
}

func (b *broker) send(partition int32, values ...string) {
	b.Produce(messagesOf(partition, values...)...)
}

func (b *broker) createTopic(name string) {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 1, ReplicationFactor: 1}}
	response, err := request.RequestWith(b.t.Context(), b.admin)
	require.NoError(b.t, err)
	require.Zero(b.t, response.Topics[0].ErrorCode)
}

// expire removes the messages of partition 0 before an offset.
func (b *broker) expire(offset int64) {
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}}}
	_, err := request.RequestWith(b.t.Context(), b.admin)
	require.NoError(b.t, err)
}

// committed is -1 while the group has no offset.
func (b *broker) committed(partition int32) int64 {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics = group, []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: []int32{partition}}}
	response, err := request.RequestWith(b.t.Context(), b.admin)
	if !assert.NoError(b.t, err) || len(response.Topics) == 0 {
		return -1
	}
	return response.Topics[0].Partitions[0].Offset
}

func (b *broker) awaitCommit(partition int32, offset int64) {
	b.t.Helper()
	eventually(b.t, fmt.Sprintf("partition %d is committed at %d", partition, offset), func() bool { return b.committed(partition) == offset })
}

// observe shows each request of one kind to see, and leaves the answer to the cluster.
func (b *broker) observe(key kmsg.Key, see func(kmsg.Request)) {
	b.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		see(request)
		return nil, nil, false
	})
}
