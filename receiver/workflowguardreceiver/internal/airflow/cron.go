package airflow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/fresnel/fresnel/internal/when"
)

const (
	// calendarDays from calendarStart have two leap days, which even the rarest line needs for a gap.
	calendarDays = 8 * 365
	// mostLines is one for each bit of a mask.
	mostLines = 64
	// mostMoments bounds the work for one summary. Only many lines with seconds reach it.
	mostMoments = 500_000
)

var (
	calendarStart = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	cronParser    = cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)
	presets       = map[string]string{
		"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *",
		"@quarterly": "0 0 1 */3 *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
	}
)

// parseCron gives nil for a line that it does not understand, such as one with L or #.
func parseCron(line string) *cron.SpecSchedule {
	line = strings.ToLower(line)
	fields := strings.Fields(cmp.Or(presets[line], line))
	if len(fields) == 5 {
		fields = append(fields, "0")
	}
	if len(fields) != 6 {
		return nil
	}
	fields[4] = when.CronWeekdays(strings.ReplaceAll(fields[4], "-sun", "-7")) // for Airflow, sun-sun is the whole week
	// Airflow has the seconds last. In UTC no change of the clocks shortens a gap.
	parsed, _ := cronParser.Parse("CRON_TZ=UTC " + fields[5] + " " + strings.Join(fields[:5], " "))
	spec, _ := parsed.(*cron.SpecSchedule)
	return spec
}

// leastCronGap gives the least time between the runs of some lines together. It goes by days, not by runs, and
// looks inside a day only once for each set of lines that share one.
func leastCronGap(lines []string) (least time.Duration) {
	if len(lines) > mostLines {
		return 0
	}
	specs := make([]*cron.SpecSchedule, len(lines))
	for i, line := range lines {
		if specs[i] = parseCron(line); specs[i] == nil {
			return 0
		}
	}
	consider := func(gap time.Duration) { least = min(gap, cmp.Or(least, gap)) }
	byMask, work, previous := map[uint64][]time.Duration{}, 0, time.Duration(-1)
	for n, mask := range cronDays(specs) {
		moments, ok := byMask[mask]
		if !ok {
			for i, spec := range specs {
				if mask>>i&1 == 1 && work+len(moments) < mostMoments {
					moments = appendMoments(moments, spec)
				}
			}
			work += len(moments)
			slices.Sort(moments)
			moments = slices.Compact(moments)
			for i := 1; i < len(moments); i++ {
				consider(moments[i] - moments[i-1])
			}
			byMask[mask] = moments
		}
		if midnight := time.Duration(n) * day; len(moments) > 0 {
			if previous >= 0 {
				consider(midnight + moments[0] - previous)
			}
			previous = midnight + moments[len(moments)-1]
		}
	}
	return least
}

// cronDays gives, for each day of the calendar, a bit for each line that runs on it.
func cronDays(specs []*cron.SpecSchedule) []uint64 {
	masks, end := make([]uint64, calendarDays), calendarStart.Add(calendarDays*day)
	for i, spec := range specs {
		midnights := *spec
		midnights.Hour, midnights.Minute, midnights.Second = 1, 1, 1 // the bit of 0
		for t := midnights.Next(calendarStart.Add(-time.Second)); !t.IsZero() && t.Before(end); t = midnights.Next(t.Add(day - time.Second)) {
			masks[t.Sub(calendarStart)/day] |= 1 << i
		}
	}
	return masks
}

// appendMoments adds a line's times of day.
func appendMoments(moments []time.Duration, spec *cron.SpecSchedule) []time.Duration {
	for minute := range 24 * 60 {
		if spec.Hour>>(minute/60)&1 == 0 || spec.Minute>>(minute%60)&1 == 0 {
			continue
		}
		for second := range 60 {
			if spec.Second>>second&1 == 1 {
				moments = append(moments, time.Duration(minute*60+second)*time.Second)
			}
		}
	}
	return moments
}
