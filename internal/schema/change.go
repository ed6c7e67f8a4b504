package schema

import (
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
)

// Announce adds the record that tells of a version. It holds all of it, so that a lake keeps the history too.
func (v Version) Announce(to plog.LogRecordSlice, registry string) plog.LogRecord {
	const named = 10
	var fields []string
	for _, c := range v.Added[:min(len(v.Added), named)] {
		fields = append(fields, fmt.Sprintf("%s (%s)", c.Path.Dotted(), c.Type))
	}
	if len(v.Added) > named {
		fields = append(fields, fmt.Sprintf("and %d more", len(v.Added)-named))
	}
	body := fmt.Sprintf("%s %s: version %d adds %s", v.Name, v.Table, v.Number, strings.Join(fields, ", "))
	record := event.Append(to, event.SchemaChangeName, v.At, plog.SeverityNumberInfo, body)
	record.Attributes().PutStr("registry", registry)
	record.Attributes().PutStr("table", v.Table)
	record.Attributes().PutStr("dataset", v.Name)
	record.Attributes().PutInt("version", int64(v.Number))
	record.Attributes().PutStr("added", EncodeAdded(v.Added))
	return record
}

// Announced is the inverse of Announce, for the versions of one registry.
func Announced(record plog.LogRecord, registry string) (Version, bool) {
	text := func(key string) string {
		if value, ok := record.Attributes().Get(key); ok {
			return value.Str()
		}
		return ""
	}
	number, ok := record.Attributes().Get("version")
	if !ok || record.EventName() != event.SchemaChangeName || text("registry") != registry {
		return Version{}, false
	}
	added, err := DecodeAdded(text("added"))
	v := Version{Key: Key{text("table"), text("dataset")}, Number: int(number.Int()), At: record.Timestamp().AsTime(), Added: added}
	return v, err == nil && v.Number > 0 && len(added) > 0
}
