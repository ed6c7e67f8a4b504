package kafkareceiver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/IBM/sarama"

	"github.com/fresnel/fresnel/internal/signal"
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
		if len(headers) > 0 {
			for resource := range r.unsealed(run) {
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

// extract gives the first header of each wanted name.
func (r *kafkaReceiver[T]) extract(message *sarama.ConsumerMessage) (found []header) {
	if wanted := &r.cfg.HeaderExtraction; wanted.ExtractHeaders {
		for _, name := range wanted.Headers {
			if i := slices.IndexFunc(message.Headers, func(h *sarama.RecordHeader) bool { return string(h.Key) == name }); i >= 0 {
				found = append(found, header{name, string(message.Headers[i].Value)})
			}
		}
	}
	return found
}

var emptyRequest = regexp.MustCompile(`^\s*(\{\s*("resource\w+"\s*:\s*\[\s*\]\s*)?\}\s*)?$`)

func (r *kafkaReceiver[T]) otlpDecoder(_ context.Context, batch T) func(*sarama.ConsumerMessage) error {
	unmarshal := r.signal.Unmarshal[r.encoding]
	return func(message *sarama.ConsumerMessage) error {
		// pdata ignores whatever follows the first value, and recurses as deep as a message asks.
		if r.encoding == signal.JSON && !json.Valid(message.Value) {
			return errors.New("not otlp_json: it is not exactly one JSON value, or it nests too deep")
		}
		decoded, err := unmarshal(message.Value)
		if err != nil {
			return fmt.Errorf("not %s: %w", r.encoding, err)
		}
		// Both decoders skip what they do not know, so anything else may pass for an empty request.
		if len(slices.Collect(r.signal.Resources(decoded))) == 0 && !emptyRequest.Match(message.Value) {
			return fmt.Errorf("not %s: it holds no %s", r.encoding, r.signal.Name)
		}
		r.signal.MoveAll(decoded, batch)
		return nil
	}
}
