package tableprofilerreceiver

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/fresnel/fresnel/internal/state/statetest"
	"github.com/fresnel/fresnel/receiver/tableprofilerreceiver/internal/metadata"
)

// collector has a source of one table, whose first figures raise an alert.
type collector struct {
	t    *testing.T
	host statetest.Host
	cfg  *Config
}

func inCollector(t *testing.T, test func(*testing.T, collector)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "shop.db")
		_, err := statetest.Open(t, path).ExecContext(t.Context(), "CREATE TABLE codes AS SELECT 1 AS code")
		require.NoError(t, err)
		cfg, err := load(t, "{source: '"+path+"', schedule: together, accept: [], metrics: [{name: row_count, min: 2}]}")
		require.NoError(t, err)
		test(t, collector{t, statetest.NewHost(t), cfg})
	})
}

// runFor runs a receiver with a pipeline for each consumer that is not nil.
func (c collector) runFor(d time.Duration, logs consumer.Logs, metrics consumer.Metrics) {
	factory, set, ctx := NewFactory(), receivertest.NewNopSettings(metadata.Type), c.t.Context()
	set.ID = component.NewIDWithName(metadata.Type, "shop")
	var signals []component.Component
	add := func(signal component.Component, err error) {
		require.NoError(c.t, err)
		signals = append(signals, signal)
	}
	if logs != nil {
		add(factory.CreateLogs(ctx, set, c.cfg, logs))
	}
	if metrics != nil {
		add(factory.CreateMetrics(ctx, set, c.cfg, metrics))
	}
	for _, signal := range signals {
		require.NoError(c.t, signal.Start(ctx, c.host))
	}
	time.Sleep(d)
	for _, signal := range signals {
		require.NoError(c.t, signal.Shutdown(ctx))
	}
}

const enough = 6 * time.Second

func TestBothSignalsShareOneRunAndARestartRepeatsNothing(t *testing.T) {
	inCollector(t, func(t *testing.T, c collector) {
		logs, metrics := new(consumertest.LogsSink), new(consumertest.MetricsSink)
		c.runFor(enough, logs, metrics)
		c.runFor(enough, logs, metrics)
		require.Equal(t, 1, logs.LogRecordCount())
		require.Equal(t, 1, metrics.DataPointCount())
		resource := metrics.AllMetrics()[0].ResourceMetrics().At(0)
		assert.Equal(t, map[string]any{"service.name": "shop", "db.system.name": "sqlite"}, resource.Resource().Attributes().AsRaw())
		assert.Equal(t, "table.row_count", resource.ScopeMetrics().At(0).Metrics().At(0).Name())
	})
}

func TestMetricsAlone(t *testing.T) {
	inCollector(t, func(t *testing.T, c collector) {
		metrics := new(consumertest.MetricsSink)
		c.runFor(enough, nil, metrics)
		assert.Equal(t, 1, metrics.DataPointCount())
	})
}

func TestLogsAloneAreOfferedWholeUntilTheyAreTaken(t *testing.T) {
	inCollector(t, func(t *testing.T, c collector) {
		c.runFor(enough, consumertest.NewErr(errors.New("full")), nil)
		var offers atomic.Int32
		logs, err := consumer.NewLogs(func(_ context.Context, logs plog.Logs) error {
			assert.Equal(t, 1, logs.LogRecordCount())
			if logs.MoveTo(plog.NewLogs()); offers.Add(1) < 3 {
				return errors.New("full")
			}
			return nil
		})
		require.NoError(t, err)
		c.runFor(enough, logs, nil)
		assert.EqualValues(t, 3, offers.Load())
	})
}

func TestARefusalForGoodHoldsNothingUp(t *testing.T) {
	inCollector(t, func(t *testing.T, c collector) {
		logs := new(consumertest.LogsSink)
		c.runFor(enough, logs, consumertest.NewErr(consumererror.NewPermanent(errors.New("never"))))
		assert.Equal(t, 1, logs.LogRecordCount())
	})
}

func TestItComesUpAndStopsWhileTheSourceOrTheStateIsAway(t *testing.T) {
	inCollector(t, func(t *testing.T, c collector) {
		logs := new(consumertest.LogsSink)
		c.cfg.Source += ".away"
		c.runFor(enough, logs, nil)
		require.NoError(t, c.host.DB.Close())
		c.runFor(enough, logs, nil)
		assert.Zero(t, logs.LogRecordCount())
	})
}

func TestItNeedsAState(t *testing.T) {
	r, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(metadata.Type), defaultConfig(), consumertest.NewNop())
	require.NoError(t, err)
	assert.ErrorContains(t, r.Start(t.Context(), componenttest.NewNopHost()), "state is not a state extension")
	assert.NoError(t, r.Shutdown(t.Context()))
}
