package throttleprocessor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configoptional"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/setting"
)

const (
	actionDrop   = "drop"
	actionMark   = "mark"
	actionDryRun = "dry_run"
)

// Config is the processor's settings.
type Config struct {
	// GroupBy names the fields whose values make a group. Without it, each service is one.
	GroupBy []string `mapstructure:"group_by"`
	// Limit is the records that a group may pass in each period.
	Limit *int64 `mapstructure:"limit"`
	// ByteLimit is the same in bytes of OTLP.
	ByteLimit *bytesize.Size `mapstructure:"byte_limit"`
	Period    time.Duration  `mapstructure:"period"`
	// Overrides give chosen groups other limits. The first that matches wins.
	Overrides []Override `mapstructure:"overrides"`
	// Ignore lists the records that pass without being counted.
	Ignore []Match `mapstructure:"ignore"`
	// Action is drop, mark or dry_run.
	Action string `mapstructure:"action"`
	// NovelLimit is how many records with a new pattern a throttled group may pass in each period.
	NovelLimit int32 `mapstructure:"novel_limit"`
	// EventLimit is how many of Fresnel's own records a group passes uncounted in each period.
	EventLimit      int32         `mapstructure:"event_limit"`
	SummaryInterval time.Duration `mapstructure:"summary_interval"`
	// AlertAfter is how long a group stays throttled before it raises an alert.
	AlertAfter time.Duration `mapstructure:"alert_after"`
	// OwnerKey names the field that says who owns a group.
	OwnerKey string `mapstructure:"owner_key"`
	// MaxGroups bounds the groups that are counted, and MaxSummaries those that are described.
	MaxGroups    int `mapstructure:"max_groups"`
	MaxSummaries int `mapstructure:"max_summaries"`

	Quota configoptional.Optional[QuotaConfig] `mapstructure:"quota"`

	_ struct{} // so that fields can be added
}

// Match picks records: by Key and Regex, by SeverityBelow, or by Condition.
type Match struct {
	Key           string `mapstructure:"key"`
	Regex         string `mapstructure:"regex"`
	SeverityBelow string `mapstructure:"severity_below"`
	// Condition is OTTL, in the log context.
	Condition string `mapstructure:"condition"`

	_ struct{}
}

// Override gives its limits to each group whose first record of a period matches. What it leaves
// out is inherited.
type Override struct {
	Match     Match          `mapstructure:",squash"`
	Limit     *int64         `mapstructure:"limit"`
	ByteLimit *bytesize.Size `mapstructure:"byte_limit"`
	Period    time.Duration  `mapstructure:"period"`

	_ struct{}
}

// QuotaConfig is a number of bytes that all groups share.
type QuotaConfig struct {
	Bytes bytesize.Size `mapstructure:"bytes"`
	// Period is a day, or a whole fraction of one.
	Period time.Duration `mapstructure:"period"`
	// Reset is a time of day, in Zone, at which a period starts.
	Reset string `mapstructure:"reset"`
	Zone  string `mapstructure:"zone"`
	// Storage names the extension that keeps the count through restarts.
	Storage *component.ID `mapstructure:"storage"`

	_ struct{}
}

func defaultConfig() component.Config {
	return &Config{
		Period: time.Minute, Action: actionDrop, NovelLimit: 10, EventLimit: 1000,
		SummaryInterval: time.Minute, AlertAfter: 5 * time.Minute, OwnerKey: event.Owner,
		MaxGroups: 250_000, MaxSummaries: 1000,
		Quota: configoptional.Default(QuotaConfig{Period: day, Reset: "00:00", Zone: "UTC"}),
	}
}

// Validate says what is wrong with the settings.
func (c *Config) Validate() error {
	errs := []error{
		validateLimits(c.Limit, c.ByteLimit, c.Period),
		setting.AtLeast("novel_limit", c.NovelLimit, 0),
		setting.AtLeast("event_limit", c.EventLimit, 0),
		setting.AtLeast("summary_interval", c.SummaryInterval, time.Millisecond),
		setting.AtLeast("alert_after", c.AlertAfter, 0),
		setting.AtLeast("max_groups", c.MaxGroups, 1),
		setting.AtLeast("max_summaries", c.MaxSummaries, 1),
	}
	if c.Limit == nil && c.ByteLimit == nil && len(c.Overrides) == 0 && !c.Quota.HasValue() {
		errs = append(errs, errors.New("nothing is limited: set limit, byte_limit, overrides or quota"))
	}
	if !slices.Contains([]string{actionDrop, actionMark, actionDryRun}, c.Action) {
		errs = append(errs, fmt.Errorf("action: found %q, want %s, %s or %s", c.Action, actionDrop, actionMark, actionDryRun))
	}
	if slices.Contains(c.GroupBy, "") {
		errs = append(errs, errors.New("group_by: found an empty name"))
	}
	return errors.Join(errs...)
}

// Validate says what is wrong with a match.
func (m Match) Validate() error {
	_, err := newMatcher(m, silent())
	return err
}

// Validate says what is wrong with an override.
func (o Override) Validate() error {
	if o.Limit == nil && o.ByteLimit == nil && o.Period == 0 {
		return errors.New("it changes nothing: set limit, byte_limit or period")
	}
	if o.Period == 0 {
		o.Period = time.Minute
	}
	return validateLimits(o.Limit, o.ByteLimit, o.Period)
}

// Validate says what is wrong with a quota.
func (q QuotaConfig) Validate() error {
	_, err := newSchedule(q)
	return errors.Join(err, setting.AtLeast("bytes", q.Bytes, bytesize.KiB))
}

func validateLimits(limit *int64, byteLimit *bytesize.Size, period time.Duration) error {
	return errors.Join(
		setting.AtLeast("limit", valueOr(limit, 0), 0),
		setting.AtLeast("byte_limit", valueOr(byteLimit, 0), 0),
		setting.AtLeast("period", period, time.Millisecond), // a bare number is nanoseconds, which nobody means
	)
}

func valueOr[T ~int64](set *T, fallback T) T {
	if set == nil {
		return fallback
	}
	return *set
}
