package producer

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"

	"github.com/fresnel/fresnel/internal/kafka"
	"github.com/fresnel/fresnel/internal/kafka/kafkatest"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m,
		goleak.IgnoreTopFunction("github.com/rcrowley/go-metrics.(*meterArbiter).tick"),       // one for the whole process
		goleak.IgnoreAnyFunction("github.com/eapache/go-resiliency/breaker.(*Breaker).timer"), // it ends by itself after ten seconds
	)
}

type tweak func(*kafka.ClientConfig, *Config)

func open(t *testing.T, broker *kafkatest.Cluster, tweaks ...tweak) *Producer {
	client, cfg := kafka.DefaultClientConfig(), DefaultConfig()
	client.Brokers, client.Metadata.Retry.Backoff = []string{broker.Address()}, time.Millisecond
	for _, tweak := range tweaks {
		tweak(&client, &cfg)
	}
	cluster, err := kafka.NewCluster(t.Context(), &client, nil)
	require.NoError(t, err)
	p := New(cluster, cfg, HasherSarama)
	t.Cleanup(func() {
		cluster.Cut()
		p.Close()
	})
	return p
}

func repeat(topic string, n int) []Message {
	return slices.Repeat([]Message{{Topic: topic, Value: []byte("value")}}, n)
}

// answer makes the broker fail the next request for the first partition of "a".
func answer(broker *kafkatest.Cluster, refusal *kerr.Error, seen func(batch []byte)) {
	broker.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		seen(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records)
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: "a", Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: refusal.Code}}}}
		return response, nil, true
	})
}

func TestWhatIsOnTheWire(t *testing.T) {
	type wire struct {
		acks        int16
		idempotent  bool
		compression sarama.CompressionCodec
	}
	for want, with := range map[wire]tweak{
		{-1, true, sarama.CompressionZSTD}:   func(*kafka.ClientConfig, *Config) {},
		{-1, true, sarama.CompressionLZ4}:    func(client *kafka.ClientConfig, _ *Config) { client.ProtocolVersion = "2.0.0" },
		{-1, true, sarama.CompressionSnappy}: func(_ *kafka.ClientConfig, c *Config) { c.Compression = "snappy" },
		{1, false, sarama.CompressionGZIP}:   func(_ *kafka.ClientConfig, c *Config) { c.RequiredAcks, c.Compression = 1, "gzip" },
		{0, false, sarama.CompressionNone}:   func(_ *kafka.ClientConfig, c *Config) { c.RequiredAcks, c.Compression = 0, "none" },
		{-1, true, sarama.CompressionNone}: func(_ *kafka.ClientConfig, c *Config) {
			c.RequiredAcks, c.Compression = 0, "none"
			*c = c.ForLetters()
		},
	} {
		broker, got := kafkatest.New(t, kfake.SeedTopics(1, "a")), make(chan wire, 1)
		broker.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			broker.DropControl()
			var batch kmsg.RecordBatch
			produce := request.(*kmsg.ProduceRequest)
			assert.NoError(t, batch.ReadFrom(produce.Topics[0].Partitions[0].Records))
			got <- wire{produce.Acks, batch.ProducerID >= 0, sarama.CompressionCodec(batch.Attributes & 7)}
			return nil, nil, false
		})
		require.Nil(t, open(t, broker, with).Send(t.Context(), repeat("a", 1)))
		assert.Equal(t, want, <-got)
	}
}

func TestARetryKeepsItsSequence(t *testing.T) {
	broker, batches := kafkatest.New(t, kfake.SeedTopics(1, "a")), make(chan []byte, 2)
	for range 2 {
		answer(broker, kerr.NotEnoughReplicasAfterAppend, func(batch []byte) { batches <- batch })
	}
	require.Nil(t, open(t, broker).Send(t.Context(), repeat("a", 1)))
	assert.Equal(t, <-batches, <-batches, "only then can a broker drop the double")
	assert.Equal(t, 1, broker.Size("a"))
}

func TestOnlyAMessageThatIsTooLargeAloneFails(t *testing.T) {
	broker := kafkatest.New(t, kfake.SeedTopics(1, "a"), kfake.BrokerConfigs(map[string]string{"message.max.bytes": "10000"}))
	messages, random := repeat("a", 50), rand.NewChaCha8([32]byte{})
	for i := range messages {
		messages[i].Value = make([]byte, 1000+map[int]int{10: 8000, 20: 10_000, 30: 100_000}[i])
		_, _ = random.Read(messages[i].Value) // it never fails
	}
	p := open(t, broker, func(_ *kafka.ClientConfig, c *Config) { c.MaxMessageBytes = 100_000 })
	outcomes := p.Send(t.Context(), messages)
	require.Len(t, outcomes, 50)
	for i, err := range outcomes {
		if limit := map[int]string{20: "max.message.bytes of the topic a", 30: "producer::max_message_bytes"}[i]; limit != "" {
			require.ErrorIs(t, err, ErrTooLarge)
			require.ErrorContains(t, err, limit)
		} else {
			require.NoError(t, err)
		}
	}
	assert.Equal(t, 48, broker.Size("a"))
	assert.Less(t, p.Fits(), 10_000)
}

