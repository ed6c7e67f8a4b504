package profile

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/dialect"
)

func (s *shop) measure(p *Profile, span Span, metrics ...Metric) *Measurement {
	m, err := s.Measure(s.t.Context(), s.tables["t"], p, metrics, span)
	require.NoError(s.t, err)
	return m
}

var whole = Span{To: now, MostRows: DefaultMostRows}

func TestWindowsTakeOneQuery(t *testing.T) {
	s := newShop(t, filled("created_at DATETIME, status TEXT COLLATE NOCASE", 40, "'2024-05-31 23:59:59', 'paid'"))
	p := s.profile("t")
	s.exec(`INSERT INTO t VALUES ('2024-06-01 00:00:00', 'Paid'), ('2024-06-01 00:59:59', 'paid'), ('2024-06-01 02:30:00', NULL), ('2024-06-01 03:00:00', 'late')`)
	nulls, novel, twice, own := ID{"status", Nulls}, ID{"status", NewValues}, ID{"status", Duplicates}, ID{Name: "paid"}
	s.allow(1)
	m := s.measure(p, Span{From: now.Add(-time.Hour), To: now.Add(3 * time.Hour), Width: time.Hour},
		Metric{ID: nulls}, Metric{ID: novel, Known: p.Column("status").Digests}, Metric{ID: twice}, Metric{ID: own, SQL: "total(status = 'paid') -- any case"})
	assert.Equal(t, &Measurement{Failed: map[ID]string{}, Windows: []Window{
		{End: now, Rows: 40, Newest: now.Add(-time.Second), Values: map[ID]float64{nulls: 0, novel: 0, twice: 39, own: 40}},
		{
			End: now.Add(time.Hour), Rows: 2, Newest: now.Add(time.Hour - time.Second), Values: map[ID]float64{nulls: 0, novel: 1, twice: 0, own: 2},
			NewDigests: map[string][]string{"status": {"fb81b961af45"}},
		},
		{End: now.Add(2 * time.Hour), Values: map[ID]float64{}},
		{End: now.Add(3 * time.Hour), Rows: 1, Newest: now.Add(150 * time.Minute), Values: map[ID]float64{nulls: 1, novel: 0, twice: 0, own: 0}},
	}}, m)

	_, err := s.Measure(t.Context(), s.tables["t"], p, nil, Span{From: now, To: now.Add(time.Hour), Width: time.Hour})
	assert.ErrorIs(t, err, source.ErrUnavailable)
}

func TestRanksGiveTheSamePercentiles(t *testing.T) {
	s := newShop(t, filled("created_at INT, a INT, b REAL", 150, fmt.Sprint(now.Unix(), " + 60 * i, nullif(i, 0), -i")))
	p, span := s.profile("t"), Span{From: now, To: now.Add(3 * time.Hour), Width: time.Hour}
	want := s.measure(p, span, p.Metrics(Kinds)...)
	assert.Subset(t, want.Windows[1].Values, map[ID]float64{{"a", P05}: 62, {"a", P50}: 89, {"b", P95}: -63})

	s.allow(1)
	ranking := *s.sql
	ranking.Percentile, ranking.Rank, ranking.MostRanks = "", "cume_dist() OVER (PARTITION BY %[2]s, %[1]s IS NULL ORDER BY %[1]s)", 2
	s.sql = &ranking
	assert.Equal(t, want, s.measure(p, span, p.Metrics(Kinds)...))
}

func TestExtremeAndMistypedNumbers(t *testing.T) {
	s := newShop(t, `CREATE TABLE t (a REAL, b INT); INSERT INTO t VALUES (1e200, 1 << 62), (-1e200, 1 << 62), (9e999, 1 << 62), ('n/a', 1 << 62), (NULL, 1 << 62)`)
	p := s.profile("t")
	got := s.measure(p, whole, p.Metrics(Kinds)...).Windows[0].Values
	for id, want := range map[ID]float64{
		{"a", NonFinite}: 2, {"a", Nulls}: 0.2, {"a", Min}: -1e200, {"a", Mean}: 0, {"a", P95}: 1e200, {"b", Mean}: 1 << 62, {"b", Deviation}: 0,
	} {
		assert.Equal(t, want, got[id], id)
	}
	assert.InEpsilon(t, 1e200, got[ID{"a", Deviation}], 1e-12)
}

