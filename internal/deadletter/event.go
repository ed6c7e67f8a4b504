package deadletter

import (
	"context"
	"fmt"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

// Bounds on what an event repeats of a sender's text.
const (
	mostNamed   = 20
	longestName = 64
)

// Event tells of letters that share a topic and a reason. held is their log records, as far as they
// are known: the sealed ones get a receipt.
func Event(ctx context.Context, letters []Letter, held plog.Logs) plog.Logs {
	logs, l, size := plog.NewLogs(), &letters[0], 0
	for i := range letters {
		size += len(letters[i].Value)
	}
	to := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	what := "A request"
	if l.Topic != "" {
		what = "A message of the topic " + l.Topic
	}
	record := event.Append(to, event.DeadLetterName, l.Time, plog.SeverityNumberWarn, what+" is a dead letter: "+l.Error)
	attributes := record.Attributes()
	attributes.PutStr("dead_letter.component", l.Component)
	attributes.PutStr("dead_letter.reason", l.Reason)
	if l.Topic != "" {
		attributes.PutStr("dead_letter.topic", l.Topic)
	}
	attributes.PutInt("dead_letter.messages", int64(len(letters)))
	attributes.PutInt("dead_letter.bytes", int64(size))
	if l.Position != nil {
		attributes.PutInt("dead_letter.partition", int64(l.Position.Partition))
		attributes.PutInt("dead_letter.offset", l.Position.Offset)
	}
	if held.LogRecordCount() == 0 {
		return logs
	}
	attributes.PutInt("dead_letter.records", int64(held.LogRecordCount()))
	ids, service := attributes.PutEmptySlice("dead_letter.ids"), ""
	var drops ledger.Drops
	for resource, dead := range field.Records(held) {
		drops.Add("dead_letter."+l.Reason, dead)
		if id, _ := seal.Of(dead); id != "" && ids.Len() < mostNamed {
			ids.AppendEmpty().SetStr(fmt.Sprintf("%.*s", longestName, id))
		}
		if service == "" {
			service = field.Service{}.With(resource.Attributes()).With(dead.Attributes()).Name
		}
	}
	attributes.PutStr("dead_letter.service", fmt.Sprintf("%.*s", longestName, service))
	drops.AppendTo(logs, ledger.SignerOf(ctx), l.Component)
	return logs
}
