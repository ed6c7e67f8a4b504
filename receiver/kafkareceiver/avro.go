package kafkareceiver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/avro"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/kafka/logevent"
	"github.com/fresnel/fresnel/internal/kafka/registry"
)

const (
	mostSchemas = 1000
	// forgetUnusable lets a schema that was registered late be found.
	forgetUnusable = time.Minute
)

// avroSchemas knows how to read each writer's schema.
type avroSchemas struct {
	registry *registry.Client // or nil
	reader   *avro.Schema     // or nil

	mu      sync.Mutex
	writers map[int]*writerSchema
}

type writerSchema struct {
	// decoder is nil for our own LogEvent, which needs no resolution.
	decoder    *avro.Schema
	shape      *shape
	isLogEvent bool
	unusable   error
	fetched    time.Time
}

func newAvroSchemas(ctx context.Context, cfg *Config) (a *avroSchemas, err error) {
	a = &avroSchemas{writers: map[int]*writerSchema{}}
	if cfg.ReaderSchema != "" {
		text, err := os.ReadFile(cfg.ReaderSchema)
		if err == nil {
			a.reader, err = avro.Parse(string(bytes.TrimPrefix(text, []byte("\uFEFF"))))
		}
		if err != nil {
			return nil, fmt.Errorf("reader_schema: %w", err)
		}
	}
	if cfg.SchemaRegistry != nil {
		a.registry, err = registry.New(ctx, cfg.SchemaRegistry)
	}
	return a, err
}

func (a *avroSchemas) close() {
	if a != nil {
		a.registry.Close()
	}
}

func (a *avroSchemas) decoder(ctx context.Context, logs plog.Logs) func(*sarama.ConsumerMessage) error {
	events, others := logevent.NewDecoder(logs), plainRecords{logs: logs}
	return func(message *sarama.ConsumerMessage) error {
		if payload, ours := bytes.CutPrefix(message.Value, logevent.SingleObjectHeader); ours {
			return events.Decode(payload)
		}
		writer, err := a.writerOf(ctx, message.Value)
		if err != nil {
			return err
		}
		payload := message.Value[registry.HeaderSize:]
		if writer.decoder == nil {
			return events.Decode(payload)
		}
		var datum any
		if _, err = writer.shape.check(payload); err == nil {
			_, err = writer.decoder.Decode(payload, &datum)
		}
		if err != nil {
			return fmt.Errorf("the message does not follow its schema: %w", err)
		}
		if writer.isLogEvent {
			if payload, err = logevent.Schema.Encode(datum); err != nil {
				return err
			}
			return events.Decode(payload)
		}
		body := pcommon.NewValueEmpty()
		if err = setDatum(body, datum); err == nil {
			others.add(message, body)
		}
		return err
	}
}

func (a *avroSchemas) writerOf(ctx context.Context, message []byte) (*writerSchema, error) {
	id, framed := registry.SchemaID(message)
	switch {
	case !framed:
		if fingerprint, _, err := avro.SingleObjectFingerprint(message); err == nil {
			return nil, fmt.Errorf("its Avro schema, with the fingerprint %x, is not the LogEvent of this release", fingerprint)
		}
		return nil, errors.New("not Avro in the single-object framing, nor in Confluent's")
	case a.registry == nil:
		return nil, errors.New("it starts like Avro in Confluent's framing, which needs schema_registry")
	}
	writer := a.known(id)
	if writer == nil {
		schema, err := a.registry.Schema(ctx, id)
		if err != nil && !errors.Is(err, registry.ErrUnusable) {
			return nil, fmt.Errorf("%w: the schema registry failed: %w", errLater, err)
		}
		if writer = (&writerSchema{unusable: err, fetched: time.Now()}); err == nil {
			a.resolve(writer, schema, id)
		}
		a.mu.Lock()
		if len(a.writers) >= mostSchemas {
			clear(a.writers)
		}
		a.writers[id] = writer
		a.mu.Unlock()
	}
	return writer, writer.unusable
}

// known gives nil for a schema that has yet to be fetched, or is due to be again.
func (a *avroSchemas) known(id int) *writerSchema {
	a.mu.Lock()
	defer a.mu.Unlock()
	if writer := a.writers[id]; writer != nil && (writer.unusable == nil || time.Since(writer.fetched) <= forgetUnusable) {
		return writer
	}
	return nil
}

// resolve wants our full name. Avro would settle for the short one, and then fill a stranger's
// LogEvent with our defaults.
func (a *avroSchemas) resolve(writer *writerSchema, schema *avro.Schema, id int) {
	root, reader := schema.Root(), a.reader
	if writer.isLogEvent = root.Namespace+"."+root.Name == logevent.Name || root.Name == logevent.Name; writer.isLogEvent {
		if reader = logevent.Schema; bytes.Equal(schema.Canonical(), reader.Canonical()) {
			return
		}
	}
	var err error
	writer.decoder = schema
	if writer.shape, err = shapeOf(schema); err == nil && reader != nil {
		writer.decoder, err = avro.Resolve(schema, reader)
	}
	if err != nil {
		writer.unusable = fmt.Errorf("schema %d does not resolve to the reader's: %w", id, err)
	}
}
