package kafkareceiver

import (
	"context"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
)

func TestMessagesAreDecodedOnlyAsMemoryAllows(t *testing.T) {
	b := newBroker(t, 1)
	fits, never := protoOf(t, logsOf(make([]string, 3000)...)), protoOf(t, logsOf(make([]string, 6000)...))
	b.Produce(messagesOf(0, fits, fits, never, fits)...)
	r := b.rig("batch: {max_messages: 4, timeout: 1h, memory: 1MiB}")
	r.decide = func(_ context.Context, bodies []string) error {
		assert.LessOrEqual(t, len(bodies), 3000)
		return nil
	}
	r.start()
	b.awaitCommit(0, 4)
	assert.Len(t, r.bodies(), 9000)
	require.Len(t, r.letters(), 1)
	assert.Equal(t, never, string(r.letters()[0].Value))
	assert.Contains(t, r.letters()[0].Error, "would take about 2 MiB, and batch::memory is 1.0 MiB")
}

func TestJSONIsBoundedByItsValuesAndNotItsCommas(t *testing.T) {
	weigh := plainWeigher(encodingJSON)
	for _, dense := range []string{
		"[" + strings.Repeat("0,", mostValues) + "0]",
		"[" + strings.Repeat("[[[[]]]],", mostValues/4) + "0]",
		"{" + strings.Repeat(`"":0,`, mostValues/2) + `"":0}`,
	} {
		_, err := weigh([]byte(dense))
		require.ErrorContains(t, err, "over 1000000 keys and values", dense[:20])
	}
	_, err := weigh([]byte(`"` + strings.Repeat("0,", mostValues) + `"`))
	require.NoError(t, err)
}

// buffered is a claim and its group, of which gather needs only the buffer and the pause.
type buffered struct {
	sarama.ConsumerGroupClaim
	sarama.ConsumerGroup
	messages chan *sarama.ConsumerMessage
	paused   bool
}

func (b *buffered) Messages() <-chan *sarama.ConsumerMessage { return b.messages }
func (*buffered) Topic() string                              { return topic }
func (*buffered) Partition() int32                           { return 0 }
func (b *buffered) Pause(map[string][]int32)                 { b.paused = true }
func (b *buffered) Resume(map[string][]int32)                { b.paused = false }

func TestALargeMessagePausesItsPartitionUntilTheBufferIsEmpty(t *testing.T) {
	claim, cfg := &buffered{messages: make(chan *sarama.ConsumerMessage, bufferedRecords)}, defaultConfig().(*Config)
	cfg.Batch.MaxMessages = 1
	p := &partition[plog.Logs]{
		member: &member[plog.Logs]{kafkaReceiver: &kafkaReceiver[plog.Logs]{cfg: cfg}, group: claim},
		claim:  claim, position: &position{suspected: make(chan struct{}, 1)},
	}
	for _, size := range []int{500 << 10, 600 << 10, 1} {
		claim.messages <- &sarama.ConsumerMessage{Value: make([]byte, size)}
	}
	p.position.suspected <- struct{}{} // ends the wait for a fourth
	var paused []bool
	for range 4 {
		p.gather()
		paused = append(paused, claim.paused)
	}
	assert.Equal(t, []bool{false, true, true, false}, paused)
}