func TestEachTopicSpreadsOverAllItsPartitions(t *testing.T) {
	broker := kafkatest.New(t, kfake.SeedTopics(2, "a", "b"))
	p := open(t, broker)
	for range 2 {
		require.Nil(t, p.Send(t.Context(), append(repeat("a", runMessages), repeat("b", runMessages)...)))
	}
	require.Nil(t, p.Send(t.Context(), repeat("a", 2*runMessages)))
	for topic, each := range map[string]int{"a": 2 * runMessages, "b": runMessages} {
		require.Len(t, broker.PartitionInfos(topic), 2)
		for _, partition := range broker.PartitionInfos(topic) {
			assert.EqualValues(t, each, partition.HighWatermark, topic)
		}
	}
}

func TestAPartitionWithNoLeaderIsAvoided(t *testing.T) {
	broker := kafkatest.New(t, kfake.SeedTopics(2, "a"))
	broker.LoseLeader("a")
	require.Nil(t, open(t, broker).Send(t.Context(), repeat("a", 2*runMessages)))
	assert.Equal(t, 2*runMessages, broker.Size("a"))
}

func TestAPartitionWithNoLeaderFailsNoRetryOfAnother(t *testing.T) {
	broker := kafkatest.New(t, kfake.SeedTopics(2, "a"))
	broker.LoseLeader("a")
	broker.RefuseOnce("a", kerr.NotLeaderForPartition)
	require.Nil(t, open(t, broker, func(_ *kafka.ClientConfig, c *Config) { c.RequiredAcks = 1 }).Send(t.Context(), repeat("a", 1)))
	assert.Equal(t, 1, broker.Size("a"))
}

// A client connects to nothing until it is used.
func TestTheDefaultsSuitTheProtocolThatSaramaSpeaksToEventHubs(t *testing.T) {
	p := open(t, kafkatest.New(t), func(client *kafka.ClientConfig, _ *Config) {
		client.Brokers = []string{"logs.servicebus.windows.net.invalid:9093"}
	})
	p.cluster.Cut()
	client, err := p.cluster.NewClient(p.cfg.tune)
	require.NoError(t, err)
	defer client.Close()
	assert.NoError(t, client.Config().Validate(), "sarama checks this before each connection")
}

func TestMissingTopicsAreAskedForTogether(t *testing.T) {
	broker := kafkatest.New(t, kfake.SeedTopics(1, "a"))
	var most atomic.Int64
	broker.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		most.Store(max(most.Load(), int64(len(request.(*kmsg.MetadataRequest).Topics))))
		return nil, nil, false
	})
	var messages []Message
	for i := range 100 {
		messages = append(messages, Message{Topic: fmt.Sprint("missing", i)})
	}
	outcomes := open(t, broker).Send(t.Context(), append(messages, repeat("a", 1)...))
	require.Len(t, outcomes, 101)
	for _, err := range outcomes[:100] {
		require.True(t, kafka.IsTopicError(err), err)
	}
	require.NoError(t, outcomes[100])
	assert.Greater(t, most.Load(), int64(1))
}

func TestRefusalsThatAreTheTopics(t *testing.T) {
	for refusal, want := range map[*kerr.Error]bool{kerr.TopicAuthorizationFailed: true, kerr.InvalidRecord: true, kerr.UnknownServerError: false} {
		broker := kafkatest.New(t, kfake.SeedTopics(1, "a"))
		broker.RefuseOnce("a", refusal)
		p := open(t, broker)
		outcomes := p.Send(t.Context(), repeat("a", 1))
		require.Len(t, outcomes, 1)
		assert.Equal(t, want, kafka.IsTopicError(outcomes[0]), outcomes[0])
		assert.Nil(t, p.Send(t.Context(), repeat("a", 1)))
	}
}

func TestNothingIsSentForACallerThatHasLeft(t *testing.T) {
	broker := kafkatest.New(t, kfake.SeedTopics(1, "a"))
	p := open(t, broker)
	ctx, leave := context.WithCancel(t.Context())
	leave()
	outcomes := p.Send(ctx, repeat("a", 100))
	require.Len(t, outcomes, 100)
	require.ErrorIs(t, outcomes[99], context.Canceled)
	p.Close()
	assert.Zero(t, broker.Size("a"))
}
