package kafkareceiver

import (
	"context"
	"iter"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"golang.org/x/sync/semaphore"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/health"
	"github.com/fresnel/fresnel/internal/kafka"
	"github.com/fresnel/fresnel/internal/kafka/letters"
	"github.com/fresnel/fresnel/internal/kafka/producer"
	"github.com/fresnel/fresnel/internal/signal"
)

// leaveTimeout is for the last commit and the goodbye to the group, after the calls in flight.
var leaveTimeout = 5 * time.Second

// kafkaReceiver is the receiver for one signal: one member of the group.
type kafkaReceiver[T any] struct {
	set       receiver.Settings
	cfg       *Config
	signal    *signal.Signal[T]
	encoding  string
	topics    *subscription
	report    *receiverhelper.ObsReport
	telemetry *telemetry
	inFlight  *semaphore.Weighted
	memory    *semaphore.Weighted // taken after inFlight

	consume func(ctx context.Context, batch T, items int) error
	// decoder gives a function that adds one message to a batch, or leaves the batch as it was.
	decoder func(ctx context.Context, batch T) func(*sarama.ConsumerMessage) error
	// weigh estimates what a message takes once decoded, or says why it must not be.
	weigh func(message []byte) (int64, error)
	// tell gives the event for some dead letters and their items. Only logs have it.
	tell func(ctx context.Context, letters []deadletter.Letter, held T) T
	// unsealed gives the resources that can change without breaking a checksum.
	unsealed func(T) iter.Seq[pcommon.Resource]

	avro     *avroSchemas // or nil
	cluster  *kafka.Cluster
	producer *producer.Producer // for dead letters
	box      *deadletter.Box
	health   *health.Reporter
	stop     context.CancelFunc
	stopped  chan struct{}
	stuck    stuckCount
	// readFailed is whether a fetch or a commit failed since watch last looked.
	readFailed atomic.Bool
}

func newReceiver[T any](set receiver.Settings, cfg *Config, s *signal.Signal[T], own SignalConfig) (r *kafkaReceiver[T], err error) {
	r = &kafkaReceiver[T]{
		set: set, cfg: cfg, signal: s, encoding: own.Encoding, inFlight: semaphore.NewWeighted(int64(cfg.Batch.MaxInFlight)),
		memory: semaphore.NewWeighted(int64(cfg.Batch.Memory)), unsealed: s.Resources,
	}
	r.decoder, r.weigh = r.otlpDecoder, r.weighOTLP
	if r.topics, err = newSubscription(own, cfg.DeadLetter.Topic); err != nil {
		return nil, err
	}
	if r.report, err = receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{ReceiverID: set.ID, Transport: "kafka", ReceiverCreateSettings: set}); err != nil {
		return nil, err
	}
	r.telemetry, err = newTelemetry(set, s.Name)
	return r, err
}

// Start connects in the background, so that a collector comes up while Kafka is away.
func (r *kafkaReceiver[T]) Start(ctx context.Context, host component.Host) (err error) {
	if r.encoding == encodingAvro {
		if r.avro, err = newAvroSchemas(ctx, r.cfg); err != nil {
			return err
		}
	}
	if r.cluster, err = kafka.NewCluster(ctx, &r.cfg.Client, host.GetExtensions()); err != nil {
		return err
	}
	r.producer = producer.New(r.cluster, producer.DefaultConfig().ForLetters(), producer.HasherSarama)
	from := deadletter.Note{Component: "receivers::" + r.set.ID.String(), Signal: r.signal.Name, Encoding: r.encoding}
	r.box = letters.NewBox(r.cfg.DeadLetter, r.producer, from, r.set.Logger)
	r.health = health.New(r.set.Logger, host)

	ctx, r.stop = context.WithCancel(context.Background())
	r.stopped = make(chan struct{})
	go func() {
		defer close(r.stopped)
		r.run(ctx)
	}()
	return r.telemetry.watchLag()
}

// Shutdown lets the calls in flight end, commits what was accepted, and leaves the group.
func (r *kafkaReceiver[T]) Shutdown(ctx context.Context) error {
	if r.stop == nil {
		return nil
	}
	r.stop()
	ctx, cancel := context.WithTimeout(ctx, r.cfg.ShutdownTimeout+leaveTimeout)
	defer cancel()
	select {
	case <-r.stopped:
	case <-ctx.Done(): // nothing interrupts sarama's retries, but they fail once the connections are cut
	}
	r.cluster.Cut()
	r.producer.Close()
	r.avro.close()
	r.telemetry.Shutdown()
	return nil
}
