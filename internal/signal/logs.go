package signal

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/weight"
)

// Logs is the signal of log records.
var Logs = &Signal[plog.Logs]{
	Name: "logs", New: plog.NewLogs, Count: plog.Logs.LogRecordCount, Items: recordItems, Split: splitLogs, TooDeep: deepRecords,
	Resources: func(batch plog.Logs) iter.Seq[pcommon.Resource] { return resources(batch.ResourceLogs().All()) },
	MoveAll:   func(from, to plog.Logs) { from.ResourceLogs().MoveAndAppendTo(to.ResourceLogs()) },
	Shape:     weight.Logs,
	Marshal: map[string]func(plog.Logs) ([]byte, error){
		Proto: new(plog.ProtoMarshaler).MarshalLogs, JSON: new(plog.JSONMarshaler).MarshalLogs,
	},
	Unmarshal: map[string]func([]byte) (plog.Logs, error){
		Proto: new(plog.ProtoUnmarshaler).UnmarshalLogs, JSON: new(plog.JSONUnmarshaler).UnmarshalLogs,
	},
}

func recordItems(batch plog.Logs) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, resource := range batch.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					if !yield(Item{resource.Resource(), record.Attributes(), record.TraceID()}) {
						return
					}
				}
			}
		}
	}
}

func splitLogs(batch plog.Logs, partOf []int, parts int) []plog.Logs {
	s := newSplitter(plog.NewLogs, partOf, parts)
	for _, resource := range batch.ResourceLogs().All() {
		resourceIn := lazy(func(part int) plog.ResourceLogs {
			return copyResource(resource, s.parts[part].ResourceLogs().AppendEmpty())
		})
		for _, scope := range resource.ScopeLogs().All() {
			scopeIn := lazy(func(part int) plog.ScopeLogs { return copyScope(scope, resourceIn(part).ScopeLogs().AppendEmpty()) })
			for _, record := range scope.LogRecords().All() {
				if part, kept := s.next(); kept {
					record.CopyTo(scopeIn(part).LogRecords().AppendEmpty())
				}
			}
		}
	}
	return s.parts
}
