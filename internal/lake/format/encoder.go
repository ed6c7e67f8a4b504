package format

import (
	"encoding/hex"
	"errors"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/lake/chunk"
	"github.com/fresnel/fresnel/internal/spell"
)

const (
	// chunkBytes ends a chunk, so that reading the spool takes little memory.
	chunkBytes = 1 << 20
	// openChunks bounds the memory that a batch spread over many hours takes.
	openChunks = 4096
	// What many records share is written again for each, and stored again for each partition. These
	// bound the time and the memory that a small call can take in that way.
	mostSpelled = 4 << 30
	mostCopied  = 64 << 20
)

// ErrTooLarge is the refusal of a call that would take too much to encode. Its halves may not.
var ErrTooLarge = errors.New("what the records share, such as their resource, takes over 4 GiB when it is repeated for each, " +
	"or over 64 MiB when it is repeated for each hour and class")

// Encoder turns records into chunks, each labelled with its partition's folder. It keeps its
// buffers between calls, and serves one goroutine at a time. The zero value is ready.
type Encoder struct {
	open    map[chunkKey]*openChunk
	last    *openChunk // nearly always the next row's too
	spare   map[*Table][]*openChunk
	done    [][]byte
	arrival pcommon.Timestamp
	origin  origin

	splitter        splitter
	spelled, copied int64
	json            []byte
	list            chunk.List
}

type openChunk struct {
	*chunk.Builder
	chunkKey
	origin     int   // the serial number of its last row's origin; zero if it has no rows
	originSize int   // of the first, which does not count towards chunkBytes
	shared     []int // the columns that the origin has set
	slots      []int // the builder's index of each typed column; zero until it has one
}

type chunkKey struct {
	table *Table
	class string
	hour  pcommon.Timestamp
}

// row is the row being written.
type row struct {
	*chunk.Builder
	e    *Encoder
	open *openChunk
}

func (e *Encoder) begin(typed *Typed, arrival time.Time) {
	if e.open == nil {
		e.open, e.spare = map[chunkKey]*openChunk{}, map[*Table][]*openChunk{}
	}
	e.arrival, e.spelled, e.copied = pcommon.NewTimestampFromTime(arrival), 0, 0
	e.splitter.use(typed)
}

// refused reports whether the call is past a limit, so that its other records need no encoding.
func (e *Encoder) refused() bool { return e.spelled > mostSpelled || e.copied > mostCopied }

// finish gives the chunks, which the caller then owns.
func (e *Encoder) finish() ([][]byte, error) {
	e.closeAll()
	done := e.done
	// The origin points into the records, which are no longer ours.
	e.done, e.origin = nil, origin{serial: e.origin.serial}
	if e.refused() {
		return nil, ErrTooLarge
	}
	return done, nil
}

// startRow files a record by the first believable of two times, and sets the common columns other
// than the attributes.
func (e *Encoder) startRow(t *Table, attributes pcommon.Map, first, second pcommon.Timestamp) row {
	at := field.Time(e.arrival, first, second)
	open := e.chunkFor(chunkKey{t, classOf(attributes, e.origin.class), at - at%hour})
	r := row{Builder: open.Builder, e: e, open: open}
	r.Int(t.common.time, int64(at/1000))
	r.text(t.common.service, e.origin.service.With(attributes).Name)
	r.Text(t.common.retentionClass, open.class)
	if open.origin != e.origin.serial {
		open.endOrigin()
		before := r.Size()
		r.setOrigin()
		if open.origin = e.origin.serial; r.Rows() == 0 {
			open.originSize = r.Size()
		}
		// The sender paid for one copy of the resource.
		if e.origin.copies++; e.origin.copies > 1 {
			e.copied += int64(r.Size() - before)
		}
	}
	return r
}

func (r row) end() {
	r.EndRow()
	r.e.json = chunk.Emptied(r.e.json) // it may have spelled a list's item last
	if r.Size()-r.open.originSize >= max(chunkBytes, 16*r.open.originSize) || r.Rows() == chunk.MaxRows {
		r.e.emit(r.open)
	}
}

