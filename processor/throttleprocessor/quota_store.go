package throttleprocessor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/processor"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
)

// quotaKey holds a spending as JSON. A new format takes a new key.
const quotaKey = "quota.v1"

// quotaStore saves a little more than has been spent, before it is spent. A crash then forfeits
// at most one step, and can never give bytes back.
type quotaStore struct {
	client   storage.Client
	step     int64
	logger   *zap.Logger
	warnings rate.Sometimes

	mu    sync.Mutex
	saved spending
}

func openQuotaStore(ctx context.Context, host component.Host, set processor.Settings, cfg QuotaConfig) (*quotaStore, error) {
	extension, ok := host.GetExtensions()[*cfg.Storage].(storage.Extension)
	if !ok {
		return nil, fmt.Errorf("quota::storage: %s is not a storage extension that is listed in service::extensions", cfg.Storage)
	}
	client, err := extension.GetClient(ctx, component.KindProcessor, set.ID, "quota")
	if err != nil {
		return nil, fmt.Errorf("quota::storage: %w (a throttle with storage can be in only one pipeline)", err)
	}
	s := &quotaStore{client: client, step: int64(cfg.Bytes) / 1000, logger: set.Logger, warnings: rate.Sometimes{Interval: time.Minute}}
	stored, err := client.Get(ctx, quotaKey)
	if err == nil && stored != nil {
		err = json.Unmarshal(stored, &s.saved)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reading the quota from %s: %w", cfg.Storage, err), client.Close(ctx))
	}
	return s, nil
}

// cover makes sure that at least this much is saved as spent.
func (s *quotaStore) cover(ctx context.Context, now spending) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.End.Equal(s.saved.End) && now.Spent <= s.saved.Spent {
		return
	}
	now.Spent += s.step
	if err := s.save(ctx, now); err != nil {
		s.warnings.Do(func() {
			s.logger.Warn("The quota cannot be saved. Records still pass, and a restart may overspend", zap.Error(err))
		})
	}
}

func (s *quotaStore) save(ctx context.Context, now spending) error {
	s.saved = now
	stored, err := json.Marshal(now)
	if err != nil {
		return err
	}
	return s.client.Set(ctx, quotaKey, stored)
}

func (s *quotaStore) close(ctx context.Context, exact spending) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.save(ctx, exact), s.client.Close(ctx))
}
