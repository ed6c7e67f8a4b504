package monitor_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/monitor"
	"github.com/fresnel/fresnel/internal/tables/monitor/monitortest"
	"github.com/fresnel/fresnel/internal/tables/store"
)

func TestASteadyTableCostsOneQueryAWindow(t *testing.T) {
	s := newShop(t, 3).start("index_interval: 240h")
	assert.Equal(t, []monitortest.Figure{{Start: monday.Add(-day), End: monday, Value: 43200}}, s.Figures["table.freshness orders"])
	s.Connect(s.Path, 3)
	for rows := range 3 {
		s.trade(rows+1, "paid")
		s.Pass(0)
	}
	assert.Equal(t, []float64{10, 1, 2, 3}, s.values("table.row_count orders"))
	s.Clock = s.Clock.Add(day)
	assert.ErrorContains(t, s.Drain(), "query_budget of 3 is spent")
}

func TestOneTablesFailureMarksOnlyIt(t *testing.T) {
	s := newShop(t, 2)
	s.Exec("CREATE TABLE codes AS SELECT 1 AS code; CREATE TABLE drafts (code INT)")
	s.start("index_interval: 240h")
	assert.Equal(t, store.Skipped, s.Table("drafts").Status)
	s.Exec("ALTER TABLE codes RENAME TO away; INSERT INTO drafts VALUES (1)")
	s.trade(10, "paid")
	assert.Equal(t, []string{"profile main.drafts: it has no rows", "collect main.codes: no such table: main.codes"}, s.Troubles)
	assert.Equal(t, "no such table: main.codes", s.Table("codes").Reason)
	assert.Equal(t, store.Profiled, s.Table("drafts").Status)
	assert.Equal(t, []float64{10, 10}, s.values("table.row_count orders"))
	s.Exec("ALTER TABLE away RENAME TO codes")
	s.trade(10, "paid")
	assert.Empty(t, s.Table("codes").Reason)
}

func TestAnOutageMarksNothingAndLosesNothing(t *testing.T) {
	full := errors.New("the pipeline is full")
	for _, cause := range []error{source.ErrUnavailable, full} {
		t.Run(cause.Error(), func(t *testing.T) {
			s := newShop(t, 2).start("{backfill: 0s, index_interval: 48h, metrics: [{name: row_count, min: 2}]}")
			before := s.Table("orders")
			if errors.Is(cause, full) {
				s.Refusal = full
			} else {
				s.Connect(filepath.Join(t.TempDir(), "away.db"), 100)
			}
			for rows := range 3 {
				s.load(s.Clock.Truncate(day), rows+1, "paid")
				if s.Clock = s.Clock.Add(day); rows == 1 {
					s.Exec("ALTER TABLE orders ADD note TEXT")
				}
				require.ErrorIs(t, s.Drain(), cause)
			}
			assert.Equal(t, before, s.Table("orders"))
			s.Refusal = nil
			s.Connect(s.Path, 100)
			s.Pass(0)
			assert.Equal(t, []float64{10, 1, 2, 3}, s.values("table.row_count orders"))
			assert.Equal(t, news("column_added orders.note", "firing row_count orders", "resolved row_count orders"), s.News())
			assert.Empty(t, s.Troubles)
		})
	}
}

func TestALockedTableIsTriedAgainEverLater(t *testing.T) {
	s := newShop(t, 2).start("{schedule: spread, index_interval: 240h}")
	s.Pass(2 * time.Second)
	s.Exec("BEGIN EXCLUSIVE")
	s.Clock = s.Table("orders").Due
	s.Pass(0)
	for _, wait := range []time.Duration{5 * time.Minute, 20 * time.Minute, 80 * time.Minute, day - 105*time.Minute} {
		require.Equal(t, wait, s.Table("orders").Due.Sub(s.Clock))
		s.Pass(wait)
	}
}

func TestAChangeOfIntervalStartsAfresh(t *testing.T) {
	s := newShop(t, 5).start("accept: [row_count]")
	s.start("{accept: [row_count], interval: 12h, backfill: 48h}")
	assert.Equal(t, []store.Point{
		{Time: monday.Add(-48 * time.Hour), Figures: []float64{10}},
		{Time: monday.Add(-36 * time.Hour), Figures: []float64{0}},
		{Time: monday.Add(-24 * time.Hour), Figures: []float64{10}},
		{Time: monday.Add(-12 * time.Hour), Figures: []float64{0}},
		{Time: monday, Figures: []float64{10}},
	}, s.points("orders"))
	assert.Equal(t, monday.Add(12*time.Hour+delay), s.Table("orders").Due)
}

func TestDatesAreMeasuredInWholeDays(t *testing.T) {
	s := newShop(t, 2)
	s.Exec("CREATE TABLE visits (day DATE); INSERT INTO visits VALUES ('2026-03-01')")
	s.start("interval: 1h")
	assert.Equal(t, []monitortest.Figure{{Start: monday.Add(-day), End: monday, Value: 1}}, s.Figures["table.row_count visits"])
}

func TestHistoryIsBounded(t *testing.T) {
	for settings, want := range map[string]int{"interval: 24h": 90, "interval: 168h": 30} {
		t.Run(settings, func(t *testing.T) {
			s := newShop(t, 2).start("{accept: [row_count], " + settings + "}")
			for range 3 {
				s.Pass(80 * day)
			}
			assert.Len(t, s.points("orders"), want)
		})
	}
}

func TestNoValueIsKeptOrTold(t *testing.T) {
	s := newShop(t, 3)
	s.Exec("ALTER TABLE orders ADD email TEXT; UPDATE orders SET status = 'hush-a', email = 'hush' || rowid || '@example.com'")
	s.start(`metrics: [{name: words, sql: max(email)}, {name: broken, sql: "max(json_extract('{}', email))"}]`)
	require.Contains(t, s.trade(10, "hush-b"), "firing new_values orders.status")
	require.Len(t, s.Troubles, 2)
	told := fmt.Sprint(s.Troubles, s.Figures)
	for _, e := range s.Events {
		told += fmt.Sprint(e.Body().Str(), e.Attributes().AsRaw())
	}
	assert.NotContains(t, told, "hush")
	for _, suffix := range []string{"", "-wal"} {
		stored, err := os.ReadFile(s.State.String() + suffix)
		require.NoError(t, err)
		assert.NotContains(t, string(stored), "hush")
	}
}

func TestSchedules(t *testing.T) {
	// busyHours counts each hour's steps in the second day of a source of many tables.
	busyHours := func(t *testing.T, schedule string) map[int]int {
		s := newShop(t, 0)
		for i := range 24 {
			s.Exec(fmt.Sprintf("CREATE TABLE t%d AS SELECT 1 AS code", i))
		}
		s.Clock = monday.Add(delay + 7*time.Second)
		s.start("{accept: [row_count], exclude: [main.orders], schedule: " + schedule + "}")
		s.Pass(day - time.Hour)
		hours := map[int]int{}
		for hour := range 25 {
			clear(s.Steps)
			s.Pass(time.Hour)
			if steps := s.Steps[monitor.Indexing] + s.Steps[monitor.Collecting]; steps > 0 {
				hours[hour] = steps
			}
		}
		return hours
	}
	t.Run("together", func(t *testing.T) { assert.Equal(t, map[int]int{0: 25, 24: 25}, busyHours(t, "together")) })
	t.Run("spread", func(t *testing.T) {
		hours := busyHours(t, "spread")
		assert.GreaterOrEqual(t, len(hours), 14)
		assert.LessOrEqual(t, slices.Max(slices.Collect(maps.Values(hours))), 4)
	})
}
