package scheduledimportreceiver

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones

	"github.com/robfig/cron/v3"

	"github.com/fresnel/fresnel/internal/setting"
	"github.com/fresnel/fresnel/internal/when"
)

const (
	firstRetry = 5 * time.Second
	lastRetry  = 5 * time.Minute
)

// schedule is a task's every, or else its cron.
type schedule struct {
	every time.Duration
	cron  cron.Schedule
	words string
}

var zoned = regexp.MustCompile(`^(CRON_)?TZ=\S+ `)

func newSchedule(every time.Duration, line string) (schedule, error) {
	line = strings.Join(strings.Fields(line), " ")
	switch {
	case (every == 0) == (line == ""):
		return schedule{}, errors.New("give one of every and cron")
	case every != 0:
		return schedule{every: every, words: "every " + when.Spell(every)}, setting.AtLeast("every", every, time.Second)
	}
	weekdays := strings.LastIndexByte(line, ' ') + 1
	spec := line[:weekdays] + when.CronWeekdays(line[weekdays:])
	if !zoned.MatchString(spec) {
		spec = "CRON_TZ=UTC " + spec // not the machine's zone, on which replicas may differ
	}
	parsed, err := cron.ParseStandard(spec)
	if err != nil {
		return schedule{}, fmt.Errorf("cron: want minute, hour, day, month and weekday, as in '0 3 * * *': %w", err)
	}
	if parsed.Next(time.Now()).IsZero() {
		return schedule{}, fmt.Errorf("cron: %q names no day of the next five years", line)
	}
	return schedule{cron: parsed, words: "cron " + line}, nil
}

// first gives the first run of a task that is new or edited.
func (s schedule) first(now time.Time) time.Time {
	if s.cron != nil {
		return s.cron.Next(now)
	}
	return now
}

// next gives the run after one that was due at a time and began at another. Runs that were missed are not made
// up for, since a cursor makes the next one read what they would have.
func (s schedule) next(due, started time.Time) time.Time {
	switch {
	case s.cron != nil:
		return s.cron.Next(started)
	case started.Sub(due) < min(s.every, firstRetry):
		return due.Add(s.every) // the queue's own delay does not add up
	default:
		return started.Add(s.every)
	}
}

// retry gives the pause after a number of failed runs in a row.
func retry(failures int) time.Duration { return min(firstRetry<<min(failures-1, 10), lastRetry) }
