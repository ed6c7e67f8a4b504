package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/lake/laketest"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

var keys = seal.Keys{"k1": []byte("0123456789abcdef")}

// world is a sealer and the lake that it feeds.
type world struct {
	t      require.TestingT
	lake   *laketest.Bucket
	signer *ledger.Signer
	book   *ledger.Book
	sealer *seal.Sealer
	files  int
}

// newWorld seals with xxh3 if keyID is empty.
func newWorld(t require.TestingT, keyID string) *world {
	w := &world{t: t, lake: laketest.NewBucket(nil), signer: ledger.NewSigner(keyID, keys), sealer: sealerFor(keyID)}
	w.book = ledger.NewBook(ledger.Origin{Host: "web-1", Component: "checksum"}, w.signer)
	return w
}

func sealerFor(keyID string) *seal.Sealer {
	method := seal.Method{Algorithm: seal.XXH3, Cover: seal.CoverBody}
	if keyID != "" {
		method.Algorithm, method.KeyID = seal.HMAC, keyID
	}
	return seal.NewSealer(method, keys)
}

func unsealed(times ...time.Time) plog.Logs {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, at := range times {
		record := records.AppendEmpty()
		record.SetTimestamp(pcommon.NewTimestampFromTime(at))
		record.Body().SetStr("payment taken")
	}
	return logs
}

// seal gives a batch with a record for each time, and notes the pipeline's answer.
func (w *world) seal(accepted bool, times ...time.Time) plog.Logs {
	logs := unsealed(times...)
	ticket := w.book.Issue(len(times), ledger.Times{First: slices.MinFunc(times, time.Time.Compare), Last: slices.MaxFunc(times, time.Time.Compare)})
	id := ticket.First
	for resource, record := range field.Records(logs) {
		w.sealer.Seal(record, resource, id)
		id.Sequence++
	}
	w.book.Settle(ticket, nil, accepted)
	return logs
}

// store gives the names of the new files.
func (w *world) store(logs plog.Logs) (names []string) {
	files := laketest.Files(w.t, logs)
	for _, folder := range slices.Sorted(maps.Keys(files)) {
		w.files++
		names = append(names, fmt.Sprintf("%s/%04d.parquet", folder, w.files))
		w.lake.Files[names[len(names)-1]] = &fstest.MapFile{Data: files[folder], ModTime: time.Now()}
	}
	return names
}

func (w *world) entries(closing bool) plog.Logs {
	logs, taken := w.book.Entries(closing)
	taken()
	return logs
}

func (w *world) receipt(signer *ledger.Signer, reason string, dropped ...plog.LogRecord) plog.Logs {
	var drops ledger.Drops
	for _, record := range dropped {
		drops.Add(reason, record)
	}
	logs := plog.NewLogs()
	drops.AppendTo(logs, signer, "throttle")
	return logs
}

func (w *world) audit(options Options) *Report {
	report, err := Run(context.Background(), w.lake, options)
	require.NoError(w.t, err)
	return report
}

func recordsOf(logs plog.Logs) (records []plog.LogRecord) {
	for _, record := range field.Records(logs) {
		records = append(records, record)
	}
	return records
}

func only(records ...plog.LogRecord) plog.Logs {
	logs := unsealed()
	for _, record := range records {
		record.CopyTo(logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().AppendEmpty())
	}
	return logs
}

func idOf(record plog.LogRecord) seal.ID {
	id, _ := seal.Of(record)
	return seal.ParseID(id)
}

type counts struct{ stored, missing, pending, duplicated, altered, dropped, unconfirmed, unsealed, unverified uint64 }

func countsOf(r *Report) counts {
	return counts{r.Stored, r.Missing, r.Pending, r.Duplicated, r.Altered, r.Dropped, r.Unconfirmed, r.Unsealed, r.Unverified}
}
