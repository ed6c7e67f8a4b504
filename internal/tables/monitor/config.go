package monitor

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/anomaly"
	"github.com/fresnel/fresnel/internal/setting"
	"github.com/fresnel/fresnel/internal/tables/dialect"
	"github.com/fresnel/fresnel/internal/tables/profile"
)

const (
	day = 24 * time.Hour

	spread   = "spread"
	together = "together"
)

// Config says which tables to watch, when and for what.
type Config struct {
	Include []profile.Pattern `mapstructure:"include"`
	Exclude []profile.Pattern `mapstructure:"exclude"`
	// Schedule is spread or together.
	Schedule        string        `mapstructure:"schedule"`
	IndexInterval   time.Duration `mapstructure:"index_interval"`
	ProfileInterval time.Duration `mapstructure:"profile_interval"`
	Backfill        time.Duration `mapstructure:"backfill"`
	History         time.Duration `mapstructure:"history"`
	MaxRows         int           `mapstructure:"max_rows"`

	// Defaults hold for every table. Each of Tables that matches one then changes what it sets.
	Defaults Settings    `mapstructure:",squash"`
	Tables   []TableRule `mapstructure:"tables"`
}

// Settings are those that can differ between tables.
type Settings struct {
	Owner         string         `mapstructure:"owner"`
	CreatedColumn string         `mapstructure:"created_column"`
	Interval      time.Duration  `mapstructure:"interval"`
	Delay         *time.Duration `mapstructure:"delay"`
	Sensitivity   string         `mapstructure:"sensitivity"`
	// Accept is the kinds of suggestion that become metrics. It is all of them if nil.
	Accept  *[]profile.Kind `mapstructure:"accept"`
	Metrics []MetricRule    `mapstructure:"metrics"`
}

// TableRule is the settings of some tables.
type TableRule struct {
	Match    profile.Pattern `mapstructure:"match"`
	Settings `mapstructure:",squash"`
}

// MetricRule adds, tunes or rejects one metric.
type MetricRule struct {
	Name   profile.Name `mapstructure:"name"`
	Column string       `mapstructure:"column"`
	// SQL is an aggregate of the window's rows.
	SQL    string `mapstructure:"sql"`
	Reject bool   `mapstructure:"reject"`
	// Min or Max takes the place of learned bounds.
	Min         *float64 `mapstructure:"min"`
	Max         *float64 `mapstructure:"max"`
	Side        string   `mapstructure:"side"`
	Sensitivity string   `mapstructure:"sensitivity"`
}

// DefaultConfig backfills six weeks, which shows each weekday often enough.
func DefaultConfig() Config {
	return Config{
		Schedule: spread, IndexInterval: 6 * time.Hour, ProfileInterval: 30 * day, Backfill: 42 * day, History: 90 * day,
		MaxRows: profile.DefaultMostRows, Defaults: Settings{Interval: day, Delay: new(15 * time.Minute)},
	}
}

// Check says what is wrong with the settings.
func (c *Config) Check() error {
	err := errors.Join(
		setting.OneOf("schedule", c.Schedule, spread, together),
		setting.AtLeast("index_interval", c.IndexInterval, time.Second),
		setting.AtLeast("profile_interval", c.ProfileInterval, time.Second),
		setting.AtLeast("interval", c.Defaults.Interval, time.Second),
		setting.AtLeast("backfill", c.Backfill, 0),
		setting.AtLeast("history", c.History, max(c.Backfill, c.Defaults.Interval)),
		setting.AtLeast("max_rows", c.MaxRows, 1),
		c.Defaults.check(),
	)
	for i, rule := range c.Tables {
		wrong := rule.check()
		if rule.Match.IsZero() {
			wrong = errors.New("match: found none, want schema.table or schema, with * for any characters")
		}
		if wrong != nil {
			err = errors.Join(err, fmt.Errorf("tables::%d::%w", i, wrong))
		}
	}
	return err
}

func (s *Settings) check() error {
	if s.Interval < 0 || s.Interval%time.Second != 0 {
		return fmt.Errorf("interval: found %v, want whole seconds", s.Interval)
	}
	if s.Delay != nil && *s.Delay < 0 {
		return setting.AtLeast("delay", *s.Delay, 0)
	}
	for _, kind := range s.accepted() {
		if !slices.Contains(profile.Kinds, kind) {
			return fmt.Errorf("accept: found %q, want any of %s", kind, profile.Kinds)
		}
	}
	for i, rule := range s.Metrics {
		if err := rule.check(); err != nil {
			return fmt.Errorf("metrics::%d::%w", i, err)
		}
	}
	return checkSensitivity(s.Sensitivity)
}

// checkSensitivity is ours, since the Collector's own validation would name keys that no config has.
func checkSensitivity(found string) error {
	return setting.OneOf("sensitivity", found, "", string(anomaly.Low), string(anomaly.Medium), string(anomaly.High), string(anomaly.Highest))
}

var usersName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,62}$`)

func (r *MetricRule) check() error {
	isTables, isColumns := slices.Contains(profile.TableNames, r.Name), slices.Contains(profile.ColumnNames, r.Name)
	switch {
	case r.SQL != "" && (isTables || isColumns || !usersName.MatchString(string(r.Name))):
		return fmt.Errorf("name: found %q, want one of your own for sql, of lower-case letters, digits and _", r.Name)
	case r.SQL != "" && r.Column != "":
		return fmt.Errorf("column: found %q, want none beside sql", r.Column)
	case r.SQL == "" && r.Column != "" && !isColumns:
		return fmt.Errorf("name: found %q, want one of %s", r.Name, profile.ColumnNames)
	case r.SQL == "" && r.Column == "" && !isTables:
		return fmt.Errorf("name: found %q, want one of %s, or give a column or sql", r.Name, profile.TableNames)
	case !isFinite(r.Min):
		return fmt.Errorf("min: found %v, want a finite number", *r.Min)
	case !isFinite(r.Max):
		return fmt.Errorf("max: found %v, want a finite number", *r.Max)
	case r.Min != nil && r.Max != nil && *r.Min > *r.Max:
		return fmt.Errorf("min: found %v, want at most max, which is %v", *r.Min, *r.Max)
	default:
		return cmp.Or(setting.OneOf("side", r.Side, "", string(anomaly.Both), string(anomaly.Above), string(anomaly.Below)), checkSensitivity(r.Sensitivity))
	}
}

func (r *MetricRule) isFixed() bool { return r.Min != nil || r.Max != nil }

func isFinite(bound *float64) bool { return bound == nil || math.Abs(*bound) <= math.MaxFloat64 }

func (s *Settings) accepted() []profile.Kind {
	if s.Accept == nil {
		return profile.Kinds
	}
	return *s.Accept
}

func (c *Config) settingsFor(t dialect.Table) Settings {
	s := c.Defaults
	for _, rule := range c.Tables {
		if rule.Match.Matches(t) {
			s = Settings{
				Owner: cmp.Or(rule.Owner, s.Owner), CreatedColumn: cmp.Or(rule.CreatedColumn, s.CreatedColumn),
				Interval: cmp.Or(rule.Interval, s.Interval), Delay: cmp.Or(rule.Delay, s.Delay),
				Sensitivity: cmp.Or(rule.Sensitivity, s.Sensitivity), Accept: cmp.Or(rule.Accept, s.Accept),
				Metrics: slices.Concat(s.Metrics, rule.Metrics),
			}
		}
	}
	s.Delay = cmp.Or(s.Delay, new(time.Duration))
	return s
}
