package monitor

import (
	"cmp"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/tables/dialect"
)

const (
	// mostPoints bounds a table's history, and so the cost of judging it: 90 days of hours.
	mostPoints = 2200
	// fewestPoints outlasts the warm-up, which `history` would not with windows of a week.
	fewestPoints = 30
	// rampPerTable spreads the first, and largest, collections: a small source has its figures at once.
	rampPerTable = 2 * time.Second
	firstRetry   = 5 * time.Minute
)

// floor aligns windows to midnight UTC, and weekly ones to Monday.
func floor(t time.Time, width time.Duration) time.Time { return t.UTC().Truncate(width) }

func roundUp(d, unit time.Duration) time.Duration { return (d + unit - 1).Truncate(unit) }

// width is that of the table's windows. Rows that have only a date all fall at midnight.
func (v *visit) width() time.Duration {
	if p := v.table.Profile; p != nil && p.Created != "" && p.Column(p.Created).Class == dialect.Date {
		return roundUp(v.Interval, day)
	}
	return v.Interval
}

// offset gives each table its own, lasting share of a stretch of time.
func (v *visit) offset(within time.Duration) time.Duration {
	if v.Config.Schedule == together || within < time.Second {
		return 0
	}
	return time.Duration(v.table.ID%int64(within/time.Second)) * time.Second
}

// slot is when to measure the window that ends at a time.
func (v *visit) slot(end time.Time) time.Time { return end.Add(v.delay() + v.offset(v.width())) }

// lastEnd is that of the newest window whose rows have all had time to arrive.
func (v *visit) lastEnd() time.Time { return floor(v.now.Add(-v.delay()), v.width()) }

// nextCollection may lie in the past.
func (v *visit) nextCollection() time.Time {
	if v.table.Basis != v.basis() {
		return v.table.ProfiledAt.Add(v.offset(min(v.width(), time.Duration(v.tables)*rampPerTable)))
	}
	return v.slot(v.table.Cursor.Add(v.width()))
}

// retry is when to try again what failed. Only a lock or a timeout is worth an attempt before the next window.
func (v *visit) retry() time.Time {
	next := v.slot(v.lastEnd())
	if !next.After(v.now) {
		next = next.Add(v.width())
	}
	if n := v.table.Interruptions; n > 0 && n <= 3 && v.Config.Schedule == spread {
		return earliest(next, v.now.Add(firstRetry<<(2*(n-1))))
	}
	return next
}

// reach is how far back from a window's end some stretch of history goes, in whole windows.
func (v *visit) reach(end time.Time, stretch time.Duration) time.Time {
	return end.Add(-min(stretch/v.width(), mostPoints) * v.width())
}

// horizon is where the history that is kept begins.
func (v *visit) horizon(end time.Time) time.Time {
	return v.reach(end, max(v.Config.History, fewestPoints*v.width()))
}

// nextIndex waits for a burst, where there are any, so that the index alone never wakes a warehouse.
func (c *Config) nextIndex(now time.Time, after time.Duration) time.Time {
	if c.Schedule != together {
		return now.Add(after)
	}
	delay, interval := *cmp.Or(c.Defaults.Delay, new(time.Duration)), c.Defaults.Interval
	return floor(now.Add(-delay), interval).Add(roundUp(after, interval) + delay)
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }
