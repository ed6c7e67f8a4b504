package checksumprocessor

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/seal"
)

// verifying is the mode verify.
type verifying struct {
	verifiers sync.Pool
	count     counter
	logger    *zap.Logger
	warnings  rate.Sometimes
}

func newVerifying(cfg *Config, count counter, logger *zap.Logger) *verifying {
	keys := cfg.keys()
	return &verifying{
		count: count, logger: logger, warnings: rate.Sometimes{Interval: time.Minute},
		verifiers: sync.Pool{New: func() any { return seal.NewVerifier(keys, cfg.Require == requireHMAC) }},
	}
}

func (v *verifying) process(ctx context.Context, logs plog.Logs) (plog.Logs, error) {
	verifier := v.verifiers.Get().(*seal.Verifier)
	defer v.verifiers.Put(verifier)

	verdicts := map[seal.Verdict]int{}
	for resource, record := range field.Records(logs) {
		verdict := verifier.Verify(record, resource)
		verdicts[verdict]++
		if verdict == seal.Intact || verdict == seal.Unsealed {
			continue
		}
		record.Attributes().PutStr(event.Integrity, event.IntegrityFailed)
		v.warnings.Do(func() {
			id, _ := seal.Of(record)
			v.logger.Warn("A record failed verification; it is marked and passed on. This is logged at most once a minute",
				zap.String("reason", string(verdict)), zap.String("id", id[:min(len(id), 64)]))
		})
	}
	for verdict, records := range verdicts {
		v.count(ctx, string(verdict), records)
	}
	return logs, nil
}
