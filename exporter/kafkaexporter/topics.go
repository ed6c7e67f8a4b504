package kafkaexporter

import (
	"fmt"
	"sync"
	"time"

	"github.com/fresnel/fresnel/internal/kafka"
)

// mostTopics bounds what senders can make sarama keep, and Kafka create.
const mostTopics = 1000

var (
	// topicGrace lets a topic be created, or a broker learn of it, before its records become dead letters.
	topicGrace = 10 * time.Second
	// topicPause is how long they then do so without asking, so that their neighbours are not held up.
	topicPause = 30 * time.Second
)

// topics remembers how the topics that senders named have fared. The zero value knows none.
type topics struct {
	reserved string // for dead letters

	mu    sync.Mutex
	known map[string]*topicState
}

type topicState struct {
	failingSince, failedLast time.Time
	refusal                  error // set once the grace is over
}

// admit gives the reason, if there is one, not to try a topic.
func (t *topics) admit(name string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if state := t.known[name]; state != nil {
		if time.Since(state.failedLast) < topicPause {
			return state.refusal
		}
		return nil
	}
	if err := kafka.CheckTopic("topic_from_attribute", name); err != nil {
		return err
	}
	if name == t.reserved {
		return fmt.Errorf("topic_from_attribute: found %q, which is dead_letter::topic", name)
	}
	if len(t.known) >= mostTopics {
		return fmt.Errorf("topic_from_attribute has already named %d topics", mostTopics)
	}
	if t.known == nil {
		t.known = map[string]*topicState{}
	}
	t.known[name] = new(topicState)
	return nil
}

// failed notes that Kafka has no such topic for us, and reports whether that has lasted.
func (t *topics) failed(name string, err error) (lasting bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	state := t.known[name]
	if state.failedLast = time.Now(); state.failingSince.IsZero() {
		state.failingSince = state.failedLast
	}
	if state.failedLast.Sub(state.failingSince) >= topicGrace {
		state.refusal = err
	}
	return state.refusal != nil
}

func (t *topics) worked(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*t.known[name] = topicState{}
}
