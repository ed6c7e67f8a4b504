// Package logevent turns log records into Avro LogEvents and back, with nothing lost. It goes
// straight between pdata and bytes, so that a resource is encoded and decoded once for all its records.
package logevent

import (
	_ "embed" // for the schema
	"encoding/binary"

	"github.com/twmb/avro"
)

// Name is the schema's full name, which all its versions share.
const Name = "fresnel.v1.LogEvent"

// SchemaText is the published schema. Messages in Kafka name it by its fingerprint, so a change to
// more than a doc needs this one kept beside it for reading.
//
//go:embed log-event.avsc
var SchemaText string

// Schema is SchemaText, parsed.
var Schema = avro.MustParse(SchemaText)

// SingleObjectHeader starts a message in Avro's single-object framing.
var SingleObjectHeader = func() []byte {
	fingerprint := avro.NewRabin()
	fingerprint.Write(Schema.Canonical())
	return binary.LittleEndian.AppendUint64([]byte{0xc3, 0x01}, fingerprint.Sum64())
}()

// Branches of unions, as they are written.
const (
	null   = 0
	second = 2
	third  = 4
)

// The values of a Tag, in order.
const (
	stringValue = iota
	longValue
	doubleValue
	booleanValue
	bytesValue
	jsonValue
	tagValues
)

// Values of payload_format.
const (
	formatJSON = "json"
	formatText = "text"
)
