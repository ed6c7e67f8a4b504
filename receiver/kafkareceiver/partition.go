package kafkareceiver

import (
	"context"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/cenkalti/backoff/v7"

	"github.com/fresnel/fresnel/internal/sleep"
)

// slowCall is how long a call may take before its partition is paused.
var slowCall = time.Second

// A partition is one claim, from its assignment to its revocation. Its messages are delivered in order.
type partition[T any] struct {
	*member[T]
	session  sarama.ConsumerGroupSession
	claim    sarama.ConsumerGroupClaim
	position *position
	// owned ends when the partition is revoked. ctx outlives it by shutdown_timeout, so that the
	// batch in flight can end and be committed.
	owned, ctx context.Context
	revoke     context.CancelFunc
	// backlog was taken from sarama while paused. The pause lasts until it is empty, which bounds it.
	backlog []*sarama.ConsumerMessage
}

// ConsumeClaim runs on a goroutine for each partition.
func (m *member[T]) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	p := &partition[T]{member: m, session: session, claim: claim, ctx: ctx}
	p.owned, p.revoke = context.WithCancel(session.Context())
	defer p.revoke()
	context.AfterFunc(p.owned, func() {
		sleep.For(ctx, m.cfg.ShutdownTimeout)
		cancel()
	})
	start, ok, err := p.findStart()
	if !ok {
		return err
	}
	p.position = m.telemetry.assigned(claim, start)
	defer m.telemetry.revoked(p.position)
	defer p.setPaused(false) // or sarama would pause the partition's next claim

	for {
		messages := p.gather()
		if p.owned.Err() != nil {
			return nil // the next owner starts at the last mark
		}
		if len(messages) == 0 {
			p.insist(p.probe)
			continue
		}
		if messages[0].Offset < start {
			start = messages[0].Offset
			p.moveMark(start)
		}
		p.position.holding(messages[0])
		if !p.deliver(messages) {
			return nil
		}
		last := messages[len(messages)-1]
		session.MarkMessage(last, "")
		if !m.cfg.AutoCommit.Enable {
			session.Commit()
		}
		p.position.accepted(ctx, last, len(messages))
	}
}

// gather waits for a message, and then briefly for more.
func (p *partition[T]) gather() (messages []*sarama.ConsumerMessage) {
	limits, size := &p.cfg.Batch, int64(0)
	var deadline <-chan time.Time
	for len(messages) < limits.MaxMessages && size < int64(limits.MaxSize) {
		message := p.next(deadline)
		if message == nil {
			break
		}
		if sizeOf(message)*int64(cap(p.claim.Messages())) > bufferedBytes {
			p.setPaused(true)
		}
		if messages, size = append(messages, message), size+sizeOf(message); deadline == nil {
			deadline = time.After(limits.Timeout)
		}
	}
	return messages
}

// next gives nil at the deadline, once the partition is revoked, or if it should be probed for damage.
func (p *partition[T]) next(deadline <-chan time.Time) *sarama.ConsumerMessage {
	if len(p.backlog) > 0 {
		message := p.backlog[0]
		p.backlog[0], p.backlog = nil, p.backlog[1:]
		return message
	}
	var suspected <-chan struct{}
	if len(p.claim.Messages()) == 0 { // what was fetched goes first
		if p.setPaused(false); deadline == nil {
			suspected = p.position.suspected
		}
	}
	select {
	case <-suspected:
		return nil
	case message, open := <-p.claim.Messages():
		if !open {
			p.revoke()
		}
		return message
	case <-deadline:
		return nil
	}
}

// hold pauses fetching until ctx ends or the partition is revoked. In a cooperative rebalance only
// the end of sarama's channel says so, which is why what was already fetched moves to the backlog.
func (p *partition[T]) hold(ctx context.Context) {
	p.setPaused(true)
	for p.owned.Err() == nil {
		select {
		case message, open := <-p.claim.Messages():
			if open {
				p.backlog = append(p.backlog, message)
			} else {
				p.revoke()
			}
		case <-p.owned.Done():
		case <-ctx.Done():
			return
		}
	}
}

func (p *partition[T]) setPaused(paused bool) {
	if p.position.paused.Load() == paused {
		return
	}
	p.position.paused.Store(paused)
	if self := map[string][]int32{p.claim.Topic(): {p.claim.Partition()}}; paused {
		p.group.Pause(self)
	} else {
		p.group.Resume(self)
	}
}

// attend runs attempt on a goroutine of its own, so that a call which hangs holds up neither a
// rebalance nor a stop. If it gives up, attempt may still be running.
func (p *partition[T]) attend(attempt func() error) error {
	result := make(chan error, 1)
	running, done := context.WithCancel(p.ctx)
	go func() {
		result <- attempt()
		done()
	}()
	if sleep.For(running, slowCall) {
		p.hold(running)
	}
	<-running.Done()
	select {
	case err := <-result:
		return err
	default:
		return p.ctx.Err()
	}
}

// insist calls attempt until it gives nil, with fetching paused meanwhile. It gives false if the
// partition is revoked first; what attempt writes to must then be left alone.
func (p *partition[T]) insist(attempt func() error) bool {
	pace := p.cfg.ErrorBackOff
	pauses := backoff.ExponentialBackOff{
		InitialInterval: pace.InitialInterval, MaxInterval: max(pace.MaxInterval, pace.InitialInterval),
		Multiplier: max(pace.Multiplier, 1), RandomizationFactor: pace.RandomizationFactor,
	}
	for first := true; p.ctx.Err() == nil; first = false {
		err := p.attend(attempt)
		if err == nil || p.owned.Err() != nil {
			return err == nil
		}
		if first {
			p.countStuck(1)
			defer p.countStuck(-1)
		}
		p.health.Report(troublePushed, err)
		p.telemetry.KafkaReceiverRetries.Add(p.ctx, 1, p.telemetry.labels)
		pause, cancel := context.WithTimeout(p.ctx, pauses.NextBackOff())
		p.hold(pause)
		if cancel(); p.owned.Err() != nil {
			break
		}
	}
	return false
}

// stuckCount is the partitions that are offering something again.
type stuckCount struct {
	sync.Mutex
	partitions int
}

// countStuck keeps one partition's success from hiding another's trouble.
func (r *kafkaReceiver[T]) countStuck(change int) {
	r.stuck.Lock()
	defer r.stuck.Unlock()
	if r.stuck.partitions += change; r.stuck.partitions == 0 {
		r.health.Report(troublePushed, nil)
	}
}

func sizeOf(messages ...*sarama.ConsumerMessage) (size int64) {
	for _, message := range messages {
		size += int64(len(message.Key) + len(message.Value))
		for _, h := range message.Headers {
			size += int64(len(h.Key) + len(h.Value))
		}
	}
	return size
}
