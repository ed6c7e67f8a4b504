package checksumprocessor

import (
	"context"
	"os"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/ledger"
)

// entryTimeout bounds the wait for a pipeline that is pushing back on an entry.
const entryTimeout = 10 * time.Second

// keeper sends a sealer's ledger down its own pipeline.
type keeper struct {
	cfg  LedgerConfig
	via  stage
	book *ledger.Book

	stop    context.CancelFunc // nil unless running
	running sync.WaitGroup
}

func newKeeper(cfg *Config, via stage) *keeper {
	origin := ledger.Origin{Host: cfg.Ledger.Host, Component: via.set.ID.String()}
	if origin.Host == "" {
		origin.Host, _ = os.Hostname() // the instance still tells collectors apart without it
	}
	if instance, ok := via.set.Resource.Attributes().Get("service.instance.id"); ok {
		origin.Instance = instance.AsString()
	}
	return &keeper{cfg: cfg.Ledger, via: via, book: ledger.NewBook(origin, via.signer)}
}

// Start opens the stream in the background, so that a collector comes up while its destination is away.
func (k *keeper) Start(context.Context, component.Host) error {
	if !k.cfg.Enabled {
		return nil
	}
	var ctx context.Context
	ctx, k.stop = context.WithCancel(context.Background())
	k.running.Go(func() {
		for ticks := time.Tick(k.cfg.Interval); ctx.Err() == nil; {
			_ = k.send(ctx, false) // the next entry says all that this one did
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return nil
}

// Shutdown closes the stream. The receivers have stopped by now, and the later stages have not.
func (k *keeper) Shutdown(ctx context.Context) error {
	if k.stop == nil {
		return nil
	}
	k.stop()
	k.stop = nil
	k.running.Wait()
	if err := k.send(ctx, true); err != nil {
		k.via.set.Logger.Warn("The pipeline refused the ledger's last entry, so an audit will show this stream as never closed", zap.Error(err))
	}
	return nil
}

func (k *keeper) send(ctx context.Context, closing bool) error {
	logs, taken := k.book.Entries(closing)
	if logs.LogRecordCount() == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, entryTimeout)
	defer cancel()
	err := k.via.pass(ctx, logs)
	if err == nil {
		taken()
	}
	return err
}
