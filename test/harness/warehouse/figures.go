package warehouse

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// CheckFigures wants these metrics and no others, each to twelve digits.
func CheckFigures(t *testing.T, want Figures, c Column) {
	t.Helper()
	assert.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(c.Metrics)), c.Name)
	for name, value := range want {
		assert.InDelta(t, value, c.Metrics[name], math.Abs(value)*1e-12, "%s of %s", name, c.Name)
	}
}

// Distribution works out the figures of some numbers, by the textbook, and adds others to them.
func Distribution(values []float64, others Figures) Figures {
	values = slices.Sorted(slices.Values(values))
	n := len(values)
	var sum, spread float64
	for _, v := range values {
		sum += v
	}
	mean := sum / float64(n)
	for _, v := range values {
		spread = math.Hypot(spread, v-mean)
	}
	percentile := func(percent int) float64 { return values[(percent*n+99)/100-1] }
	figures := Figures{
		"min": values[0], "max": values[n-1], "mean": mean, "deviation": spread / math.Sqrt(float64(n)),
		"p05": percentile(5), "p50": percentile(50), "p95": percentile(95),
	}
	maps.Copy(figures, others)
	return figures
}

// CheckSameFigures sets the suggestions and figures of one table against those worked out here.
func (w *Warehouse) CheckSameFigures() {
	const rows, step = 1200, 144 * time.Second // two days, to the second
	random, newest := rand.New(rand.NewPCG(1, 0)), time.Date(2022, 3, 9, 12, 0, 0, 0, time.UTC)
	w.Exec(`CREATE TABLE sales (id integer PRIMARY KEY, created_at ` + w.TimeType + ` NOT NULL, token varchar(40) NOT NULL,
		status varchar(10) NOT NULL, units integer NOT NULL, price decimal(10, 2), weight double precision, gift boolean NOT NULL, note varchar(200))`)
	// The first lies just outside the two days.
	all := []string{fmt.Sprintf("-1, %s, 'old', 'old', 1000000, 0, 0, true, 'old'", literal(newest.Add(-rows*step)))}
	var units, prices, weights, lengths []float64
	for i := range rows {
		token := fmt.Sprintf("%08x-0000-4000-8000-%012x", random.Uint32(), i)
		if i%100 == 0 {
			token += "\n"
		}
		units, weights = append(units, float64(random.IntN(900)-100)), append(weights, random.NormFloat64()/1000)
		price, note := "NULL", "NULL"
		if i%4 > 0 {
			prices = append(prices, float64(random.IntN(100_000))/100)
			price = fmt.Sprint(prices[len(prices)-1])
		}
		if i%3 > 0 {
			text := strings.Repeat("é🙂", i%80) + strings.Repeat("x", i%80*i%31)
			note, lengths = "'"+text+"'", append(lengths, float64(utf8.RuneCountInString(text)))
		}
		status := []string{"new", "New", "new ", "payé"}[i%4]
		all = append(all, fmt.Sprintf("%d, %s, '%s', '%s', %v, %s, %.17e, %t, %s", i, literal(newest.Add(-time.Duration(i)*step)), token, status, units[i], price, weights[i], i%7 == 0, note))
	}
	w.insert("sales", all)

	sales := w.Profile("--include", "*.sales").Tables["sales"]
	require.Equal(w.t, "created_at", sales.Created, sales.Reason)
	assert.Equal(w.t, []int{rows, rows}, []int{sales.Sampled, sales.Measured})
	assert.Equal(w.t, map[string]string{
		"id": "unique", "created_at": "finite", "token": "empty_rate unique uuid", "status": "empty_rate enum", "units": "distribution",
		"price": "distribution finite null_rate", "weight": "distribution finite null_rate", "gift": "boolean", "note": "empty_rate length null_rate",
	}, sales.Kinds())
	length := Distribution(lengths, nil)
	for name, want := range map[string]Figures{
		"id":         {"duplicates": 0},
		"created_at": {"non_finite": 0},
		"token":      {"duplicates": 0, "empty_rate": 0, "malformed_rate": 0.01},
		"status":     {"empty_rate": 0, "new_values": 0},
		"units":      Distribution(units, nil),
		"price":      Distribution(prices, Figures{"null_rate": 0.25, "non_finite": 0}),
		"weight":     Distribution(weights, Figures{"null_rate": 0, "non_finite": 0}),
		"gift":       {"true_rate": 172.0 / rows},
		"note":       {"null_rate": 1.0 / 3, "empty_rate": 10.0 / 800, "min_length": 0, "mean_length": length["mean"], "max_length": length["max"]},
	} {
		CheckFigures(w.t, want, sales.Column(name))
	}
}
