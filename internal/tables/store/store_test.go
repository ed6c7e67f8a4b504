package store

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/anomaly"
	"github.com/fresnel/fresnel/internal/state/statetest"
	"github.com/fresnel/fresnel/internal/tables/dialect"
	"github.com/fresnel/fresnel/internal/tables/profile"
)

var (
	orders = dialect.Table{Schema: "main", Name: "orders", Kind: "table"}
	id     = IDOf("shop", orders)
)

func hour(h int) time.Time { return time.Date(2026, 3, 2, h, 0, 0, 0, time.UTC) }

// open gives a store in which orders is due at hour 1.
func open(t *testing.T) *Store {
	s, err := Open(t.Context(), statetest.NewHost(t).DB)
	require.NoError(t, err)
	require.NoError(t, s.Register(t.Context(), "shop", "first"))
	require.NoError(t, s.Define(t.Context(), "shop", []dialect.Table{orders}, nil, hour(1)))
	return s
}

// must gives what a read of the store found.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnlyTheFirstOfTwoWritersWins(t *testing.T) {
	s, ctx := open(t), t.Context()
	first, second := must(s.Table(ctx, id)), must(s.Table(ctx, id))
	first.Reason, second.Reason = "first", "second"
	require.NoError(t, s.Save(ctx, first, Update{Points: []Point{{hour(1), []float64{1, math.NaN()}}}}))
	require.NoError(t, s.Save(ctx, second, Update{Afresh: true, Alerts: []*Alert{{ID: "a"}}}))
	assert.Equal(t, "first", must(s.Table(ctx, id)).Reason)
	assert.Empty(t, must(s.Alerts(ctx, id)))
	points := must(s.Points(ctx, id))
	require.Len(t, points, 1)
	assert.Equal(t, 1.0, points[0].At(0))
	assert.True(t, math.IsNaN(points[0].At(1)) && math.IsNaN(points[0].At(2)))

	stale := must(s.Table(ctx, id))
	require.NoError(t, s.Define(ctx, "shop", nil, []dialect.Table{orders}, hour(2)))
	require.NoError(t, s.Save(ctx, stale, Update{}))
	assert.Equal(t, Dropped, must(s.Table(ctx, id)).Status)
}

func TestAlertsKeepFeedbackAndAreForgottenOnlyOnceResolved(t *testing.T) {
	s, ctx := open(t), t.Context()
	save := func(u Update) { require.NoError(t, s.Save(ctx, must(s.Table(ctx, id)), u)) }
	a := &Alert{ID: "a", Metric: profile.ID{Column: "status", Name: profile.NewValues}, Opened: hour(1), Summary: "words", Digests: []string{"01", "02"}}
	save(Update{Alerts: []*Alert{a}})
	save(Update{Forget: hour(5)})
	require.NoError(t, s.GiveFeedback(ctx, "a", anomaly.Real))
	a.Resolved = hour(6)
	save(Update{Alerts: []*Alert{a}})
	a.Feedback = anomaly.Real
	assert.Equal(t, []*Alert{a}, must(s.Alerts(ctx, id)))
	save(Update{Forget: hour(6)})
	assert.Empty(t, must(s.Alerts(ctx, id)))
}

func TestOnlyNewSettingsMakeAllDue(t *testing.T) {
	s, ctx := open(t), t.Context()
	indexed := Source{Name: "shop", IndexedAt: hour(0), IndexDue: hour(6), Tables: 1}
	require.NoError(t, s.EndIndex(ctx, indexed, hour(0)))
	require.NoError(t, s.Register(ctx, "shop", "first"))
	require.NoError(t, s.Register(ctx, "other", "second"))
	assert.Equal(t, indexed, must(s.Source(ctx, "shop")))
	assert.Empty(t, must(s.Due(ctx, "shop", hour(0), 10)))

	require.NoError(t, s.Register(ctx, "shop", "second"))
	assert.Zero(t, must(s.Source(ctx, "shop")).IndexDue)
	assert.Equal(t, []int64{id}, must(s.Due(ctx, "shop", hour(0), 10)))
	assert.Empty(t, must(s.Due(ctx, "other", hour(9), 10)))
}
