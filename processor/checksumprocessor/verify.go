package checksumprocessor

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/seal"
)

// verifying is the mode verify.
type verifying struct {
	stage
	component.StartFunc
	component.ShutdownFunc
	verifiers sync.Pool
	warnings  rate.Sometimes
	recent    recentIDs
}

func newVerifying(cfg *Config, s stage) *verifying {
	keys := cfg.keys()
	return &verifying{
		stage: s, warnings: rate.Sometimes{Interval: time.Minute},
		verifiers: sync.Pool{New: func() any { return seal.NewVerifier(keys, cfg.Require == requireHMAC) }},
	}
}

func (v *verifying) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	verdicts, ids := v.verify(logs)
	if err := v.pass(ctx, logs); err != nil {
		return err // the batch comes again, and must then count once, and as no duplicate
	}
	for verdict, records := range verdicts {
		v.count(ctx, string(verdict), records)
	}
	v.telemetry.ChecksumDuplicates.Add(ctx, v.recent.add(ids), metric.WithAttributes(v.label()))
	return nil
}

// verify marks the records that fail. It counts each verdict, and gives the ids of the intact.
func (v *verifying) verify(logs plog.Logs) (map[seal.Verdict]int, []seal.ID) {
	verifier := v.verifiers.Get().(*seal.Verifier)
	defer v.verifiers.Put(verifier)

	verdicts, ids := map[seal.Verdict]int{}, make([]seal.ID, 0, logs.LogRecordCount())
	for resource, record := range field.Records(logs) {
		verdict := verifier.Verify(record, resource)
		text, _ := seal.Of(record)
		switch id := seal.ParseID(text); {
		case verdict == seal.Intact && id.IsBookkeeping():
			verdict = bookkeeping
		case verdict == seal.Intact:
			ids = append(ids, id)
		case verdict != seal.Unsealed:
			record.Attributes().PutStr(event.Integrity, event.IntegrityFailed)
			v.warnings.Do(func() {
				v.set.Logger.Warn("A record failed verification; it is marked and passed on. This is logged at most once a minute",
					zap.String("reason", string(verdict)), zap.String("id", text[:min(len(text), 64)]))
			})
		}
		verdicts[verdict]++
	}
	return verdicts, ids
}
