//go:build integration

package postgres

import (
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/warehouse"
)

type figures = warehouse.Figures

func TestAwkwardTables(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/awkward.sql")
	require.NoError(t, err)
	w := newSource(t, harness.NewPostgres(t), "awkward")
	w.Exec(string(script) + "; GRANT pg_read_all_data TO awkward")
	report := w.Profile()
	assert.Equal(t, map[string]string{
		"orders": "17280 rows", "paid_orders": "5760 rows", // the two days before a newest row in 2022
		"order": "2 rows", "extremes": "3 rows", "odd_types": "1 rows", "wide": "1 rows", "visits": "60 rows",
		"visits_2023":    "it is a partition of visits, where its rows are counted",
		"visits_2024":    "it is a partition of visits, where its rows are counted",
		"empty":          "it has no rows",
		"no_columns":     "it has no columns",
		"broken":         "division by zero",
		"not_yet_filled": `materialized view "not_yet_filled" has not been populated`,
	}, report.Outcomes())

	orders := report.Tables["orders"]
	assert.Equal(t, 10_000, orders.Sampled)
	assert.Equal(t, map[string]string{
		"order_id": "empty_rate null_rate unique uuid", "status": "empty_rate enum null_rate", "amount": "distribution finite null_rate",
		"note": "empty_rate length null_rate unique", "created_at": "finite null_rate",
	}, orders.Kinds())
	var amounts []float64
	for i := 40_000 - 17_279; i <= 40_000; i++ {
		amounts = append(amounts, float64(i%997)*1.25)
	}
	text := figures{"null_rate": 0, "empty_rate": 0, "min_length": 1, "mean_length": 1, "max_length": 1}
	for name, want := range map[[2]string]figures{
		{"orders", "amount"}:    warehouse.Distribution(amounts, figures{"null_rate": 0, "non_finite": 0}),
		{"orders", "order_id"}:  {"null_rate": 0, "empty_rate": 0, "malformed_rate": 0, "duplicates": 0},
		{"orders", "status"}:    {"null_rate": 0, "empty_rate": 0, "new_values": 0},
		{"order", "values"}:     warehouse.Distribution([]float64{1, 2}, figures{"null_rate": 0}),
		{"order", "größe"}:      warehouse.Distribution([]float64{3, 4}, figures{"null_rate": 0}),
		{"order", "Unit Price"}: warehouse.Distribution([]float64{2.5}, figures{"null_rate": 0.5, "non_finite": 0}),
		{"order", "a.b"}:        text,
		{"order", `say "hi"`}:   text,
		{"extremes", "f"}:       warehouse.Distribution([]float64{4}, figures{"null_rate": 0, "non_finite": 2}),
		{"extremes", "huge"}:    warehouse.Distribution([]float64{1e200, -1e200, 1}, figures{"null_rate": 0, "non_finite": 0, "mean": 1.0 / 3}),
		{"extremes", "big"}:     warehouse.Distribution([]float64{math.MaxInt64, math.MaxInt64, 1}, figures{"null_rate": 0}),
		{"extremes", "at"}:      {"null_rate": 0, "non_finite": 1},
		{"odd_types", "ok"}:     {"null_rate": 0, "true_rate": 1},
		{"odd_types", "u"}:      {"null_rate": 0, "malformed_rate": 0},
	} {
		warehouse.CheckFigures(t, want, report.Tables[name[0]].Column(name[1]))
	}
	for _, name := range []string{"j", "x", "p", "tags", "b", "price"} {
		warehouse.CheckFigures(t, figures{"null_rate": 0}, report.Tables["odd_types"].Column(name))
	}
	require.Len(t, report.Tables["wide"].Columns, 1200)
	for i, c := range report.Tables["wide"].Columns {
		warehouse.CheckFigures(t, warehouse.Distribution([]float64{float64(i + 1)}, figures{"null_rate": 0}), c)
	}
}
