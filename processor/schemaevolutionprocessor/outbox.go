package schemaevolutionprocessor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/schema/registry"
	"github.com/fresnel/fresnel/processor/schemaevolutionprocessor/internal/metadata"
)

const (
	sendInterval = time.Second
	sendTimeout  = 10 * time.Second
	// quietAfter is how long a contract must be kept before its alert resolves.
	quietAfter = 15 * time.Minute
	// mostWaiting bounds both the records that wait, and the alerts that are firing.
	mostWaiting = 10_000
)

// outbox holds our own records until a logs pipeline takes them.
type outbox struct {
	mu      sync.Mutex
	waiting plog.LogRecordSlice
	firing  map[alertKey]*firing
}

type alertKey struct {
	schema.Key
	field string
}

type firing struct {
	event.Alert
	key        schema.Key
	last, told time.Time
}

func newOutbox() *outbox {
	return &outbox{waiting: plog.NewLogRecordSlice(), firing: map[alertKey]*firing{}}
}

func (*outbox) Close() error { return nil }

func (o *outbox) noteVersion(v schema.Version, after *registry.Snapshot, limits registry.Limits) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waiting.Len() >= mostWaiting {
		return
	}
	record := v.Announce(o.waiting, after.ID)
	record.Attributes().PutStr("service.name", v.Name)
	for _, limit := range []struct {
		name    string
		reached bool
	}{
		{"max_fields", after.Datasets[v.Key].Size() >= limits.Fields},
		{"max_columns", slices.ContainsFunc(v.Added, func(c schema.Column) bool { return c.Name == "" && c.Type != schema.Other })},
		{"registry_size", !after.HasRoom(after.Datasets[v.Key], limits)},
	} {
		if limit.reached {
			record.Attributes().PutStr("limit", limit.name)
			record.Body().SetStr(record.Body().Str() + "; " + limit.name + " is reached, so more stay in attributes")
		}
	}
}

var ownerField = field.NewRef(event.Owner)

func (o *outbox) noteViolation(dataset schema.Key, broken violation, attributes, resource pcommon.Map) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if f := o.firing[alertKey{dataset, broken.field}]; f != nil {
		f.last = time.Now()
		return
	}
	if max(len(o.firing), o.waiting.Len()) >= mostWaiting {
		return
	}
	dataset.Name = strings.Clone(dataset.Name)
	f := &firing{key: dataset, last: time.Now(), Alert: event.Alert{
		Rule: "schema_violation", Firing: true,
		Subject: fmt.Sprintf("%s %s: %s", dataset.Name, dataset.Table, cmp.Or(broken.field, "unknown fields")),
		Summary: fmt.Sprintf("%s %s break their contract: %s", dataset.Name, dataset.Table, broken.reason),
	}}
	if owner, ok := ownerField.Find(attributes, resource); ok {
		f.Owner = schema.DatasetName(strings.Clone(owner.AsString()))
	}
	o.firing[alertKey{dataset, broken.field}] = f
	o.announce(f)
}

func (o *outbox) announce(f *firing) {
	f.told = time.Now()
	f.Expires = f.told.Add(event.Lifetime) // a restart forgets it
	f.Append(o.waiting, f.told).Attributes().PutStr("service.name", f.key.Name)
}

// take gives what is due, with reminders and what has been resolved.
func (o *outbox) take() plog.LogRecordSlice {
	o.mu.Lock()
	defer o.mu.Unlock()
	for key, f := range o.firing {
		if time.Since(f.last) >= quietAfter {
			f.Firing, f.Summary = false, f.Subject+": the contract is kept again"
			o.announce(f)
			delete(o.firing, key)
		} else if time.Since(f.told) >= event.Reminder && o.waiting.Len() < mostWaiting {
			o.announce(f)
		}
	}
	due := o.waiting
	o.waiting = plog.NewLogRecordSlice()
	return due
}

// send keeps what the pipeline refuses, for the next try.
func (o *outbox) send(ctx context.Context, next consumer.Logs) error {
	due := o.take()
	if due.Len() == 0 {
		return nil
	}
	logs := plog.NewLogs()
	scope := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
	scope.Scope().SetName(metadata.ScopeName)
	due.CopyTo(scope.LogRecords())
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err := next.ConsumeLogs(ctx, logs)
	if err != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.waiting.MoveAndAppendTo(due)
		o.waiting = due
	}
	return err
}

// serve sends down a pipeline until leave is called, and then once more.
func serve(next consumer.Logs, logger *zap.Logger, outboxes ...*outbox) (leave func(context.Context)) {
	send := func(ctx context.Context) (err error) {
		for _, o := range outboxes {
			err = errors.Join(err, o.send(ctx, next))
		}
		return err
	}
	leaving := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(sendInterval); ; {
			select {
			case <-ticks:
				_ = send(context.Background())
			case <-leaving:
				return
			}
		}
	})
	return func(ctx context.Context) {
		close(leaving)
		running.Wait()
		if err := send(ctx); err != nil {
			logger.Warn("The pipeline refused the last schema events. The registry has the changes", zap.Error(err))
		}
	}
}
