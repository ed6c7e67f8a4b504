package format

import (
	"encoding/hex"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/lake/chunk"
)

const (
	// chunkBytes ends a chunk, so that reading the spool takes little memory.
	chunkBytes = 1 << 20
	// openChunks bounds the memory that a batch spread over many hours takes.
	openChunks = 64
)

// Encoder turns records into chunks, each labelled with its partition's folder. It keeps its
// buffers between calls, and serves one goroutine at a time. The zero value is ready.
type Encoder struct {
	open    []*openChunk
	spare   map[*Table][]*openChunk
	done    [][]byte
	arrival pcommon.Timestamp
	origin  origin

	json []byte
	list chunk.List
}

type openChunk struct {
	*chunk.Builder
	table  *Table
	class  string
	hour   pcommon.Timestamp
	origin int // the serial number of its last row's origin; zero if it has no rows
}

// row is the row being written.
type row struct {
	*chunk.Builder
	e    *Encoder
	open *openChunk
}

func (e *Encoder) begin(arrival time.Time) { e.arrival = pcommon.NewTimestampFromTime(arrival) }

// finish gives the chunks, which the caller then owns.
func (e *Encoder) finish() [][]byte {
	e.closeAll()
	done := e.done
	// The origin points into the records, which are no longer ours.
	e.done, e.origin = nil, origin{serial: e.origin.serial}
	return done
}

// startRow files a record by the first believable of two times, and sets the common columns other
// than the attributes.
func (e *Encoder) startRow(t *Table, attributes pcommon.Map, first, second pcommon.Timestamp) row {
	at := filingTime(e.arrival, first, second)
	open := e.chunkFor(t, classOf(attributes, e.origin.class), at-at%hour)
	r := row{Builder: open.Builder, e: e, open: open}
	r.Int(t.common.time, int64(at/1000))
	r.text(t.common.service, e.origin.service.With(attributes).Name)
	r.Text(t.common.retentionClass, open.class)
	if open.origin == e.origin.serial {
		r.repeatOrigin()
	} else {
		r.setOrigin()
		open.origin = e.origin.serial
	}
	return r
}

func (r row) end() {
	r.EndRow()
	if r.Size() >= chunkBytes || r.Rows() == chunk.MaxRows {
		r.e.emit(r.open)
	}
}

func (e *Encoder) chunkFor(t *Table, class string, hour pcommon.Timestamp) *openChunk {
	for _, c := range e.open {
		if c.hour == hour && c.table == t && c.class == class {
			return c
		}
	}
	if len(e.open) == openChunks {
		e.closeAll()
	}
	var c *openChunk
	if spare := e.spare[t]; len(spare) > 0 {
		c, e.spare[t] = spare[len(spare)-1], spare[:len(spare)-1]
	} else {
		c = &openChunk{Builder: chunk.NewBuilder(t.columns), table: t}
	}
	c.class, c.hour = class, hour
	e.open = append(e.open, c)
	return c
}

func (e *Encoder) emit(c *openChunk) {
	if c.Rows() > 0 {
		e.done = append(e.done, c.Finish(Partition{Table: c.table.Name, Class: c.class, Hour: c.hour.AsTime()}.Folder()))
	}
	c.origin = 0
}

func (e *Encoder) closeAll() {
	if e.spare == nil {
		e.spare = map[*Table][]*openChunk{}
	}
	for _, c := range e.open {
		e.emit(c)
		c.class = ""
		e.spare[c.table] = append(e.spare[c.table], c)
	}
	e.open = e.open[:0]
}

// text leaves an empty string null: OTLP cannot tell it from an absent one.
func (r row) text(column int, s string) {
	if s != "" {
		r.Text(column, storable(s))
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
	r.e.json = appendJSONMap(r.e.json[:0], m)
	r.Bytes(column, r.e.json)
}

// attributes writes a record's attributes, less those that claim has given columns of their own.
func (r row) attributes(m pcommon.Map, claim func(key string, value pcommon.Value) bool) {
	rest := append(r.e.json[:0], '{')
	for key, value := range m.All() {
		if claim == nil || !claim(key, value) {
			rest = appendJSON(appendJSONKey(rest, key), value)
		}
	}
	r.e.json = append(rest, '}')
	r.Bytes(r.open.table.common.attributes, r.e.json)
}

// list writes a list column. fill appends the items.
func (r row) list(column int, fill func(chunk.List) chunk.List) {
	r.e.list = fill(r.e.list[:0])
	r.Bytes(column, r.e.list)
}

// The item functions spell a list's values as the functions above spell a column's.

func textItem(l chunk.List, s string) chunk.List {
	if s == "" {
		return l.Null()
	}
	return l.Text(storable(s))
}

func (e *Encoder) idItem(l chunk.List, id []byte, empty bool) chunk.List {
	if empty {
		return l.Null()
	}
	e.json = hex.AppendEncode(e.json[:0], id)
	return l.Bytes(e.json)
}

func (e *Encoder) objectItem(l chunk.List, m pcommon.Map) chunk.List {
	e.json = appendJSONMap(e.json[:0], m)
	return l.Bytes(e.json)
}
