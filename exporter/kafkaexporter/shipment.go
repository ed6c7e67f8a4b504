package kafkaexporter

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/metric"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/kafka"
	"github.com/fresnel/fresnel/internal/kafka/letters"
	"github.com/fresnel/fresnel/internal/kafka/producer"
)

// window bounds the messages that a call holds at once. They can be far larger than its batch,
// since each repeats its resource.
const window = 16 << 20

// A shipment is one attempt to send a batch. Every item ends up acked, a dead letter, or failed.
type shipment[T any] struct {
	*kafkaExporter[T]
	ctx     context.Context
	batch   T
	items   []int // 0, 1, 2, ...
	isEvent bool

	refusals map[string]error

	waiting parcels
	size    int
	late    error // set once the attempt's time is up
	failed  []int
	err     error // the first failure
}

// parcels are messages, each with the items that it holds.
type parcels struct {
	messages []producer.Message
	items    [][]int
}

func (s *shipment[T]) send(routes []route) {
	s.pack(s, routes)
	for len(s.waiting.messages) > 0 {
		s.flush()
	}
}

func (s *shipment[T]) add(to *route, value []byte, items []int) {
	s.waiting.messages = append(s.waiting.messages, producer.Message{Topic: to.topic, Key: to.key, Value: value, Headers: s.headers})
	s.waiting.items = append(s.waiting.items, items)
	if s.size += len(value); s.size >= window {
		s.flush()
	}
}

func (s *shipment[T]) fail(items []int, err error) {
	if s.failed = append(s.failed, items...); s.err == nil {
		s.err = err
	}
}

// skips fails items if it is too late to send them, which saves encoding them.
func (s *shipment[T]) skips(items []int) bool {
	if s.late != nil {
		s.fail(items, s.late)
	}
	return s.late != nil
}

// isNamed reports whether a sender chose the topic. The configured one is waited for without end.
func (s *shipment[T]) isNamed(topic string) bool { return topic != s.router.topic }

// refusal gives the reason, if there is one, not to try a topic. It holds for the whole shipment, so
// that a message framed as a dead letter is never sent.
func (s *shipment[T]) refusal(topic string) error {
	if !s.isNamed(topic) {
		return nil
	}
	err, known := s.refusals[topic]
	if !known {
		if err = s.router.topics.admit(topic); s.refusals == nil {
			s.refusals = map[string]error{}
		}
		s.refusals[topic] = err
	}
	return err
}

// giveUp notes that a topic failed, and reports whether its records are now dead letters.
func (s *shipment[T]) giveUp(topic string, err error) bool {
	if !s.isNamed(topic) || !s.router.topics.failed(topic, err) {
		return false
	}
	s.refusals[topic] = err // refusal came first
	return true
}

// flush sends what waits. Messages that have to be cut again are left waiting.
func (s *shipment[T]) flush() {
	var dead deadLetters
	sent := s.admit(s.waiting, &dead)
	s.waiting, s.size = parcels{}, 0

	outcomes := s.producer.Send(s.ctx, sent.messages)
	s.late = s.ctx.Err()
	var acked, bytes int64
	var large []route
	var refused []int // the message of each
	for i, m := range sent.messages {
		var err error
		if outcomes != nil {
			err = outcomes[i]
		}
		switch items := sent.items[i]; {
		case err == nil:
			if acked, bytes = acked+1, bytes+int64(len(m.Value)); s.isNamed(m.Topic) {
				s.router.topics.worked(m.Topic)
			}
		case errors.Is(err, producer.ErrTooLarge):
			large, refused = append(large, route{m.Topic, m.Key, items}), append(refused, i)
		// A message that lacks a key gets no grace, since others that have one would keep renewing it.
		case kafka.NeedsKey(err) && m.Key == nil && s.isNamed(m.Topic), kafka.IsTopicError(err) && s.giveUp(m.Topic, err):
			dead.add(s.box.Address(letters.Unsent(m), deadletter.BadTopic, err), items)
		default:
			s.fail(items, err)
		}
	}
	labels := metric.WithAttributes(s.labels...)
	s.telemetry.KafkaExporterMessages.Add(s.ctx, acked, labels)
	s.telemetry.KafkaExporterBytes.Add(s.ctx, bytes, labels)
	s.eachPart(s.batch, s.items, large, func(to *route, part T) {
		m, err := sent.messages[refused[0]], outcomes[refused[0]]
		if refused = refused[1:]; s.cutHelps(part, len(m.Value)) {
			s.cut(to, part, len(m.Value))
		} else {
			dead.add(s.box.Address(letters.Unsent(m), deadletter.TooLarge, err), to.items)
		}
	})
	for _, group := range dead {
		s.bury(group)
	}
}

// admit takes out the messages whose topic is known to be bad.
func (s *shipment[T]) admit(all parcels, dead *deadLetters) parcels {
	if s.router.attribute == "" {
		return all
	}
	kept := parcels{all.messages[:0], all.items[:0]}
	for i, m := range all.messages {
		if err := s.refusal(m.Topic); err != nil {
			dead.add(s.box.Address(letters.Unsent(m), deadletter.BadTopic, err), all.items[i])
			continue
		}
		kept.messages, kept.items = append(kept.messages, m), append(kept.items, all.items[i])
	}
	return kept
}
