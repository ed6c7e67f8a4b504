package schemaevolutionprocessor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/setting"
	"github.com/fresnel/fresnel/internal/state"
)

const (
	modeEvolve = "evolve"
	modeFrozen = "frozen"
)

// Config is the processor's settings.
type Config struct {
	// State names the extension that holds the registry.
	State component.ID `mapstructure:"state"`
	// DatasetKey names the field whose value is a record's dataset. Without it, each service is one.
	DatasetKey string `mapstructure:"dataset_key"`
	// Contract holds for every dataset.
	Contract Contract `mapstructure:",squash"`
	// Datasets add to that, or change it, by name.
	Datasets map[string]Contract `mapstructure:"datasets"`

	MaxFields   int `mapstructure:"max_fields"`  // of a dataset
	MaxColumns  int `mapstructure:"max_columns"` // of a table
	MaxDatasets int `mapstructure:"max_datasets"`

	_ struct{} // so that fields can be added
}

// Contract is what is expected of a dataset's records.
type Contract struct {
	// Mode is evolve, or frozen to mark records with fields that are neither known nor declared.
	Mode string `mapstructure:"mode"`
	// ParseJSONBody also takes fields from a body that is a JSON object or a map.
	ParseJSONBody *bool `mapstructure:"parse_json_body"`
	// Fields are declared by name, with dots for nesting.
	Fields map[string]Field `mapstructure:"fields"`

	_ struct{}
}

// Field is a declared attribute.
type Field struct {
	// Type is string, int, double or bool, or one of those with _list.
	Type string `mapstructure:"type"`
	// Aliases are other names that it may come under.
	Aliases  []string `mapstructure:"aliases"`
	Required bool     `mapstructure:"required"`

	_ struct{}
}

func defaultConfig() component.Config {
	return &Config{State: state.DefaultID, Contract: Contract{Mode: modeEvolve}, MaxFields: 200, MaxColumns: 1000, MaxDatasets: 2000}
}

// Validate says what is wrong with the settings.
func (c *Config) Validate() (err error) {
	err = errors.Join(
		setting.AtLeast("max_fields", c.MaxFields, 1),
		setting.AtLeast("max_columns", c.MaxColumns, 1),
		setting.AtLeast("max_datasets", c.MaxDatasets, 1))
	for name, own := range c.Datasets {
		if clash := c.Contract.under(own).checkNames(); clash != nil {
			err = errors.Join(err, fmt.Errorf("datasets::%s::%w", name, clash))
		}
	}
	return errors.Join(err, c.Contract.checkNames())
}

// Validate says what is wrong with a contract.
func (c Contract) Validate() error {
	if c.Mode != "" && c.Mode != modeEvolve && c.Mode != modeFrozen {
		return fmt.Errorf("mode: found %q, want %s or %s", c.Mode, modeEvolve, modeFrozen)
	}
	return nil
}

// Validate says what is wrong with a declaration.
func (f Field) Validate() error {
	_, err := f.parseType()
	return err
}

func (f Field) parseType() (t schema.Type, err error) {
	if t.UnmarshalText([]byte(strings.ToLower(f.Type))) != nil || t == schema.Other {
		return t, fmt.Errorf("type: found %q, want string, int, double or bool, or one of those with _list", f.Type)
	}
	return t, nil
}

func (c Contract) checkNames() error {
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Fields)) {
		for _, spelling := range append([]string{name}, c.Fields[name].Aliases...) {
			if owner, taken := owners[spelling]; taken {
				return fmt.Errorf("fields: %q is a name of both %s and %s", spelling, owner, name)
			}
			if spelling == "" || strings.HasPrefix(spelling, event.Prefix) {
				return fmt.Errorf("fields: found the name %q, want one that is not empty and not Fresnel's own", spelling)
			}
			owners[spelling] = name
		}
	}
	return nil
}

// under gives the contract of a dataset that has its own.
func (c Contract) under(own Contract) Contract {
	if own.Mode != "" {
		c.Mode = own.Mode
	}
	if own.ParseJSONBody != nil {
		c.ParseJSONBody = own.ParseJSONBody
	}
	fields := map[string]Field{}
	maps.Copy(fields, c.Fields)
	maps.Copy(fields, own.Fields)
	c.Fields = fields
	return c
}
