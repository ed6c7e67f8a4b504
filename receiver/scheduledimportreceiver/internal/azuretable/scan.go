package azuretable

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/data/aztables"

	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/task"
)

const (
	version      = 1
	defaultStart = "1h"
	// defaultDelay covers an agent that transfers its rows every five minutes, and misses once.
	defaultDelay  = 10 * time.Minute
	defaultWindow = 24 * time.Hour
	// partitionSpan is how long after the time in its key a partition's last row may be.
	partitionSpan = time.Minute
)

// cursor says that the partitions before From are imported. It is a stored format.
type cursor struct {
	Version int       `json:"version"`
	From    time.Time `json:"from"`
	// Partition and Row are the keys of the last row that is imported, if its window is not.
	Partition string `json:"partition,omitempty"`
	Row       string `json:"row,omitempty"`
	// HasTicks means that the table has been seen to have such keys.
	HasTicks bool `json:"has_ticks,omitempty"`
	// Blobs are those that rows have named, and that may have more to import.
	Blobs map[string]watch `json:"blobs,omitempty"`
}

// A sink takes the rows of one commit.
type sink interface {
	add(row)
	batch() *task.Batch
}

// scan reads a table in the order of its keys, which is the only one that the service has. Its batches do not
// depend on the service's pages, so one that is read again after a crash is no shorter.
type scan struct {
	cursor
	task    *Task
	run     *task.Run
	client  *aztables.Client
	settled time.Time
	// fitting is how many rows are expected to fit in a page.
	fitting int32
	// isFull, if set, ends a scan early.
	isFull func() bool
}

func (t *Task) begin(ctx context.Context, run *task.Run, a account) (s *scan, err error) {
	s = &scan{task: t, run: run, fitting: pageRows, settled: t.Settled(run.Started, defaultDelay).UTC().Truncate(partitionSpan), isFull: func() bool { return false }}
	if s.client, err = a.table(t.tableName()); err != nil {
		return nil, err
	}
	if s.cursor, err = task.Cursor[cursor](ctx, run, s.key()); err != nil || s.Version == version {
		return s, err
	}
	if s.Version != 0 {
		return nil, fmt.Errorf("the cursor has version %d, and this release reads %d", s.Version, version)
	}
	first, err := t.First(run.Started, defaultStart)
	if err != nil {
		return nil, err
	}
	if first.Before(earliest) {
		first = earliest
	}
	// Stored at once, a start that counts back from now does not drift while the service is away.
	s.cursor = cursor{Version: version, From: first.UTC().Truncate(partitionSpan)}
	return s, s.commit(ctx, new(task.Batch))
}

func (s *scan) key() string { return "table:" + strings.ToLower(s.task.tableName()) }

func (s *scan) commit(ctx context.Context, batch *task.Batch) error {
	return task.Commit(ctx, s.run, s.key(), s.cursor, batch)
}

var errStop = errors.New("the scan is to go on later")

// catchUp imports windows until it gets to the rows that have not settled, or the run's turn is over.
func (s *scan) catchUp(ctx context.Context, newSink func() sink) error {
	if err := s.checkKeys(ctx); err != nil {
		return err
	}
	for windows := 0; s.From.Before(s.settled) && !s.isFull() && (windows == 0 || s.run.More()); windows++ {
		if err := s.window(ctx, newSink); errors.Is(err, errStop) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return s.commit(ctx, new(task.Batch)) // empty windows are not stored one by one
}

func (s *scan) window(ctx context.Context, newSink func() sink) error {
	to := s.From.Add(min(s.task.Window.Or(defaultWindow), s.settled.Sub(s.From)))
	next, out, rows, size := s.cursor, newSink(), 0, 0
	for r, err := range s.rows(ctx, pageRows, s.conditions(to)...) {
		if err != nil {
			return err
		}
		if r.partition < max(next.Partition, keyOf(s.From)) || r.partition >= keyOf(to) {
			return errors.New("the server gave a row out of order, or outside the window: Cosmos DB cannot be read, and a filter must close its own brackets")
		}
		if rows > 0 && (rows == task.BatchItems || size+r.size > task.BatchBytes) {
			s.cursor = next
			if err := s.commit(ctx, out.batch()); err != nil {
				return err
			}
			if s.isFull() || !s.run.More() {
				return errStop
			}
			out, rows, size = newSink(), 0, 0
		}
		next.Partition, next.Row = r.partition, r.key
		if at, ok := r.partitionTime(); ok {
			next.From = at
		}
		out.add(r)
		rows, size = rows+1, size+r.size
	}
	if s.From, s.Partition, s.Row = to, "", ""; rows == 0 {
		return nil
	}
	return s.commit(ctx, out.batch())
}

// conditions select what is left of a window. Joined by "or", they would have the service scan the whole table.
func (s *scan) conditions(to time.Time) []string {
	all := []string{between(s.From, to)}
	if s.Partition != "" {
		all = []string{
			fmt.Sprintf("PartitionKey eq %s and RowKey gt %s", quote(s.Partition), quote(s.Row)),
			fmt.Sprintf("PartitionKey gt %s and PartitionKey lt '%s'", quote(s.Partition), keyOf(to)),
		}
	}
	if filter := strings.TrimSpace(s.task.Filter); filter != "" {
		for i := range all {
			all[i] += " and (" + filter + ")"
		}
	}
	return all
}

func between(from, to time.Time) string {
	return fmt.Sprintf("PartitionKey ge '%s' and PartitionKey lt '%s'", keyOf(from), keyOf(to))
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// checkKeys refuses a table with keys of another form, which would seem to be empty for ever.
func (s *scan) checkKeys(ctx context.Context) error {
	if s.HasTicks {
		return nil
	}
	for _, err := range s.rows(ctx, 1, between(earliest, latest)) {
		s.HasTicks = err == nil
		return err
	}
	for r, err := range s.rows(ctx, 1, "") {
		if _, isNew := r.partitionTime(); err != nil || isNew && len(r.partition) >= keyDigits {
			return err
		}
		return fmt.Errorf("no PartitionKey of the table %s is .NET ticks in %d digits, such as %s", s.task.tableName(), keyDigits, keyOf(s.settled))
	}
	return nil
}

// rows gives those of each condition in turn. A page may be empty and still lead to another.
func (s *scan) rows(ctx context.Context, pageSize int32, conditions ...string) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		for _, condition := range conditions {
			options := &aztables.ListEntitiesOptions{Format: new(aztables.MetadataFormatMinimal)}
			if condition != "" {
				options.Filter = &condition
			}
			for {
				entities, more, err := s.page(ctx, options, pageSize)
				if err != nil {
					yield(row{}, fmt.Errorf("cannot read the table %s: %w", s.task.tableName(), explain(err)))
					return
				}
				for _, entity := range entities {
					if !yield(parseRow(entity)) {
						return
					}
				}
				if !more {
					break
				}
			}
		}
	}
}