func TestLargeTableIsCountedWholeAndMeasuredInPart(t *testing.T) {
	s := newShop(t, filled("a INT", 40_000, "i"))
	p := s.profile("t")
	w := s.measure(p, Span{To: now, MostRows: 100}, Metric{ID: ID{"a", Max}}).Windows[0]
	assert.Equal(t, Window{End: now, Rows: 40_000, Values: map[ID]float64{{"a", Max}: 99}}, w)
	assert.InDelta(t, 20_000, s.measure(p, whole, Metric{ID: ID{"a", P50}}).Windows[0].Values[ID{"a", P50}], 4, "it is of every fourth value")
}

func TestOnlyMetricsThatFailAreMarked(t *testing.T) {
	s := newShop(t, filled("a INT, b INT", 4, "i, i"))
	p := s.profile("t")
	s.exec("ALTER TABLE t DROP COLUMN b")
	m := s.measure(p, whole,
		Metric{ID: ID{"a", Max}}, Metric{ID: ID{"b", Max}}, Metric{ID: ID{"a", Trues}},
		Metric{ID: ID{Name: "sum"}, SQL: "sum(a);"}, Metric{ID: ID{Name: "typo"}, SQL: "summ(a)"}, Metric{ID: ID{Name: "word"}, SQL: "max('x')"})
	assert.Equal(t, []Window{{End: now, Rows: 4, Values: map[ID]float64{{"a", Max}: 3, {Name: "sum"}: 6}}}, m.Windows)
	assert.Equal(t, map[ID]string{
		{"b", Max}: "no such column: b", {"a", Trues}: "true_rate does not apply to this column",
		{Name: "typo"}: "no such function: summ", {Name: "word"}: "its result is not a finite number",
	}, m.Failed)
}

func TestProbesAreBounded(t *testing.T) {
	s := newShop(t, filled("a INT", 1, "i"))
	p, metrics := s.profile("t"), make([]Metric, 400)
	for i := range metrics {
		metrics[i] = Metric{ID: ID{Name: Name(fmt.Sprint("m", i))}, SQL: "max(gone)"}
	}
	s.allow(mostProbes + 12) // the batch, the table, and the halves that were under way
	failed := s.measure(p, whole, metrics...).Failed
	assert.Len(t, failed, 400)
	assert.Equal(t, "it, or another in its query, failed: no such column: gone", failed[ID{Name: "m399"}])
}

func TestBatches(t *testing.T) {
	sizes := func(syntax dialect.Syntax, columns int, suspect bool, names ...Name) (sizes []int) {
		var metrics []Metric
		for i := range columns {
			for _, name := range names {
				metrics = append(metrics, Metric{ID: ID{strconv.Itoa(i), name}, Suspect: suspect && i == 0})
			}
		}
		for _, batch := range batches(&syntax, metrics) {
			sizes = append(sizes, len(batch))
		}
		return sizes
	}
	plain, ranking := dialect.Syntax{MostAggregates: 6, Percentile: "p"}, dialect.Syntax{MostAggregates: 100, MostRanks: 2}
	assert.Equal(t, []int{0}, sizes(plain, 0, false))
	assert.Equal(t, []int{6}, sizes(plain, 3, false, P05, P95))
	assert.Equal(t, []int{6, 1}, sizes(plain, 7, false, Nulls))
	assert.Equal(t, []int{2, 1}, sizes(plain, 3, true, Nulls))
	assert.Equal(t, []int{4, 4, 2}, sizes(ranking, 5, false, P05, P95))
}
