package alerts

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fresnel/fresnel/extension/consoleextension/internal/web"
	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/memory"
	"github.com/fresnel/fresnel/internal/querypool"
)

// Alert is the last word on a rule and a subject. Its JSON is a public format.
type Alert struct {
	Rule    string            `json:"rule"`
	Subject string            `json:"subject"`
	State   string            `json:"state"`
	Summary string            `json:"summary"`
	Owner   string            `json:"owner,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	// Since is when it took its state, as far back as the board looks. Updated is when it was last told.
	Since   time.Time `json:"since"`
	Updated time.Time `json:"updated"`
	// Expired means that it counts as resolved only because its source has fallen silent.
	Expired bool `json:"expired,omitempty"`
}

// Firing is for templates.
func (a Alert) Firing() bool { return a.State == event.Firing }

// Board keeps the alerts that the lake tells of, so that a console needs no link to their sources.
type Board struct {
	lake     *querypool.Pool
	lookback time.Duration

	reading chan struct{} // a lock on spells, for which a request can stop waiting
	spells  map[catalog.Range]spell
}

// spell is the last word on each alert in a stretch of time.
type spell struct {
	read time.Time
	last []told
}

type told struct {
	Rule, Subject, State, Summary, Owner string
	Labels, Expires                      string // as any sender may have spelled them
	Time, Since                          time.Time
	Unbroken                             bool // it had no other state in this spell
}

const (
	// mostAlerts bounds a spell, and mostText all spells together. Those that fire come first.
	mostAlerts = 5000
	mostText   = 128 << 20
	// mostAhead is how far a source's clock may be ahead. A later time would outrank all true records.
	mostAhead = 10 * time.Minute
)

// NewBoard does no I/O.
func NewBoard(lake *querypool.Pool, lookback time.Duration) *Board {
	return &Board{lake: lake, lookback: lookback, reading: make(chan struct{}, 1), spells: map[catalog.Range]spell{}}
}

// records is the alerts' records, with each text bounded, since a sender can fake one.
var records = fmt.Sprintf(`(
	SELECT time, left(attr('%s'), 1000) AS rule, left(coalesce(attr('%s'), ''), 1000) AS subject, attr('%s') AS state, left(body, 2000) AS summary,
		left(coalesce(attr('%[4]s'), res('%[4]s')), 200) AS owner, left(attr('%s'), 4000) AS labels, left(attr('%s'), 50) AS expires,
		service, attributes
	FROM events WHERE name = '%s' AND rule <> '' AND state IN ('%s', '%s'))`,
	event.AlertRule, event.AlertSubject, event.AlertState, event.Owner, event.AlertLabels, event.AlertExpires, event.AlertName, event.Firing, event.Resolved)

// lastWords takes "resolved" for the later of two records that have one time.
var lastWords = `
	WITH told AS MATERIALIZED (SELECT * EXCLUDE (service, attributes) FROM ` + records + `),
	last AS (FROM told QUALIFY row_number() OVER (PARTITION BY rule, subject ORDER BY time DESC, state DESC) = 1),
	changed AS (
		SELECT rule, subject, max(told.time) FILTER (told.state <> last.state) AS at FROM told JOIN last USING (rule, subject) GROUP BY ALL),
	began AS (
		SELECT rule, subject, min(told.time) FILTER (told.state = last.state AND (changed.at IS NULL OR told.time >= changed.at)) AS since,
			any_value(changed.at) IS NULL AS unbroken
		FROM told JOIN last USING (rule, subject) JOIN changed USING (rule, subject) GROUP BY rule, subject)
	FROM last JOIN began USING (rule, subject) ORDER BY state, time DESC`

// List gives those that fire and then the rest, each the latest to change first.
func (b *Board) List(ctx context.Context, now time.Time) ([]Alert, error) {
	select {
	case b.reading <- struct{}{}:
		defer func() { <-b.reading }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ranges, latest := b.ranges(now), map[[2]string]told{}
	maps.DeleteFunc(b.spells, func(r catalog.Range, _ spell) bool { return !slices.Contains(ranges, r) })
	for _, r := range ranges {
		last, err := b.read(ctx, r, now, int(memory.Budget(mostText, 16))/len(ranges))
		if err != nil {
			return nil, err
		}
		for _, t := range last {
			key := [2]string{t.Rule, t.Subject}
			if before, ok := latest[key]; ok && t.Unbroken && before.State == t.State && !before.expiredBy(t.Since) {
				t.Since = before.Since
			}
			latest[key] = t
		}
	}
	list := make([]Alert, 0, len(latest))
	for _, t := range latest {
		list = append(list, t.alert(now))
	}
	slices.SortFunc(list, func(a, b Alert) int {
		return cmp.Or(strings.Compare(a.State, b.State), b.Since.Compare(a.Since), strings.Compare(a.Rule, b.Rule), strings.Compare(a.Subject, b.Subject))
	})
	return list, nil
}

const day = 24 * time.Hour

// ranges gives whole days, and last the newest hour or two, which alone must be read often.
func (b *Board) ranges(now time.Time) (ranges []catalog.Range) {
	recent := now.UTC().Add(-time.Hour).Truncate(time.Hour)
	for start := now.UTC().Add(-b.lookback).Truncate(day); start.Before(recent); start = start.Add(day) {
		ranges = append(ranges, catalog.Range{Since: start, Until: start.Add(min(day, recent.Sub(start)))})
	}
	return append(ranges, catalog.Range{Since: recent})
}

// read looks at the past again too, since an outage can hold records up.
func (b *Board) read(ctx context.Context, r catalog.Range, now time.Time, room int) ([]told, error) {
	fresh, within := time.Hour, r
	if r.Until.IsZero() {
		fresh, within.Until = time.Second, now.Add(mostAhead)
	} else if now.Sub(r.Until) < day {
		fresh = time.Minute
	}
	if s, ok := b.spells[r]; ok && now.Sub(s.read) < fresh {
		return s.last, nil
	}
	last, err := web.SelectWithin[told](ctx, b.lake, within, lastWords, mostAlerts)
	if err != nil {
		return nil, err
	}
	last = fitting(last, room)
	b.spells[r] = spell{now, last}
	return last, nil
}

// fitting keeps the first whose texts fit in so many bytes.
func fitting(all []told, room int) []told {
	for i, t := range all {
		if room -= len(t.Rule) + len(t.Subject) + len(t.Summary) + len(t.Owner) + len(t.Labels); room < 0 {
			return slices.Clone(all[:i])
		}
	}
	return all
}

func (t told) expiredBy(now time.Time) bool {
	expires, err := time.Parse(time.RFC3339, t.Expires)
	return t.State == event.Firing && err == nil && !expires.After(now)
}

func (t told) alert(now time.Time) Alert {
	a := Alert{Rule: t.Rule, Subject: t.Subject, State: t.State, Summary: t.Summary, Owner: t.Owner, Since: t.Since, Updated: t.Time}
	if json.Unmarshal([]byte(t.Labels), &a.Labels) != nil {
		a.Labels = nil
	}
	if a.Expired = t.expiredBy(now); a.Expired {
		// A time that parses may yet be of a year or a zone that JSON refuses.
		expires, _ := time.Parse(time.RFC3339, t.Expires)
		a.State, a.Since = event.Resolved, t.Time.Add(max(expires.Sub(t.Time), 0))
	}
	return a
}
