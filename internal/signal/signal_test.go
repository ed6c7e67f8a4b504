package signal

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fresnel/fresnel/internal/otlptest"
)

func checkSplit[T any](t *testing.T, s *Signal[T], draw func(*rapid.T) T, spell func(T) []string) {
	otlptest.Check(t, func(t *rapid.T) {
		batch := draw(t)
		items := spell(batch)
		require.Len(t, slices.Collect(s.Items(batch)), len(items))
		partOf := rapid.SliceOfN(rapid.IntRange(-1, 2), len(items), len(items)).Draw(t, "parts")
		want := make([][]string, 3)
		for i, part := range partOf {
			if part >= 0 {
				want[part] = append(want[part], items[i])
			}
		}
		for i, part := range s.Split(batch, partOf, 3) {
			require.Equal(t, want[i], spell(part))
		}

		joined, parts := s.New(), rapid.IntRange(1, 20).Draw(t, "parts")
		for _, part := range s.Cut(batch, parts) {
			require.Positive(t, s.Count(part))
			require.InDelta(t, float64(len(items))/float64(parts), s.Count(part), 1)
			s.MoveAll(part, joined)
		}
		require.Equal(t, items, spell(joined))
	})
}

func TestSplitKeepsEachItemWhole(t *testing.T) {
	t.Run("logs", func(t *testing.T) { checkSplit(t, Logs, otlptest.Logs, otlptest.LogRecords) })
	t.Run("traces", func(t *testing.T) { checkSplit(t, Traces, otlptest.Traces, otlptest.Spans) })
	t.Run("metrics", func(t *testing.T) { checkSplit(t, Metrics, otlptest.Metrics, otlptest.Points) })
}
