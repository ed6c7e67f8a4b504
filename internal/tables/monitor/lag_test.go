package monitor_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lateDay passes a day in whose course the previous day's orders are loaded.
func (s shop) lateDay(rows int) []string {
	s.load(s.Clock.Truncate(day).Add(-day), rows, "paid")
	s.Pass(day)
	return s.News()
}

func TestATableThatIsAlwaysLateIsMeasuredLater(t *testing.T) {
	s := newShop(t, 21)
	s.Clock = monday.Add(14 * time.Hour) // after the day's load
	s.start("accept: [row_count]")
	s.Pass(10*time.Hour + delay)
	require.Equal(t, news("firing row_count orders"), s.News())
	require.Equal(t, news("resolved row_count orders"), s.lateDay(10))
	assert.Equal(t, []string{"collect main.orders: its rows arrive late, so each window is now measured 24h15m0s after its end; set delay to choose"}, s.Troubles)
	assert.Empty(t, s.lateDay(10))
	assert.Equal(t, news("firing row_count orders"), s.lateDay(0))
	assert.Equal(t, []float64{10, 0, 10, 10, 0}, s.values("table.row_count orders"))

	s.start("{accept: [row_count], delay: 7h}")
	assert.Zero(t, s.Table("orders").Arrival.Lag)
}

func TestLateHoursWaitForTheirNightlyLoad(t *testing.T) {
	s := newShop(t, 2)
	s.Clock = monday.Add(day + delay) // Monday's load is due in two hours
	s.start("{accept: [row_count], interval: 1h}")
	s.Pass(time.Hour)
	s.load(monday, 10, "paid")
	s.Pass(time.Hour)
	assert.Equal(t, (13+3)*time.Hour, s.Table("orders").Arrival.Lag)
}

func TestAPunctualTableIsNotExcused(t *testing.T) {
	s := newShop(t, 21).start("accept: [row_count]")
	require.Empty(t, s.trade(10, "paid"))
	require.Equal(t, news("firing row_count orders"), s.trade(0, ""))
	assert.Empty(t, s.lateDay(10))
	assert.Zero(t, s.Table("orders").Arrival.Lag)
}
