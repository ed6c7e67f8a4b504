package kafkareceiver

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/IBM/sarama"
)

// errLater marks a message that cannot be decoded now, but may be later.
var errLater = errors.New("a message cannot be decoded yet")

// decode gives one batch of all the messages that can be decoded, and the cause for each of the others.
func (r *kafkaReceiver[T]) decode(ctx context.Context, messages []*sarama.ConsumerMessage) (batch T, bad map[*sarama.ConsumerMessage]error, err error) {
	batch, bad = r.signal.New(), map[*sarama.ConsumerMessage]error{}
	// Messages share resources only as long as their extracted headers agree.
	for len(messages) > 0 {
		run, headers := r.signal.New(), r.extract(messages[0])
		add := r.decoder(ctx, run)
		for ; len(messages) > 0 && slices.Equal(headers, r.extract(messages[0])); messages = messages[1:] {
			if messages[0].Value == nil {
				continue // a tombstone, which holds no record
			}
			if err := add(messages[0]); errors.Is(err, errLater) {
				return batch, nil, err
			} else if err != nil {
				bad[messages[0]] = err
			}
		}
		if len(headers) > 0 && !r.isSealed(run) {
			for resource := range r.signal.Resources(run) {
				for _, h := range headers {
					resource.Attributes().PutStr("kafka.header."+h.name, h.value)
				}
			}
		}
		r.signal.MoveAll(run, batch)
	}
	return batch, bad, nil
}

type header struct{ name, value string }

func (r *kafkaReceiver[T]) extract(message *sarama.ConsumerMessage) (found []header) {
	if wanted := &r.cfg.HeaderExtraction; wanted.ExtractHeaders {
		for _, h := range message.Headers {
			if i := slices.Index(wanted.Headers, string(h.Key)); i >= 0 {
				found = append(found, header{wanted.Headers[i], string(h.Value)})
			}
		}
	}
	return found
}

var emptyRequest = regexp.MustCompile(`^\s*(\{\s*("resource\w+"\s*:\s*\[\s*\]\s*)?\}\s*)?$`)

func (r *kafkaReceiver[T]) otlpDecoder(_ context.Context, batch T) func(*sarama.ConsumerMessage) error {
	unmarshal := r.signal.Unmarshal[r.encoding]
	return func(message *sarama.ConsumerMessage) error {
		decoded, err := unmarshal(message.Value)
		if err != nil {
			return fmt.Errorf("not %s: %w", r.encoding, err)
		}
		// Both decoders skip what they do not know, so anything else may pass for an empty request.
		if !emptyRequest.Match(message.Value) && len(slices.Collect(r.signal.Resources(decoded))) == 0 {
			return fmt.Errorf("not %s: it holds no %s", r.encoding, r.signal.Name)
		}
		r.signal.MoveAll(decoded, batch)
		return nil
	}
}
