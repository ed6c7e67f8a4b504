package kafkareceiver

import (
	"context"
	"time"

	"github.com/IBM/sarama"
	"github.com/cenkalti/backoff/v7"
)

// A partition is one claim, from its assignment to its revocation. Its messages are delivered in order.
type partition[T any] struct {
	*member[T]
	session sarama.ConsumerGroupSession
	claim   sarama.ConsumerGroupClaim
	// ctx outlives the session by shutdown_timeout, so that a call in flight can end and be committed.
	ctx     context.Context
	backlog []*sarama.ConsumerMessage // taken from sarama while paused
	revoked bool
}

// ConsumeClaim runs on a goroutine for each partition.
func (m *member[T]) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(session.Context(), func() {
		sleep(ctx, m.cfg.ShutdownTimeout)
		cancel()
	})()
	position := m.telemetry.assigned(claim, m.client)
	defer m.telemetry.revoked(position)

	p := &partition[T]{member: m, session: session, claim: claim, ctx: ctx}
	for first := true; ; first = false {
		messages := p.gather()
		if p.revoked {
			return nil // the next owner starts at the last mark
		}
		if first {
			// A group that starts at the latest offset must not skip these if it is interrupted. And a
			// mark cannot move back, as it has to in a topic that was made anew.
			session.MarkOffset(claim.Topic(), claim.Partition(), messages[0].Offset, "")
			session.ResetOffset(claim.Topic(), claim.Partition(), messages[0].Offset, "")
		}
		position.holding(messages[0])
		last := messages[len(messages)-1]
		if !p.deliver(messages) {
			return nil
		}
		session.MarkMessage(last, "")
		if !m.cfg.AutoCommit.Enable {
			session.Commit()
		}
		position.accepted(ctx, last, len(messages))
	}
}

// gather waits for a message, and then briefly for more.
func (p *partition[T]) gather() (messages []*sarama.ConsumerMessage) {
	limits, size := &p.cfg.Batch, 0
	var deadline <-chan time.Time
	for len(messages) < limits.MaxMessages && size < int(limits.MaxSize) {
		message := p.next(deadline)
		if message == nil {
			break
		}
		if messages, size = append(messages, message), size+len(message.Value); deadline == nil {
			deadline = time.After(limits.Timeout)
		}
	}
	p.revoked = p.revoked || p.session.Context().Err() != nil
	return messages
}

func (p *partition[T]) next(deadline <-chan time.Time) (message *sarama.ConsumerMessage) {
	if len(p.backlog) > 0 {
		message, p.backlog[0], p.backlog = p.backlog[0], nil, p.backlog[1:]
		return message
	}
	return p.receive(deadline)
}

// receive gives nil at the deadline, or once the partition is revoked. In a cooperative rebalance,
// only the end of the channel says so.
func (p *partition[T]) receive(deadline <-chan time.Time) (message *sarama.ConsumerMessage) {
	open := true
	select {
	case message, open = <-p.claim.Messages():
	case <-deadline:
	}
	p.revoked = p.revoked || !open
	return message
}

// insist calls attempt until it gives nil, with fetching paused meanwhile. It gives false if the
// partition is revoked first.
func (p *partition[T]) insist(attempt func() error) bool {
	err := attempt()
	if err != nil {
		self := map[string][]int32{p.claim.Topic(): {p.claim.Partition()}}
		p.group.Pause(self)
		defer p.group.Resume(self)
	}
	pace := p.cfg.ErrorBackOff
	pauses := backoff.ExponentialBackOff{
		InitialInterval: pace.InitialInterval, MaxInterval: max(pace.MaxInterval, pace.InitialInterval),
		Multiplier: max(pace.Multiplier, 1), RandomizationFactor: pace.RandomizationFactor,
	}
	for ; err != nil; err = attempt() {
		if p.session.Context().Err() != nil {
			return false
		}
		p.health.Report(troublePushed, err)
		p.telemetry.KafkaReceiverRetries.Add(p.ctx, 1, p.telemetry.labels)
		// Only what was fetched before the pause can come, and it is in memory already.
		deadline := time.After(pauses.NextBackOff())
		for message := p.receive(deadline); message != nil; message = p.receive(deadline) {
			p.backlog = append(p.backlog, message)
		}
		if p.revoked {
			return false
		}
	}
	return true
}

func sizeOf(messages []*sarama.ConsumerMessage) (size int64) {
	for _, message := range messages {
		size += int64(len(message.Value))
	}
	return size
}
