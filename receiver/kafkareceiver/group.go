package kafkareceiver

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/fresnel/fresnel/internal/kafka/producer"
	"github.com/fresnel/fresnel/internal/signal"
)

// What a failure means, for the log and the component's status.
const (
	troubleJoining = "Cannot read from Kafka; trying again"
	troubleTopics  = "A topic cannot be read yet; waiting for it"
	troubleReading = "Kafka failed a fetch or a commit; trying again"
	troublePushed  = "Messages cannot be delivered for now; their partition is paused, and its offset stays"
)

// sarama's buffer for each partition counts messages, and one of OTLP's is a whole request.
const (
	bufferedRecords  = 64
	bufferedRequests = 8
)

var (
	rejoinPause = time.Second
	// watchInterval is how often the ends of partitions, and topics that are missing, are asked for.
	watchInterval = 5 * time.Second
)

// run keeps the receiver in its group until ctx ends.
func (r *kafkaReceiver[T]) run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := r.connect(ctx); err != nil && ctx.Err() == nil {
			r.health.Report(troubleJoining, err)
			sleep(ctx, rejoinPause)
		}
	}
}

// connect runs one client until the topics change, or ctx ends. A new client for each set of topics
// keeps sarama from asking for a deleted one for ever.
func (r *kafkaReceiver[T]) connect(ctx context.Context) error {
	client, err := r.cluster.NewClient(r.tune)
	if err != nil {
		return err
	}
	defer client.Close()
	topics, missing, err := r.topics.resolve(client)
	if err != nil {
		return err
	}
	r.health.Report(troubleTopics, missing)
	if len(topics) == 0 {
		r.health.Report(troubleJoining, nil)
		sleep(ctx, rejoinPause)
		return nil
	}
	group, err := sarama.NewConsumerGroupFromClient(r.cfg.GroupID, client)
	if err != nil {
		return err
	}

	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer group.Close() // which leaves the group, and ends the errors
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	helpers.Go(func() { r.watch(ctx, client, topics, missing != nil); leave() })
	helpers.Go(func() {
		for err := range group.Errors() {
			r.noteError(err)
		}
	})
	for ctx.Err() == nil {
		began := time.Now()
		if err := group.Consume(ctx, topics, &member[T]{r, group, client}); err != nil && ctx.Err() == nil {
			r.health.Report(troubleJoining, err)
			if producer.IsTopicError(err) {
				return nil
			}
		}
		sleep(ctx, rejoinPause-time.Since(began))
	}
	return nil
}

func (r *kafkaReceiver[T]) tune(conf *sarama.Config) {
	r.cfg.tune(conf)
	if conf.ChannelBufferSize = bufferedRecords; r.encoding == signal.Proto || r.encoding == signal.JSON {
		conf.ChannelBufferSize = bufferedRequests
	}
	// Each signal is a member of its own, and two with one id would fence each other.
	if id := &conf.Consumer.Group.InstanceId; *id != "" {
		*id += "-" + r.signal.Name
	}
}

// watch keeps the lag fresh, and returns when the topics are no longer those subscribed to.
func (r *kafkaReceiver[T]) watch(ctx context.Context, client sarama.Client, topics []string, missing bool) {
	for resolved := time.Now(); sleep(ctx, watchInterval); {
		r.telemetry.askForEnds(ctx, client)
		if !r.readFailed.Swap(false) {
			r.health.Report(troubleReading, nil)
		}
		if !missing && time.Since(resolved) < r.cfg.Client.Metadata.RefreshInterval {
			continue
		}
		resolved = time.Now()
		if now, _, err := r.topics.resolve(client); err == nil && !slices.Equal(now, topics) {
			return
		}
	}
}

func (r *kafkaReceiver[T]) noteError(err error) {
	if errors.Is(err, sarama.ErrOffsetOutOfRange) {
		return // the partition's next claim tells of it
	}
	r.readFailed.Store(true)
	r.health.Report(troubleReading, err)
}

// sleep reports whether ctx outlived the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// member is the receiver within one session of the group.
type member[T any] struct {
	*kafkaReceiver[T]
	group  sarama.ConsumerGroup
	client sarama.Client
}

func (m *member[T]) Setup(sarama.ConsumerGroupSession) error {
	m.health.Report(troubleJoining, nil)
	return nil
}

func (*member[T]) Cleanup(sarama.ConsumerGroupSession) error { return nil }
