package scheduledimportreceiver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/fresnel/fresnel/internal/imports"
	"github.com/fresnel/fresnel/internal/jobs"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/pull"
	"github.com/fresnel/fresnel/internal/querypool"
	"github.com/fresnel/fresnel/internal/reload"
	"github.com/fresnel/fresnel/internal/state"
	"github.com/fresnel/fresnel/internal/tabular"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/metadata"
)

const (
	troubleDocument = "The tasks document cannot be used. The last good tasks, if any, go on"
	documentAlert   = "import_document"
	// republish mends the table after a replica with an older document has written to it.
	republish = time.Minute
)

// importer is one replica of a receiver.
type importer struct {
	cfg       *Config
	out       *pull.Sink
	telemetry *metadata.TelemetryBuilder
	table     table
	lake      *querypool.Pool
	file      *reload.Document[document]

	// stored is the last good document of an earlier process. Prepare sets it before any job runs.
	stored document
	// up is when Run began, which is once the state is there.
	up time.Time

	// These belong to due.
	published   document
	trouble     string
	publishedAt time.Time
}

// start comes up while the state or the document's server is away.
func start(ctx context.Context, cfg *Config, host component.Host, out *pull.Sink) (_ pull.Worker, err error) {
	m := &importer{cfg: cfg, out: out, table: table{receiver: out.ID.String()}}
	if m.table.db, err = state.Find(host, cfg.State); err != nil {
		return nil, err
	}
	if m.telemetry, err = metadata.NewTelemetryBuilder(out.TelemetrySettings); err != nil {
		return nil, err
	}
	m.file = reload.Watch(ctx, string(cfg.Tasks), parseDocument, func(err error) { out.Health.Report(troubleDocument, err) })
	// With tasks to go on with, a bad edit from days ago must not keep the collector from restarting.
	if err := m.file.Trouble(); err != nil && !errors.Is(err, reload.ErrUnavailable) && m.Prepare(ctx) == nil && m.stored.text == nil {
		m.file.Close()
		return nil, fmt.Errorf("tasks: %w", err)
	}
	m.lake = querypool.New(string(cfg.Lake), nil, cfg.Query).WithCatalog(cfg.Catalog.Get())
	return m, nil
}

func (m *importer) Prepare(ctx context.Context) error {
	if err := imports.Migrate(ctx, m.table.db); err != nil {
		return err
	}
	text, err := m.table.lastGood(ctx)
	if len(text) > 0 {
		m.stored, _ = parseDocument(text) // a later release's may not parse, and is then as good as none
	}
	return err
}

func (m *importer) Run(ctx context.Context) error {
	m.up = time.Now()
	stop := m.file.Raise(reload.Alarm{
		Rule: documentAlert, Component: m.table.receiver, Tell: m.out.Alert,
		Consequence: func() string { return troubleDocument }, Good: "The tasks document is good again",
	})
	defer stop()
	// With a tick of a second, a task that runs each second would miss every other turn.
	return jobs.Queue{
		Name: m.table.receiver, Workers: m.cfg.MaxConcurrent, Due: m.due, Work: m.work, Report: m.out.Health.Report, Tick: time.Second / 2,
	}.Run(ctx, m.table.db)
}

func (m *importer) Close() error {
	m.file.Close()
	m.lake.Close()
	return nil
}

func (m *importer) document() document {
	if m.file.WasGood() {
		return m.file.Current()
	}
	return m.stored
}

// due gives only this replica's tasks. Two that get an edit at different times each run what they have.
func (m *importer) due(ctx context.Context, most int) ([]string, error) {
	doc, trouble := m.document(), ""
	if err := m.file.Trouble(); err != nil {
		trouble = err.Error()
	}
	if !slices.Equal(doc.text, m.published.text) || trouble != m.trouble || time.Since(m.publishedAt) >= republish {
		if err := m.publish(ctx, doc, trouble); err != nil {
			return nil, err
		}
		m.published, m.trouble, m.publishedAt = doc, trouble, time.Now()
	}
	names, err := m.table.due(ctx)
	names = slices.DeleteFunc(names, func(name string) bool { return doc.tasks[name] == nil })
	return names[:min(len(names), most)], err
}

func (m *importer) publish(ctx context.Context, doc document, trouble string) error {
	if !m.file.WasGood() {
		// Another replica may have a good document, newer than the stored one.
		return m.table.noteDocument(ctx, nil, trouble)
	}
	return errors.Join(m.table.define(ctx, doc), m.table.noteDocument(ctx, doc.text, trouble))
}

// wholeLake refuses a lake that is not there, which a query would take for an empty one.
type wholeLake struct{ *querypool.Pool }

func (l wholeLake) Run(ctx context.Context, sql string, within catalog.Range, out tabular.Writer) error {
	if err := l.Missing(); err != nil {
		return err
	}
	return l.Pool.Run(ctx, sql, within, out)
}
