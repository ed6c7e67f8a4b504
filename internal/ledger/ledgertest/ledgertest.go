// Package ledgertest helps test the components that write receipts.
package ledgertest

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

const stream seal.StreamID = 0xa

var keys = seal.Keys{"k": []byte("0123456789abcdef")}

// Keyed lends a call a signer with a key, as a checksum processor does.
func Keyed(ctx context.Context) context.Context {
	return ledger.WithSigner(ctx, ledger.NewSigner("k", keys))
}

// Seal numbers a batch's records from 0, in one stream.
func Seal(logs plog.Logs) plog.Logs {
	sealer, id := seal.NewSealer(seal.Method{Algorithm: seal.XXH3, Cover: seal.CoverBody}, nil), seal.ID{Stream: stream}
	for resource, record := range field.Records(logs) {
		sealer.Seal(record, resource, id)
		id.Sequence++
	}
	return logs
}

// Receipts wants each receipt in a batch intact. It gives them as in
// "processors::throttle throttle.over_limit 60-99 xxh3", with the numbers that Seal gave.
func Receipts(t testing.TB, logs plog.Logs) (all []string) {
	t.Helper()
	for resource, record := range field.Records(logs) {
		if record.EventName() != event.ReceiptName {
			continue
		}
		require.Equal(t, seal.Intact, seal.NewVerifier(keys, false).Verify(record, resource))
		receipt, err := ledger.ParseReceipt(record.Body().Str())
		require.NoError(t, err)
		require.Equal(t, []seal.StreamID{stream}, receipt.IDs.Streams())
		numbers, _ := receipt.IDs[stream].MarshalText()
		_, checksum := seal.Of(record)
		method, _ := seal.MethodOf(checksum)
		all = append(all, fmt.Sprintf("%s %s %s %s", receipt.Component, receipt.Reason, numbers, method.Algorithm))
	}
	return all
}
