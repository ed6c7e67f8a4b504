package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/tables/monitor/monitortest"
)

func each(nth int, change func(*order)) func([]order) []order {
	return func(orders []order) []order {
		for i := 0; i < len(orders); i += nth {
			change(&orders[i])
		}
		return orders
	}
}

func missedLoad([]order) []order { return nil }

var faults = []struct {
	inject func([]order) []order
	// must fire in the first window. Others that it touches may too.
	must, may []string
}{
	// missed load
	{missedLoad, []string{"row_count orders"}, []string{"freshness orders"}},
	// null spike
	{each(2, func(o *order) { o.email = "NULL" }), []string{"null_rate orders.email"}, nil},
	// new enum value
	{each(1000, func(o *order) { o.status = "lost" }), []string{"new_values orders.status"}, nil},
	// duplicate keys
	{func(orders []order) []order {
		if len(orders) > 1 {
			orders[1].id = orders[0].id
		}
		return orders
	}, []string{"duplicates orders.id"}, nil},
	// shifted amounts
	{
		each(1, func(o *order) { o.amount *= 3 }),
		[]string{"mean orders.amount"},
		[]string{"p50 orders.amount", "p95 orders.amount", "max orders.amount", "deviation orders.amount"},
	},
	// malformed emails
	{each(10, func(o *order) { o.email = "'customer" + strconv.Itoa(o.id) + ".example.com'" }), []string{"malformed_rate orders.email"}, nil},
}

func prefixed(prefix string, texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, prefix+text)
	}
	return all
}

// requireIncident runs a fault for two windows, and then clean data for two days.
func requireIncident(t *testing.T, s *shop, window time.Duration, inject func([]order) []order, must, may []string) {
	first := len(s.Events)
	s.trade(window, inject)
	news := s.News()
	require.Subset(t, news, prefixed("firing ", must))
	for _, e := range s.Events[first:] {
		t.Log(e.Body().Str())
		number := func(key string) (float64, bool) {
			value, ok := e.Attributes().Get(key)
			if !ok {
				return 0, false
			}
			return value.Double(), true
		}
		value, hasValue := number("alert.value")
		lower, hasLower := number("alert.lower")
		upper, hasUpper := number("alert.upper")
		assert.True(t, hasValue && (hasLower && value < lower || hasUpper && value > upper), e.Attributes().AsRaw())
		assert.Equal(t, "sales", monitortest.Text(e.Attributes(), "fresnel.owner"))
	}
	s.trade(window, inject)
	fired := slices.Concat(news, s.News())
	require.Subset(t, prefixed("firing ", slices.Concat(must, may)), fired)
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(fired))), len(fired), "each fires once")
	s.trade(day, nil)
	s.trade(day, nil)
	for i := range fired {
		fired[i] = "resolved" + fired[i][len("firing"):]
	}
	require.ElementsMatch(t, fired, s.News())
}

func TestFaultsAlertOnceAndResolve(t *testing.T) {
	for seed := range *seeds {
		for window, rate := range map[time.Duration]float64{day: 10, time.Hour: 30} {
			t.Run(fmt.Sprintf("every %v seed %d", window, seed), func(t *testing.T) {
				t.Parallel()
				s := newShop(t, seed, window, table{"orders", "TIMESTAMP", seasonal(rate)})
				for _, f := range faults {
					s.tradeUntilBusy(window)
					requireIncident(t, s, window, f.inject, f.must, f.may)
				}
			})
		}
	}
}

// tradeUntilBusy stops before a weekday, or its noon, since a few rows cannot show a fault.
func (s *shop) tradeUntilBusy(window time.Duration) {
	if hours := (24 + 11 - s.filled.Hour()) % 24; window == time.Hour {
		s.trade(time.Duration(hours)*time.Hour, nil)
	}
	for s.filled.Weekday() == time.Saturday || s.filled.Weekday() == time.Sunday {
		s.trade(day, nil)
	}
}

func TestMissedLoadOfOtherTables(t *testing.T) {
	for _, c := range []struct {
		interval time.Duration
		table
		must []string
	}{
		{time.Hour, table{"batch", "TIMESTAMP", nightly(100)}, []string{"row_count batch", "freshness batch"}},
		{day, table{"dated", "DATE", seasonal(3)}, []string{"row_count dated", "freshness dated"}},
		{day, table{"growing", "", nightly(100)}, []string{"row_change growing"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, 2, c.interval, c.table)
			for range 22 { // a table with no row-creation column has no past to learn from
				s.trade(day, nil)
			}
			require.Empty(t, s.News())
			requireIncident(t, s, day, missedLoad, c.must, nil)
		})
	}
}
