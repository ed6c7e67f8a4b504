package monitor_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/anomaly"
	"github.com/fresnel/fresnel/internal/tables/monitor"
)

func TestFixedBounds(t *testing.T) {
	s := newShop(t, 1).start("{owner: sales, metrics: [{name: row_count, min: 5, max: 20}]}")
	require.Empty(t, s.trade(20, "paid"))
	require.Equal(t, news("firing row_count orders"), s.trade(4, "paid"))
	assert.Equal(t, "row_count of main.orders in shop was 4 at 2026-03-04T00:00:00Z, below the bound of 5", s.Events[0].Body().Str())
	id := s.Events[0].Attributes().AsRaw()["alert.id"]
	assert.Regexp(t, "^[0-9a-f]{12}$", id)
	want := map[string]any{
		"alert.id": id, "alert.rule": "table_row_count", "alert.subject": "shop/main.orders", "alert.state": "firing", "fresnel.owner": "sales",
		"alert.value": 4.0, "alert.lower": 5.0, "alert.upper": 20.0, "db.namespace": "main", "db.collection.name": "orders",
	}
	assert.Equal(t, want, s.Events[0].Attributes().AsRaw())
	require.Empty(t, s.trade(21, "paid"))
	require.Equal(t, news("resolved row_count orders"), s.trade(5, "paid"))
	want["alert.state"], want["alert.value"] = "resolved", 5.0
	assert.Equal(t, want, s.Events[1].Attributes().AsRaw())
}

func TestSides(t *testing.T) {
	for side, rows := range map[string][2]int{"above": {2, 50}, "below": {50, 2}} {
		t.Run(side, func(t *testing.T) {
			s := newShop(t, 21).start("{accept: [], metrics: [{name: row_count, side: " + side + "}]}")
			assert.Empty(t, s.trade(rows[0], "paid"))
			assert.Equal(t, news("firing row_count orders"), s.trade(rows[1], "paid"))
		})
	}
}

func TestSensitivityNarrowsTheBounds(t *testing.T) {
	s := newShop(t, 21)
	for ago := range 21 {
		s.load(monday.Add(-time.Duration(ago+1)*day), ago*ago%5, "paid")
	}
	s.start(`{accept: [], sensitivity: low, metrics: [{name: a, sql: count(*)}, {name: b, sql: count(*), sensitivity: medium},
		{name: c, sql: count(*), sensitivity: high}, {name: d, sql: count(*), sensitivity: highest}]}`)
	require.Equal(t, news("firing a orders", "firing b orders", "firing c orders", "firing d orders"), s.trade(200, "paid"))
	for i, e := range s.Events[1:] {
		assert.Less(t, e.Attributes().AsRaw()["alert.upper"], s.Events[i].Attributes().AsRaw()["alert.upper"])
	}
}

func TestExpectedResolvesAndTeaches(t *testing.T) {
	s := newShop(t, 21).start("accept: [row_count]")
	require.Equal(t, news("firing row_count orders"), s.trade(40, "paid"))
	s.answer(anomaly.Expected)
	assert.Equal(t, news("resolved row_count orders"), s.trade(40, "paid"))
	assert.Empty(t, s.trade(40, "paid"))
}

func TestALastingShiftIsLearnedUnlessItIsReal(t *testing.T) {
	for feedback, want := range map[anomaly.Feedback][]string{"": news("resolved row_count orders"), anomaly.Real: nil} {
		t.Run(string(feedback), func(t *testing.T) {
			s := newShop(t, 21).start("accept: [row_count]")
			require.Equal(t, news("firing row_count orders"), s.trade(3, "paid"))
			s.answer(feedback)
			for i := range 20 {
				s.load(monday.Add(time.Duration(i+1)*day), 3, "paid")
			}
			s.Pass(20 * day)
			assert.Equal(t, want, s.News())
		})
	}
}

