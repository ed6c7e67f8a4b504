package event

import (
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
)

// Alert is the one shape of every alert. Its rule and subject identify it.
type Alert struct {
	Rule, Subject string
	Firing        bool // or else resolved
	Summary       string
	Owner         string // if known
}

// Append adds the alert's record. Both states are warnings, so that a route by severity keeps them together.
func (a Alert) Append(to plog.LogRecordSlice, at time.Time) plog.LogRecord {
	record, state := Append(to, AlertName, at, plog.SeverityNumberWarn, a.Summary), "resolved"
	if a.Firing {
		state = "firing"
	}
	record.Attributes().PutStr("alert.rule", a.Rule)
	record.Attributes().PutStr("alert.subject", a.Subject)
	record.Attributes().PutStr("alert.state", state)
	if a.Owner != "" {
		record.Attributes().PutStr(Owner, a.Owner)
	}
	return record
}
