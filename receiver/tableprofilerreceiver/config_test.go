package tableprofilerreceiver

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.yaml.in/yaml/v3"
)

func load(t *testing.T, settings string) (*Config, error) {
	var raw map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(settings), &raw))
	cfg := defaultConfig().(*Config)
	if err := confmap.NewFromStringMap(raw).Unmarshal(cfg); err != nil {
		return nil, err
	}
	return cfg, confmap.Validate(cfg)
}

func TestBadSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"{}":                                    "source: want a postgres://, mysql:// or sc:// URL, or the path of a SQLite file",
		"source: oracle://me:secret@localhost":  "source: found a oracle:// URL, want a postgres://, mysql:// or sc:// URL, or the path of a SQLite file",
		"{source: a.db, max_connections: 0}":    "max_connections: found 0, want at least 1",
		"{source: a.db, schedule: nightly}":     `schedule: found "nightly", want one of: spread, together`,
		"{source: a.db, sensitivity: paranoid}": `sensitivity: found "paranoid", want one of: low, medium, high, highest`,

		"{source: a.db, tables: [{match: a, metrics: [{name: row_count, side: up}]}]}": `tables::0::metrics::0::side: found "up", want one of: both, above, below`,
	} {
		_, err := load(t, settings)
		assert.EqualError(t, err, want)
	}
}
