package throttleprocessor

import (
	"fmt"
	"time"
	_ "time/tzdata" // the agent's image has no zone files
)

const day = 24 * time.Hour

// schedule says when a quota's periods start.
type schedule struct {
	period time.Duration
	reset  time.Time // only its clock counts
	zone   *time.Location
}

func newSchedule(cfg QuotaConfig) (s schedule, err error) {
	if s.period = cfg.Period; s.period < time.Second || day%s.period != 0 {
		return s, fmt.Errorf("period: found %v, want 24h or a whole fraction of it, down to 1s", s.period)
	}
	layout := "15:04"
	if len(cfg.Reset) > len(layout) {
		layout = time.TimeOnly
	}
	if s.reset, err = time.Parse(layout, cfg.Reset); err != nil {
		return s, fmt.Errorf(`reset: found %q, want a time of day such as "00:00" or "14:30"`, cfg.Reset)
	}
	if s.zone, err = time.LoadLocation(cfg.Zone); err != nil {
		return s, fmt.Errorf("zone: found %q, want an IANA name such as UTC or America/New_York", cfg.Zone)
	}
	return s, nil
}

// around gives the period that holds now. On a day when the clocks change, the last is longer or shorter.
func (s schedule) around(now time.Time) (start, end time.Time) {
	year, month, today := now.In(s.zone).Date()
	resetOn := func(date int) time.Time {
		return time.Date(year, month, date, s.reset.Hour(), s.reset.Minute(), s.reset.Second(), 0, s.zone)
	}
	for now.Before(resetOn(today)) {
		today--
	}
	for !now.Before(resetOn(today + 1)) { // a reset in the hour that is skipped may fall on the day before
		today++
	}
	first, next, last := resetOn(today), resetOn(today+1), day-s.period
	into := min(now.Sub(first).Truncate(s.period), last)
	if start, end = first.Add(into), first.Add(into+s.period); into == last || end.After(next) {
		end = next
	}
	return start, end
}