func TestOneSilenceIsOneIncident(t *testing.T) {
	s := newShop(t, 21).start("accept: [row_count, freshness]")
	require.Equal(t, news("firing row_count orders", "firing freshness orders"), s.trade(0, ""))
	s.Pass(20 * day)
	require.Empty(t, s.News())
	s.answer(anomaly.Expected)
	assert.Equal(t, news("resolved freshness orders"), s.trade(0, ""))
	s.Pass(20 * day)
	assert.Empty(t, s.News())
}

func TestNewEnumValue(t *testing.T) {
	firing, resolved := news("firing new_values orders.status"), news("resolved new_values orders.status")
	start := func(t *testing.T) shop {
		s := newShop(t, 3).start("{accept: [enum], profile_interval: 24h}")
		require.Equal(t, firing, s.trade(10, "lost"), "though it is in the new profile's sample")
		return s
	}
	t.Run("is learned if it is expected", func(t *testing.T) {
		s := start(t)
		require.Empty(t, s.trade(10, "lost"))
		s.answer(anomaly.Expected)
		assert.Equal(t, resolved, s.trade(10, "lost"))
		assert.Equal(t, firing, s.trade(10, "found"))
	})
	t.Run("alerts once, unless it is real", func(t *testing.T) {
		s := start(t)
		require.Equal(t, resolved, s.trade(10, "paid"))
		require.Empty(t, s.trade(10, "lost"))
		s.answer(anomaly.Real)
		assert.Equal(t, firing, s.trade(10, "lost"))
		assert.Equal(t, resolved, s.trade(10, "paid"))
		assert.Equal(t, firing, s.trade(10, "lost"))
	})
}

func TestABatchNumberIsNoClosedEnum(t *testing.T) {
	s := newShop(t, 21)
	s.Exec("UPDATE orders SET status = 'batch ' || created_at")
	s.start("accept: [enum]")
	assert.Empty(t, s.trade(10, "next"))
	assert.Equal(t, []float64{0, 1}, s.values("table.column.new_values orders.status"))
}

func TestOnlyAKeyAlertsOnOneDuplicate(t *testing.T) {
	s := newShop(t, 0)
	s.Exec("CREATE TABLE sales (id INT, customer_id INT); INSERT INTO sales VALUES (1, 1), (2, 2)")
	s.start("{include: [main.sales], accept: [unique], profile_interval: 24h}")
	s.Exec("INSERT INTO sales VALUES (2, 2)")
	require.Equal(t, news("firing duplicates sales.id"), s.trade(0, ""))
	s.Exec("DELETE FROM sales WHERE rowid = 3")
	assert.Equal(t, news("resolved duplicates sales.id"), s.trade(0, ""))
	assert.Equal(t, 3, s.Steps[monitor.Profiling], "a sample with duplicates does not end the rule")
}

func TestALateCountIsNoChangeOfPace(t *testing.T) {
	s := newShop(t, 1).start("{created_column: none, accept: [row_count]}")
	for range 16 {
		require.Empty(t, s.trade(20, "paid"))
	}
	for _, hours := range []int{36, 12, 24} {
		s.load(monday, 20*hours/24, "paid")
		s.Pass(time.Duration(hours) * time.Hour)
	}
	assert.Empty(t, s.News())
	assert.Equal(t, []float64{30, 10, 20}, s.values("table.row_change orders")[16:])
	assert.Equal(t, news("firing row_change orders"), s.trade(0, ""))
}

func TestAnAlertThatIsNoLongerMeasuredResolves(t *testing.T) {
	const bounded = "metrics: [{name: row_count, max: 5}]"
	for name, change := range map[string]func(shop){
		"rejected": func(s shop) { s.start("metrics: [{name: row_count, reject: true}]") },
		"excluded": func(s shop) { s.start("exclude: [main.orders]") },
		"rebased":  func(s shop) { s.start("interval: 48h") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, 1).start(bounded)
			require.Equal(t, news("firing row_count orders"), s.News())
			change(s)
			require.Equal(t, news("resolved row_count orders"), s.trade(10, "paid"))
			assert.Equal(t, "row_count of main.orders in shop is no longer measured as it was", s.Events[1].Body().Str())
			assert.Empty(t, s.trade(10, "paid"))
		})
	}
}
