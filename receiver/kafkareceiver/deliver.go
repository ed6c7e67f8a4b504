package kafkareceiver

import (
	"maps"
	"slices"

	"github.com/IBM/sarama"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/kafka/letters"
	"github.com/fresnel/fresnel/internal/ledger"
)

// deliver returns true once each message is accepted or a dead letter, and false if the partition
// is revoked first.
func (p *partition[T]) deliver(messages []*sarama.ConsumerMessage) bool {
	taken, unfit := p.loadOf(messages)
	if taken.weight > int64(p.cfg.Batch.Memory) && len(messages) > 1 {
		return p.deliverHalves(messages)
	}
	var dead []deadletter.Letter
	// The pipeline owns what it is offered, so each offer decodes anew.
	ok, refusal := p.offer(taken, func() (T, error) {
		batch, bad, err := p.decode(p.ctx, without(messages, unfit))
		if err == nil && len(bad)+len(unfit) > 0 {
			maps.Copy(bad, unfit)
			for _, message := range messages {
				if cause := bad[message]; cause != nil {
					dead = append(dead, p.box.Address(letters.Received(message), deadletter.Undecodable, cause))
				}
			}
			messages, unfit = without(messages, bad), nil
		}
		return batch, err
	})
	switch {
	case !ok || !p.bury(dead, p.signal.New()):
		return false
	case refusal == nil:
		return true
	case len(messages) > 1:
		return p.deliverHalves(messages) // finds what is refused, and lets the rest through
	}
	var batch T
	return p.insist(func() (err error) {
		batch, _, err = p.decode(p.ctx, messages)
		return err
	}) && p.sift(messages[0], taken, batch, refusal)
}

func (p *partition[T]) deliverHalves(messages []*sarama.ConsumerMessage) bool {
	half := len(messages) / 2
	if !p.deliver(messages[:half]) {
		return false
	}
	p.session.MarkMessage(messages[half-1], "")
	return p.deliver(messages[half:])
}

func without(messages []*sarama.ConsumerMessage, bad map[*sarama.ConsumerMessage]error) []*sarama.ConsumerMessage {
	if len(bad) == 0 {
		return messages
	}
	return slices.DeleteFunc(slices.Clone(messages), func(m *sarama.ConsumerMessage) bool { return bad[m] != nil })
}

// offer gives the pipeline a batch until it accepts, or refuses for good with the error that is
// returned. It gives false if the partition is revoked first.
func (p *partition[T]) offer(taken load, build func() (T, error)) (bool, error) {
	var refusal error
	size, weight := min(taken.size, int64(p.cfg.Batch.MaxInFlight)), min(taken.weight, int64(p.cfg.Batch.Memory))
	var attempts ledger.Attempts
	ok := p.insist(func() error {
		if err := p.inFlight.Acquire(p.ctx, size); err != nil {
			return err
		}
		defer p.inFlight.Release(size)
		if err := p.memory.Acquire(p.ctx, weight); err != nil {
			return err
		}
		defer p.memory.Release(weight)
		batch, err := build()
		if items := p.signal.Count(batch); err == nil && items > 0 {
			err = p.consume(attempts.Next(p.ctx), batch, items)
		}
		// A refusal of a call that was cancelled says nothing about its records.
		if consumererror.IsPermanent(err) && p.ctx.Err() == nil {
			refusal, err = err, nil
		}
		return err
	})
	if !ok {
		return false, nil
	}
	return true, refusal
}

// sift finds the items of one refused message that the pipeline will take. The others become a dead letter.
func (p *partition[T]) sift(message *sarama.ConsumerMessage, taken load, batch T, refusal error) bool {
	items := p.signal.Count(batch)
	refused, ok := p.signal.Sift(batch, func(part func() T) (error, bool) {
		ok, refusal := p.offer(taken, func() (T, error) { return part(), nil })
		return refusal, ok
	})
	if !ok {
		return false
	}
	letter := letters.Received(message)
	switch left := p.signal.Count(refused); {
	case left == 0 && items > 0:
		return true
	case left < items:
		// Only OTLP has several items in a message. Should this fail, the letter keeps them all.
		if value, err := p.signal.Marshal[p.encoding](refused); err == nil {
			letter.Value = value
		}
	}
	return p.bury([]deadletter.Letter{p.box.Address(letter, deadletter.Refused, refusal)}, refused)
}

// bury keeps letters that have one reason, and delivers their event.
func (p *partition[T]) bury(dead []deadletter.Letter, held T) bool {
	if len(dead) == 0 {
		return true
	}
	if !p.insist(func() error { return p.box.Put(p.ctx, dead) }) {
		return false
	}
	p.telemetry.KafkaReceiverDeadLetters.Add(p.ctx, int64(len(dead)), p.telemetry.labels,
		metric.WithAttributes(attribute.String("reason", dead[0].Reason)))
	if p.tell == nil {
		return true
	}
	ok, _ := p.offer(load{}, func() (T, error) { return p.tell(p.ctx, dead, held), nil }) // a refused event leaves the letter and the log
	return ok
}
