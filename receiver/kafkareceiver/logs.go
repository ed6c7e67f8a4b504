package kafkareceiver

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/IBM/sarama"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/internal/signal"
	"github.com/fresnel/fresnel/internal/spell"
)

// specializeForLogs adds the encodings that only logs have, and their events.
func specializeForLogs(r *kafkaReceiver[plog.Logs]) {
	r.tell, r.unsealed = deadletter.Event, unsealedResources
	switch r.encoding {
	case signal.Proto, signal.JSON:
	case encodingAvro:
		r.weigh = func(message []byte) (int64, error) { return r.avro.weigh(message), nil }
		r.decoder = func(ctx context.Context, logs plog.Logs) func(*sarama.ConsumerMessage) error {
			return r.avro.decoder(ctx, logs)
		}
	default:
		r.weigh = plainWeigher(r.encoding)
		r.decoder = func(_ context.Context, logs plog.Logs) func(*sarama.ConsumerMessage) error {
			records := plainRecords{logs: logs}
			return func(message *sarama.ConsumerMessage) error {
				body, err := plainBody(r.encoding, message.Value)
				if err == nil {
					records.add(message, body)
				}
				return err
			}
		}
	}
}

func plainBody(encoding string, value []byte) (pcommon.Value, error) {
	body := pcommon.NewValueEmpty()
	switch encoding {
	case encodingJSON:
		if err := spell.ParsePlainJSON(string(value), body); err != nil {
			return body, fmt.Errorf("not JSON: %w", err)
		}
	case encodingRaw:
		body.SetEmptyBytes().FromRaw(value)
	default:
		body.SetStr(string(value))
	}
	return body, nil
}

// plainRecords are one topic's records whose messages gave only a body.
type plainRecords struct {
	logs     plog.Logs
	records  plog.LogRecordSlice
	observed pcommon.Timestamp // zero before the first
}

func (p *plainRecords) add(message *sarama.ConsumerMessage, body pcommon.Value) {
	if p.observed == 0 {
		resource := p.logs.ResourceLogs().AppendEmpty()
		resource.Resource().Attributes().PutStr("messaging.destination.name", message.Topic)
		p.records, p.observed = resource.ScopeLogs().AppendEmpty().LogRecords(), pcommon.NewTimestampFromTime(time.Now())
	}
	record := p.records.AppendEmpty()
	record.SetObservedTimestamp(p.observed)
	if message.Timestamp.Unix() > 0 {
		record.SetTimestamp(pcommon.NewTimestampFromTime(message.Timestamp))
	}
	body.MoveTo(record.Body())
}

func unsealedResources(logs plog.Logs) iter.Seq[pcommon.Resource] {
	return func(yield func(pcommon.Resource) bool) {
		for _, resource := range logs.ResourceLogs().All() {
			if !isCovered(resource) && !yield(resource.Resource()) {
				return
			}
		}
	}
}

func isCovered(resource plog.ResourceLogs) bool {
	for _, scope := range resource.ScopeLogs().All() {
		for _, record := range scope.LogRecords().All() {
			if _, checksum := seal.Of(record); seal.CoversRecord(checksum) {
				return true
			}
		}
	}
	return false
}