func (e *Encoder) chunkFor(key chunkKey) *openChunk {
	if e.last == nil || e.last.chunkKey != key {
		if e.last = e.open[key]; e.last == nil {
			e.last = e.openChunk(key)
		}
	}
	return e.last
}

func (e *Encoder) openChunk(key chunkKey) *openChunk {
	if len(e.open) == openChunks {
		e.closeAll()
	}
	var c *openChunk
	if spare := e.spare[key.table]; len(spare) > 0 {
		c, e.spare[key.table] = spare[len(spare)-1], spare[:len(spare)-1]
	} else {
		c = &openChunk{Builder: chunk.NewBuilder(key.table.columns)}
	}
	if typed := e.splitter.typed; typed != nil && len(c.slots) < typed.columns {
		c.slots = make([]int, typed.columns)
	}
	c.chunkKey, e.open[key] = key, c
	return c
}

func (e *Encoder) emit(c *openChunk) {
	c.endOrigin()
	if c.Rows() > 0 {
		e.spelled += c.Spelled()
		e.done = append(e.done, c.Finish(Partition{Table: c.table.Name, Class: c.class, Hour: c.hour.AsTime()}.Folder()))
	}
	clear(c.slots)
}

func (e *Encoder) closeAll() {
	const mostSpare = 8
	for _, c := range e.open {
		e.emit(c)
		if c.class = ""; len(e.spare[c.table]) < mostSpare {
			e.spare[c.table] = append(e.spare[c.table], c)
		}
	}
	clear(e.open)
	e.last = nil
}

// text leaves an empty string null: OTLP cannot tell it from an absent one.
func (r row) text(column int, s string) {
	if s != "" {
		r.spell(column, s)
	}
}

func (r row) spell(column int, s string) {
	if spell.IsPlain(s) {
		r.Text(column, s)
	} else {
		r.Take(column, spell.Marked(s))
	}
}

// id writes a trace or span id in hex, and leaves an empty one null.
func (r row) id(column int, id []byte, empty bool) {
	if !empty {
		r.e.json = hex.AppendEncode(r.e.json[:0], id)
		r.Bytes(column, r.e.json)
	}
}

func (r row) object(column int, m pcommon.Map) {
	r.e.json = r.Take(column, spell.AppendJSONMap(r.e.json[:0], m))
}

// attributes writes a record's attributes, less those that claim has given columns of their own.
func (r row) attributes(m pcommon.Map, claim func(key string, value pcommon.Value) bool) {
	c := &r.open.table.common
	r.split(c.attributes, r.fields().attributes, m, claim)
	if names := r.e.splitter.names; len(names) > 0 {
		r.Bytes(c.derived, names[:len(names)-1])
	}
}

// fields gives the row's typed columns. Fresnel's own records have none.
func (r row) fields() Typed {
	if r.e.splitter.typed == nil || r.open.table == Events {
		return Typed{}
	}
	return *r.e.splitter.typed
}

// split writes a map to the typed columns under fields, and what is left of it to column.
func (r row) split(column int, fields *fieldNode, m pcommon.Map, claim func(key string, value pcommon.Value) bool) {
	r.e.splitter.begin()
	r.e.json = append(r.e.json[:0], '{')
	for key, value := range m.All() {
		if claim == nil || !claim(key, value) {
			r.e.json = r.member(r.e.json, fields, key, value)
		}
	}
	r.e.json = r.Take(column, append(r.e.json, '}'))
}

// list writes a list column. fill appends the items.
func (r row) list(column int, fill func(chunk.List) chunk.List) {
	r.e.list = r.Take(column, fill(r.e.list))
}

// The item functions spell a list's values as the functions above spell a column's.

func textItem(l chunk.List, s string) chunk.List {
	if s == "" {
		return l.Null()
	}
	return l.Text(spell.Text(s))
}

func (e *Encoder) idItem(l chunk.List, id []byte, empty bool) chunk.List {
	if empty {
		return l.Null()
	}
	e.json = hex.AppendEncode(e.json[:0], id)
	return l.Bytes(e.json)
}

func (e *Encoder) objectItem(l chunk.List, m pcommon.Map) chunk.List {
	e.json = spell.AppendJSONMap(e.json[:0], m)
	return l.Bytes(e.json)
}
