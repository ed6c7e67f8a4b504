package stateextension

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/state"
)

const startTimeout = 10 * time.Second

type provider struct {
	url    string
	logger *zap.Logger
	db     *state.Database
}

func (p *provider) Database() *state.Database { return p.db }

// Start refuses a database that can never work. One that is only down must not stop ingest.
func (p *provider) Start(ctx context.Context, _ component.Host) (err error) {
	if p.db, err = state.Open(p.url); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err = p.db.Check(ctx); err != nil && !errors.Is(err, state.ErrUnusable) {
		p.logger.Warn("Starting without the state database. Its users will keep trying", zap.Error(err))
		return nil
	}
	return err
}

func (p *provider) Shutdown(context.Context) error {
	if p.db == nil {
		return nil
	}
	return p.db.Close()
}
