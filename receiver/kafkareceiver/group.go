package kafkareceiver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/fresnel/fresnel/internal/kafka"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/internal/sleep"
)

// What a failure means, for the log and the component's status.
const (
	troubleJoining = "Cannot read from Kafka; trying again"
	troubleTopics  = "A topic cannot be read yet; waiting for it"
	troubleLeader  = "A partition has no leader; the others are read meanwhile"
	troubleReading = "Kafka failed a fetch or a commit; trying again"
	troublePushed  = "Messages cannot be delivered for now; their partition is paused, and its offset stays"
)

// sarama's buffer for each partition counts messages, and one of OTLP's is a whole request.
const (
	bufferedRecords  = 64
	bufferedRequests = 8
	// bufferedBytes is as much as a buffer may hold. Larger messages pause their partition until it is empty.
	bufferedBytes = 32 << 20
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
			sleep.For(ctx, rejoinPause)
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
		sleep.For(ctx, rejoinPause)
		return nil
	}
	group, err := sarama.NewConsumerGroupFromClient(r.cfg.GroupID, client)
	if err != nil {
		return err
	}

	m := &member[T]{kafkaReceiver: r, group: group, client: client, subscribed: topics}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer group.Close() // which leaves the group, and ends the errors
	current, leave := context.WithCancel(ctx)
	defer leave()
	helpers.Go(func() { m.watch(current, missing != nil); leave() })
	helpers.Go(func() {
		for err := range group.Errors() {
			r.noteError(err)
		}
	})
	for current.Err() == nil {
		began := time.Now()
		if err := group.Consume(current, topics, m); err != nil && current.Err() == nil {
			r.health.Report(troubleJoining, err)
			if kafka.IsTopicError(err) || errors.Is(err, errStale) {
				leave()
			}
		}
		sleep.For(ctx, rejoinPause-time.Since(began))
	}
	if ctx.Err() == nil && r.cfg.GroupInstanceID != "" {
		m.resign()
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

// watch keeps the lag fresh, and returns when the subscription or its assignment is out of date.
func (m *member[T]) watch(ctx context.Context, missing bool) {
	for resolved, whole := time.Now(), time.Now(); sleep.For(ctx, watchInterval); {
		m.telemetry.askForEnds(ctx, m.client)
		if !m.readFailed.Swap(false) {
			m.health.Report(troubleReading, nil)
		}
		m.health.Report(troubleLeader, m.checkLeaders())
		if m.cfg.GroupInstanceID == "" || !m.hasOrphans() {
			whole = time.Now()
		} else if time.Since(whole) > m.cfg.ShutdownTimeout+2*watchInterval { // a partition has no owner while it moves, too
			return
		}
		if !missing && time.Since(resolved) < m.cfg.Client.Metadata.RefreshInterval {
			continue
		}
		resolved = time.Now()
		if now, _, err := m.topics.resolve(m.client); err == nil && !slices.Equal(now, m.subscribed) {
			return
		}
	}
}

// checkLeaders names a partition that has none. sarama waits for one in silence, and without asking.
func (m *member[T]) checkLeaders() error {
	for _, topic := range m.subscribed {
		partitions, _ := m.client.Partitions(topic) // a topic's own troubles are told elsewhere
		if i := slices.IndexFunc(partitions, func(p int32) bool { return m.client.PartitionNotReadable(topic, p) }); i >= 0 {
			return errors.Join(fmt.Errorf("topic %s, partition %d", topic, partitions[i]), m.client.RefreshMetadata(m.subscribed...))
		}
	}
	return nil
}

func (r *kafkaReceiver[T]) noteError(err error) {
	if errors.Is(err, sarama.ErrOffsetOutOfRange) {
		return // the partition's next claim tells of it
	}
	if failure, ok := errors.AsType[*sarama.ConsumerError](err); ok && isDamage(err) {
		r.suspect(failure)
	}
	r.readFailed.Store(true)
	r.health.Report(troubleReading, err)
}

// member is the receiver while it has one client and one set of topics.
type member[T any] struct {
	*kafkaReceiver[T]
	group      sarama.ConsumerGroup
	client     sarama.Client
	subscribed []string
	latest     sarama.ConsumerGroupSession // only for the goroutine that calls Consume
}

func (m *member[T]) Setup(session sarama.ConsumerGroupSession) error {
	m.latest = session
	err := m.checkClaims(session)
	m.health.Report(troubleJoining, err)
	return err
}

func (*member[T]) Cleanup(sarama.ConsumerGroupSession) error { return nil }
