package producer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/IBM/sarama"
)

// alone is the batch size of the lane that gives each message a request of its own.
const alone = -1

// A lane is one sarama producer, whose batch size is fixed for its life.
type lane struct {
	owner  *Producer
	batch  int
	users  sync.WaitGroup // goroutines that may still send
	failed atomic.Bool

	connecting, starting sync.Once
	client               sarama.Client
	producer             sarama.AsyncProducer
	clientErr, startErr  error
	settling             sync.WaitGroup
}

func (l *lane) send(ctx context.Context, tickets []*ticket) {
	topics := map[string]error{}
	for _, t := range tickets {
		err, known := topics[t.message.Topic]
		if !known {
			err = l.prepare(t.message.Topic)
			topics[t.message.Topic] = err
		}
		if err == nil {
			select {
			case l.producer.Input() <- &t.message:
				continue
			case <-ctx.Done():
				err = fmt.Errorf("%w: %w", errPending, context.Cause(ctx))
			}
		}
		t.call.settle(t, err)
	}
}

// prepare asks for a topic first, because that is where sarama's errors still name their cause.
func (l *lane) prepare(topic string) error {
	l.connecting.Do(func() { l.client, l.clientErr = l.owner.cluster.NewClient(l.tune) })
	err := l.clientErr
	if err == nil {
		_, err = l.client.Partitions(topic)
	}
	if IsTopicError(err) {
		return fmt.Errorf("topic %s: %w", topic, err)
	}
	if err == nil {
		l.starting.Do(l.start)
		err = l.startErr
	}
	if err != nil {
		l.failed.Store(true)
	}
	return err
}

// IsTopicError reports whether Kafka is well, but has no such topic for us.
func IsTopicError(err error) bool {
	return errors.Is(err, sarama.ErrUnknownTopicOrPartition) || errors.Is(err, sarama.ErrInvalidTopic) ||
		errors.Is(err, sarama.ErrTopicAuthorizationFailed)
}

func (l *lane) tune(conf *sarama.Config) {
	l.owner.cfg.tune(conf)
	p := &conf.Producer
	p.Partitioner = func(topic string) sarama.Partitioner { return partitioner{l.owner.hash(topic)} }
	if l.batch == alone {
		p.MaxMessageBytes, p.Flush.MaxMessages, p.Flush.Frequency = int(LargestMessage), 1, 0
	} else if p.MaxMessageBytes = l.batch; p.Flush.Frequency > 0 {
		p.Flush.Bytes = l.batch
	}
}

func (l *lane) start() {
	if l.producer, l.startErr = sarama.NewAsyncProducerFromClient(l.client); l.startErr != nil {
		return
	}
	l.settling.Go(func() {
		for message := range l.producer.Successes() {
			t := message.Metadata.(*ticket)
			t.call.settle(t, nil)
		}
	})
	l.settling.Go(func() {
		for failure := range l.producer.Errors() {
			if !isTooLarge(failure.Err) {
				l.failed.Store(true)
			}
			t := failure.Msg.Metadata.(*ticket)
			t.call.settle(t, failure.Err)
		}
	})
}

func (l *lane) close() {
	l.users.Wait()
	if l.producer != nil {
		l.producer.AsyncClose()
		l.settling.Wait()
	}
	if l.client != nil {
		_ = l.client.Close() // it fails only if it is closed already
	}
}
