package kafkaexporter

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/fresnel/fresnel/internal/deadletter"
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

	waiting parcels
	size    int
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

// isNamed reports whether a sender chose the topic. The configured one is waited for without end.
func (s *shipment[T]) isNamed(topic string) bool { return topic != s.router.topic }

// flush sends what waits. Messages that have to be cut again are left waiting.
func (s *shipment[T]) flush() {
	var dead deadLetters
	sent := s.admit(s.waiting, &dead)
	s.waiting, s.size = parcels{}, 0

	outcomes := s.producer.Send(s.ctx, sent.messages)
	var acked, bytes int64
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
		case errors.Is(err, producer.ErrTooLarge) && len(items) > 1:
			s.cut(&route{m.Topic, m.Key, items}, s.pick(items), len(m.Value))
		case errors.Is(err, producer.ErrTooLarge):
			dead.add(s.box.Address(letters.Unsent(m), deadletter.TooLarge, err), items)
		case producer.IsTopicError(err) && s.isNamed(m.Topic) && s.router.topics.failed(m.Topic, err):
			dead.add(s.box.Address(letters.Unsent(m), deadletter.BadTopic, err), items)
		default:
			s.fail(items, err)
		}
	}
	labels := metric.WithAttributes(s.labels...)
	s.telemetry.KafkaExporterMessages.Add(s.ctx, acked, labels)
	s.telemetry.KafkaExporterBytes.Add(s.ctx, bytes, labels)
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
		if s.isNamed(m.Topic) {
			if err := s.router.topics.admit(m.Topic); err != nil {
				dead.add(s.box.Address(letters.Unsent(m), deadletter.BadTopic, err), all.items[i])
				continue
			}
		}
		kept.messages, kept.items = append(kept.messages, m), append(kept.items, all.items[i])
	}
	return kept
}

// deadLetters are by reason, and by the topic whose readers are to be told.
type deadLetters map[[2]string]*deadGroup

type deadGroup struct {
	letters []deadletter.Letter
	items   []int
}

func (d *deadLetters) add(letter deadletter.Letter, items []int) {
	key := [2]string{letter.Reason}
	if letter.Reason != deadletter.BadTopic {
		key[1] = letter.Topic
	}
	if *d == nil {
		*d = deadLetters{}
	}
	if (*d)[key] == nil {
		(*d)[key] = new(deadGroup)
	}
	group := (*d)[key]
	group.letters, group.items = append(group.letters, letter), append(group.items, items...)
}

// bury keeps dead letters, and sends their event before the batch is acked.
func (s *shipment[T]) bury(group *deadGroup) {
	if s.isEvent {
		return // only a limit of a kilobyte or so refuses one, and an event about it would fare no better
	}
	first := group.letters[0]
	err := s.box.Put(s.ctx, group.letters)
	if err == nil && s.tell != nil {
		to := route{topic: first.Topic}
		if first.Reason == deadletter.BadTopic {
			to.topic = s.router.topic
		}
		events := s.tell(group.letters, s.pick(group.items))
		to.items = count(s.signal.Count(events))
		told := &shipment[T]{kafkaExporter: s.kafkaExporter, ctx: s.ctx, batch: events, items: to.items, isEvent: true}
		told.send([]route{to})
		err = told.err
	}
	if err != nil {
		s.fail(group.items, err)
		return
	}
	s.telemetry.KafkaExporterDeadLetters.Add(s.ctx, int64(len(group.letters)),
		metric.WithAttributes(s.labels...), metric.WithAttributes(attribute.String("reason", first.Reason)))
}

// pick copies some of the batch's items.
func (s *shipment[T]) pick(items []int) T { return s.split([]route{{items: items}})[0] }

// split copies each route's items into a batch of their own.
func (s *shipment[T]) split(routes []route) []T {
	partOf := make([]int, len(s.items))
	for i := range partOf {
		partOf[i] = -1
	}
	for part, r := range routes {
		for _, item := range r.items {
			partOf[item] = part
		}
	}
	return s.signal.Split(s.batch, partOf, len(routes))
}
