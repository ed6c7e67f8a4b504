package producer

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/IBM/sarama"
)

var errPending = errors.New("no answer from Kafka")

func late(ctx context.Context) error { return fmt.Errorf("%w: %w", errPending, context.Cause(ctx)) }

// A call is the messages that one caller waits for.
type call struct {
	tickets []ticket
	done    chan struct{}

	mu       sync.Mutex
	outcomes []error
	pending  int
}

// A ticket is one message of a call, with all that sarama needs, so that none costs an allocation.
type ticket struct {
	message    sarama.ProducerMessage
	key, value sarama.ByteEncoder
	call       *call
	index      int
	run        uint32 // picks the partition of a message with no key
	alone      bool
}

func newCall(messages []Message, todo []int, spread *spreader) *call {
	c := &call{tickets: make([]ticket, len(todo)), outcomes: make([]error, len(todo)), pending: len(todo), done: make(chan struct{})}
	next := spread.runs()
	for i := range c.tickets {
		t, m := &c.tickets[i], &messages[todo[i]]
		t.key, t.value, t.call, t.index = m.Key, m.Value, c, i
		t.message.Topic, t.message.Value, t.message.Headers, t.message.Metadata = m.Topic, &t.value, m.Headers, t
		if m.Key != nil {
			t.message.Key = &t.key
		} else {
			t.run = next(m.Topic, len(m.Value))
		}
		c.outcomes[i] = errPending
	}
	return c
}

func (c *call) settle(t *ticket, outcome error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outcomes[t.index] = outcome
	if c.pending--; c.pending == 0 {
		close(c.done)
	}
}

// wait gives each ticket's outcome.
func (c *call) wait(ctx context.Context) []error {
	select {
	case <-c.done:
		return c.outcomes
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	unanswered := late(ctx)
	outcomes := make([]error, len(c.outcomes))
	for i, err := range c.outcomes {
		if outcomes[i] = err; errors.Is(err, errPending) {
			outcomes[i] = unanswered
		}
	}
	return outcomes
}
