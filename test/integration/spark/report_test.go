//go:build integration

package spark

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

// table is what `fresnel profile --json --measure` says of one.
type table struct {
	Schema, Name, Kind, Status, Reason string

	Created  string `json:"created_column"`
	Sampled  int    `json:"sampled_rows"`
	Measured int    `json:"measured_rows"`
	Columns  []column
}

type column struct {
	Name, Type, Reason string
	Suggestions        []struct{ Kind string }
	Metrics            figures
	Failed             map[string]string `json:"failed_metrics"`
}

type figures map[string]float64

// profile gives the tables by schema.name.
func profile(t *testing.T, url string, flags ...string) map[string]table {
	t.Helper()
	printed := harness.NewSite(t).Fresnel(append([]string{"profile", "--json", "--measure", "--source", url}, flags...)...)
	assert.NotContains(t, printed, "private", "data was quoted")
	var report struct{ Tables []table }
	require.NoError(t, json.Unmarshal([]byte(printed), &report))
	tables := map[string]table{}
	for _, found := range report.Tables {
		tables[found.Schema+"."+found.Name] = found
	}
	return tables
}

func (r table) column(t *testing.T, name string) column {
	t.Helper()
	i := slices.IndexFunc(r.Columns, func(c column) bool { return c.Name == name })
	require.GreaterOrEqual(t, i, 0, "no column %s in %+v", name, r)
	return r.Columns[i]
}

// expect checks all of a column's suggestions after null_rate, which each has, and some of its figures.
func (r table) expect(t *testing.T, name string, kinds []string, want figures) {
	t.Helper()
	c := r.column(t, name)
	var suggested []string
	for _, s := range c.Suggestions {
		suggested = append(suggested, s.Kind)
	}
	assert.Equal(t, append([]string{"null_rate"}, kinds...), suggested, "%s: %s", name, c.Reason)
	assert.Empty(t, c.Failed, name)
	for metric, value := range want {
		if assert.Contains(t, c.Metrics, metric, "%s: %s", name, r.Reason) {
			assert.InDelta(t, value, c.Metrics[metric], math.Abs(value)*1e-12, "%s of %s", metric, name)
		}
	}
}
