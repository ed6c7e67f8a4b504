package kafkareceiver

import (
	"bytes"
	"fmt"

	"github.com/IBM/sarama"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fresnel/fresnel/internal/kafka/registry"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/internal/weight"
)

const (
	// mostValues bounds a record that others wrote as JSON or Avro, where a value may take a byte or two.
	mostValues = 1_000_000
	// valueWeight is about what pdata holds for one value, and recordWeight for one record.
	valueWeight, recordWeight = 48, 256
	// datumWeight is for a value of Avro, which its library first puts in a Go map or slice.
	datumWeight = 128
)

// A load is what some messages take of batch::max_in_flight and batch::memory.
type load struct{ size, weight int64 }

// loadOf also gives the messages that must not be decoded, with the cause.
func (r *kafkaReceiver[T]) loadOf(messages []*sarama.ConsumerMessage) (taken load, unfit map[*sarama.ConsumerMessage]error) {
	taken.size, unfit = sizeOf(messages...), map[*sarama.ConsumerMessage]error{}
	for _, message := range messages {
		if message.Value == nil {
			continue
		}
		if weight, err := r.weigh(message.Value); err != nil {
			unfit[message] = err
		} else {
			taken.weight += weight
		}
	}
	return taken, unfit
}

func (r *kafkaReceiver[T]) weighOTLP(message []byte) (int64, error) {
	weigh := r.signal.Shape().Proto
	if r.encoding == signal.JSON {
		weigh = r.signal.Shape().JSON
	}
	n, err := weigh(message)
	if err != nil {
		return 0, fmt.Errorf("not %s: %w", r.encoding, err)
	}
	return n, weight.Check(n, r.cfg.Batch.Memory, "batch::memory")
}

// weigh guesses from the size for our own LogEvent. Another schema may make many values of a byte, and one
// that has not been fetched yet is taken to make the most.
func (a *avroSchemas) weigh(message []byte) int64 {
	var values int64
	if id, framed := registry.SchemaID(message); framed && a.registry != nil {
		payload := message[registry.HeaderSize:]
		if writer := a.known(id); writer == nil {
			values = mostValuesIn(payload)
		} else if writer.shape != nil {
			values, _ = writer.shape.check(payload) // decoding meets the same error
		}
	}
	return recordWeight + 8*int64(len(message)) + datumWeight*values
}

func plainWeigher(encoding string) func([]byte) (int64, error) {
	return func(message []byte) (int64, error) {
		marks := 0 // that may start a key or a value
		if encoding == encodingJSON {
			for _, mark := range []byte(",:[{") {
				marks += bytes.Count(message, []byte{mark})
			}
		}
		if marks >= mostValues && hasTooManyValues(message) { // those in text start none
			return 0, fmt.Errorf("the JSON has over %d keys and values", mostValues)
		}
		return int64(recordWeight + len(message) + valueWeight*marks), nil
	}
}

func hasTooManyValues(message []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(message), jsontext.AllowDuplicateNames(true))
	for values := 0; values <= mostValues; {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if kind := token.Kind(); kind != ']' && kind != '}' {
			values++
		}
	}
	return true
}
