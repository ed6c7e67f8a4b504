package format

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/parquet-go/parquet-go"
	thrift "github.com/parquet-go/parquet-go/format"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/lake/chunk"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/internal/spell"
)

// Stamp places a row of logs or events. It is valid only during its visit.
type Stamp struct {
	Row   int64 // from 0
	HasID bool
	ID    seal.ID
	Time  time.Time // zero if another engine has left no timestamp in the column
}

func (s *Stamp) next(id, at parquet.Value, unit time.Duration) {
	*s = Stamp{Row: s.Row + 1, HasID: len(bytesOf(id)) > 0}
	if s.HasID {
		s.ID = seal.ParseID(id.ByteArray())
	}
	switch {
	case at.Kind() == parquet.Int64 && unit > 0:
		perSecond := int64(time.Second / unit)
		s.Time = time.Unix(at.Int64()/perSecond, at.Int64()%perSecond*int64(unit)).UTC()
	case at.Kind() == parquet.Int96: // Spark's default: nanoseconds, and then a Julian day
		const unixEpochDay, secondsPerDay = 2440588, 24 * 60 * 60
		words := at.Int96()
		s.Time = time.Unix((int64(words[2])-unixEpochDay)*secondsPerDay, int64(words[1])<<32|int64(words[0])).UTC()
	}
}

// timeUnit is microseconds, unless another engine has rewritten the file.
func timeUnit(file *parquet.File) time.Duration {
	if leaf, ok := file.Schema().Lookup("time"); ok && leaf.Node.Type().LogicalType() != nil {
		if stamp, ok := leaf.Node.Type().LogicalType().Value.(*thrift.TimestampType); ok && stamp.Unit.Value != nil {
			return stamp.Unit.Value.Duration()
		}
	}
	return 0
}

// bytesOf gives nothing for a value of another type, whose bits are no pointer.
func bytesOf(v parquet.Value) []byte {
	if v.Kind() != parquet.ByteArray {
		return nil
	}
	return v.ByteArray()
}

// scan turns a panic over a malformed file into an error, as the library does not always.
func scan(r io.ReaderAt, size int64, read func(*parquet.File) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is malformed: %v", cause)
		}
	}()
	file, err := open(r, size)
	if err != nil {
		return err
	}
	return read(file)
}

// ScanIDs visits each row of a file of logs or events, and reads only its id and time.
func ScanIDs(r io.ReaderAt, size int64, visit func(*Stamp)) error {
	return scan(r, size, func(file *parquet.File) error {
		stamp, unit := Stamp{Row: -1}, timeUnit(file)
		return chunk.ReadScalars(file, []string{"id", "time"}, func(row []parquet.Value) error {
			stamp.next(row[0], row[1], unit)
			visit(&stamp)
			return nil
		})
	})
}

// Sealed is a row with all that its checksum covers. It is valid only during its visit.
type Sealed struct {
	Stamp
	Name     []byte
	Checksum string
	Record   plog.LogRecord

	id       string
	resource pcommon.Resource
	broken   bool // a covered value is not spelled as any value is
}

// Verify checks the row against its checksum.
func (s *Sealed) Verify(v *seal.Verifier) seal.Verdict {
	verdict := v.Check(s.id, s.Checksum, s.Record, s.resource)
	if s.broken && verdict != seal.Unsealed {
		return seal.Altered
	}
	return verdict
}

var sealedColumns = []string{"id", "time", "checksum", "name", "time_unix_nano", "body", "body_type"}

// fill takes the values of sealedColumns.
func (s *Sealed) fill(row []parquet.Value, unit time.Duration) {
	s.next(row[0], row[1], unit)
	id, idOK := parseExactly(row[0])
	checksum, checksumOK := parseExactly(row[2])
	s.id, s.Checksum, s.Name = id, checksum, bytesOf(row[3])
	s.Record.SetTimestamp(timestamp(row[4]))
	s.broken = !parseBodyExactly(row[5], bytesOf(row[6]), s.Record.Body()) || !idOK || !checksumOK
}

// parseExactly refuses needless escapes. They give the same text back, and so would pass the
// checksum, while SQL sees another.
func parseExactly(v parquet.Value) (text string, ok bool) {
	stored := string(bytesOf(v))
	text, err := spell.ParseText(stored)
	return text, err == nil && (len(text) == len(stored) || spell.Text(text) == stored)
}

// parseBodyExactly is ParseBody, into a value that may hold the body of the row before.
func parseBodyExactly(v parquet.Value, bodyType []byte, into pcommon.Value) bool {
	if string(bodyType) == bodyTypes[pcommon.ValueTypeStr] {
		text, ok := parseExactly(v)
		into.SetStr(text)
		return ok
	}
	pcommon.NewValueEmpty().MoveTo(into)
	err := ParseBody(string(bytesOf(v)), string(bodyType), into)
	return err == nil && bodyTypes[into.Type()] == string(bodyType) && (into.Type() != pcommon.ValueTypeEmpty || v.IsNull())
}

var errCoversRecord = errors.New("a checksum covers the whole record")

// ScanSealed visits each row of a file of logs or events. It reads attributes only from the first row
// on whose checksum covers them, since they cost several times the rest.
func ScanSealed(r io.ReaderAt, size int64, visit func(*Sealed)) error {
	return scan(r, size, func(file *parquet.File) error {
		s, unit := Sealed{Stamp: Stamp{Row: -1}, Record: plog.NewLogRecord(), resource: pcommon.NewResource()}, timeUnit(file)
		err := chunk.ReadScalars(file, sealedColumns, func(row []parquet.Value) error {
			if s.fill(row, unit); seal.CoversRecord(s.Checksum) {
				return errCoversRecord
			}
			visit(&s)
			return nil
		})
		if !errors.Is(err, errCoversRecord) {
			return err
		}
		return s.scanWhole(r, size, unit, visit)
	})
}

// scanWhole goes on from the row that s is at.
func (s *Sealed) scanWhole(file io.ReaderAt, size int64, unit time.Duration, visit func(*Sealed)) error {
	c, skip, brokenResource := &logColumns, s.Row, false
	columns := []int{c.id, c.time, c.checksum, c.name, c.eventTime, c.body, c.bodyType}
	row := make([]parquet.Value, len(columns))
	s.Row--
	var shapes shapes
	return Logs.only(append(columns, c.severityText, c.severityNumber, c.attributes, c.derived, c.resource)).read(file, size, func(r *rowReader) {
		if skip > 0 {
			skip--
			return
		}
		for i, column := range columns {
			row[i] = r.Value(column)
		}
		// Of a row's origin, a checksum covers only the resource's attributes.
		if r.resourceDiffers() {
			s.resource = pcommon.NewResource()
			r.join(r.resource, c.resource, s.resource.Attributes())
			brokenResource, r.err = r.err != nil, nil
		}
		s.Record = shapes.record(r)
		s.fill(row, unit)
		s.Record.SetSeverityText(r.text(r.Value(c.severityText)))
		s.Record.SetSeverityNumber(plog.SeverityNumber(r.Value(c.severityNumber).Int32()))
		s.broken, r.err = s.broken || (brokenResource || r.err != nil) && seal.CoversRecord(s.Checksum), nil
		visit(s)
	})
}
