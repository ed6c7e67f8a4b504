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

// bookkeeping is the outcome of a sound ledger entry or receipt, so that intact counts only what was sent.
const bookkeeping seal.Verdict = "bookkeeping"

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
	ids := v.verify(ctx, logs)
	err := v.pass(ctx, logs)
	// A batch that is refused comes again, and is no duplicate then.
	if err == nil {
		v.telemetry.ChecksumDuplicates.Add(ctx, v.recent.add(ids), metric.WithAttributes(v.label()))
	}
	return err
}

// verify marks and counts the records that fail, and gives the ids of the sealed ones that do not.
func (v *verifying) verify(ctx context.Context, logs plog.Logs) []seal.ID {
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
	for verdict, records := range verdicts {
		v.count(ctx, string(verdict), records)
	}
	return ids
}
