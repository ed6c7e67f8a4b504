package windowed

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/fresnel/fresnel/internal/extsort"
	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/mapping"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/task"
)

const (
	sortMemory = 8 << 20
	// A place is a row's time in nanoseconds, which is 0 if it has none, and a hash of its identity.
	timeSize, hashSize = 8, 12
	placeSize          = timeSize + hashSize
)

// position is a row's in its window's order.
type position struct {
	Place []byte `json:"place"`
	// Tie counts the earlier rows of the same place.
	Tie int `json:"tie,omitempty"`
}

func (p position) isAfter(other position) bool {
	return cmp.Or(bytes.Compare(p.Place, other.Place), p.Tie-other.Tie) > 0
}

func (p position) nanos() int64 { return int64(binary.BigEndian.Uint64(p.Place)) }

func (p position) uid() string {
	if p.Tie > 0 {
		return hex.EncodeToString(p.Place) + "-" + strconv.Itoa(p.Tie)
	}
	return hex.EncodeToString(p.Place)
}

// Window takes the result of one query, as a source.Reader. The caller closes it.
type Window struct {
	From, To time.Time

	settings *mapping.Settings
	mapping  *mapping.Mapping
	sorter   *extsort.Sorter
	rows     int
	item     []byte
}

// New gives an empty one.
func New(settings *mapping.Settings, from, to time.Time) *Window {
	return &Window{From: from, To: to, settings: settings, sorter: extsort.New(sortMemory)}
}

// Close frees its temporary file.
func (w *Window) Close() { _ = w.sorter.Close() } // nothing more is read from it

// Begin binds the mapping.
func (w *Window) Begin(columns []source.Column) (err error) {
	w.mapping, err = w.settings.Bind(columns)
	return err
}

// Row keeps one.
func (w *Window) Row(values []source.Value) error {
	var nanos int64
	if at, ok := w.mapping.Time(values); ok {
		nanos = cmp.Or(at, w.From).UnixNano()
	}
	identity := sha256.Sum256(w.mapping.AppendIdentity(w.item[:0], values))
	w.item = append(binary.BigEndian.AppendUint64(w.item[:0], uint64(nanos)), identity[:hashSize]...)
	for _, v := range values {
		w.item = mapping.AppendValue(w.item, v)
	}
	// Rows of one place must come in the same order each time, whatever the source's.
	var key [placeSize + 8]byte
	copy(key[:], w.item[:placeSize])
	binary.BigEndian.PutUint64(key[placeSize:], xxh3.Hash(w.item))
	w.rows++
	return w.sorter.Add(key[:], w.item)
}

// Deliver commits, in batches, the rows that the cursor has not passed, and leaves it at the window's end. It does
// not stop at the end of the run's turn, as the next run would have to read the window again.
func (w *Window) Deliver(ctx context.Context, run *task.Run, c *Cursor) error {
	next := Cursor{Version: version, From: w.To, Span: c.Span, Fruitful: c.Fruitful || w.rows > 0}
	if w.rows == 0 {
		*c = next
		return nil
	}
	if !c.IsBegun() {
		// After a crash, the same window gives the same batches, and only the first of them can be a copy.
		c.To = w.To
		if err := c.Save(ctx, run); err != nil {
			return err
		}
	}
	batch := w.mapping.NewBatch()
	err := w.each(c.After, func(at position, values []source.Value) error {
		if !batch.Fits(values, time.Unix(0, at.nanos())) {
			if err := task.Commit(ctx, run, cursorKey, c, &batch.Batch); err != nil {
				return err
			}
			batch = w.mapping.NewBatch()
		}
		if err := w.add(batch, at, values); err != nil {
			run.Skip(1, fmt.Sprintf("in a row from %s to %s, %v", w.From.Format(time.RFC3339), w.To.Format(time.RFC3339), err))
		}
		c.After = at
		return nil
	})
	if err != nil {
		return err
	}
	if err := task.Commit(ctx, run, cursorKey, next, &batch.Batch); err != nil {
		return err
	}
	*c = next
	return nil
}

// each visits the rows that come after one, in order.
func (w *Window) each(after position, visit func(position, []source.Value) error) error {
	var at position
	var values []source.Value
	return w.sorter.Each(func(item []byte) error {
		if place := item[:placeSize]; bytes.Equal(place, at.Place) {
			at.Tie++
		} else {
			at = position{Place: bytes.Clone(place)}
		}
		if !at.isAfter(after) {
			return nil
		}
		values = values[:0]
		for rest := item[placeSize:]; len(rest) > 0; {
			var v source.Value
			v, rest = mapping.NextValue(rest)
			values = append(values, v)
		}
		return visit(at, values)
	})
}

func (w *Window) add(batch *mapping.Batch, at position, values []source.Value) error {
	nanos := at.nanos()
	if nanos == 0 {
		return fmt.Errorf("the column %s holds no time", w.settings.Time)
	}
	row := mapping.Row{Values: values, Start: time.Unix(0, nanos), End: time.Unix(0, nanos), UID: at.uid()}
	if w.settings.Time == "" {
		// The lake files a point by its end, which must be within the period. Its column has microseconds.
		row.End = w.To.Add(-time.Microsecond)
	}
	return batch.Add(row)
}
