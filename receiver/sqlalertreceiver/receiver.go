package sqlalertreceiver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/fresnel/fresnel/internal/jobs"
	"github.com/fresnel/fresnel/internal/pull"
	"github.com/fresnel/fresnel/internal/reload"
	"github.com/fresnel/fresnel/internal/state"
	"github.com/fresnel/fresnel/receiver/sqlalertreceiver/internal/metadata"
)

const (
	troubleFile  = "The rules file cannot be used. The last good rules, if any, go on"
	troubleRules = "Some rules cannot be evaluated. Their alerts stay as they are"
)

type alerter struct {
	*evaluator
	book *rulebook
}

type opener func(*Config) lake

// start comes up while the lake, the state or a rules file's server is away.
func (open opener) start(ctx context.Context, cfg *Config, host component.Host, out *pull.Sink) (pull.Worker, error) {
	db, err := state.Find(host, cfg.State)
	if err != nil {
		return nil, err
	}
	telemetry, err := metadata.NewTelemetryBuilder(out.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	book := &rulebook{cfg: cfg, table: &table{db, out.ID.String()}}
	if cfg.RulesFile != "" {
		book.file = reload.Watch(ctx, string(cfg.RulesFile), cfg.parseFile, func(err error) { out.Health.Report(troubleFile, err) })
		// With rules to go on with, a bad edit from days ago must not keep the collector from restarting.
		if err := book.file.Trouble(); err != nil && !errors.Is(err, reload.ErrUnavailable) {
			if stored, _ := book.table.definitions(ctx); len(stored) == 0 {
				book.file.Close()
				return nil, fmt.Errorf("rules_file: %w", err)
			}
		}
	}
	return &alerter{&evaluator{table: book.table, lake: open(cfg), sink: &sink{out, telemetry}, logger: out.Logger}, book}, nil
}

func (a *alerter) Prepare(ctx context.Context) error {
	return a.table.db.Migrate(ctx, "sql_alert", migrations)
}

func (a *alerter) Run(ctx context.Context) error {
	return jobs.Queue{
		Name: a.table.receiver, Workers: a.book.cfg.Query.MaxConcurrent, Due: a.due, Work: a.work, Report: a.sink.Health.Report, Tick: time.Second,
	}.Run(ctx, a.table.db)
}

func (a *alerter) due(ctx context.Context, most int) ([]string, error) {
	if err := a.book.publish(ctx); err != nil {
		return nil, err
	}
	failures, err := a.table.failures(ctx)
	if err != nil {
		return nil, err
	}
	if len(failures) > 0 {
		err = errors.New(strings.Join(failures, "\n"))
	}
	a.sink.Health.Report(troubleRules, err)
	return a.table.due(ctx, most)
}

func (a *alerter) Close() error {
	if a.lake.Close(); a.book.file != nil {
		a.book.file.Close()
	}
	return nil
}
