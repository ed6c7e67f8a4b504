package dbstats

import (
	"database/sql"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/imports"
	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/shelf"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/tasktest"
)

func TestShelvedStatementsAreMaskedAndOursLeftOut(t *testing.T) {
	rig, read := &tasktest.Rig{}, statementEntry(&session{db: &source.Source{Kind: source.Postgres}, shelf: new(shelf.Shelf)}, "")
	for round := range 2 {
		r, calls := &reading{}, strconv.Itoa(round)
		for id, text := range map[string]string{"1": "SELECT 'fresnel_stats'", "2": "SELECT 1 AS fresnel_stats"} {
			var values row
			for _, value := range []string{"shop", id, "0", id, text, calls, calls, calls, calls} {
				values = append(values, sql.NullString{String: value, Valid: true})
			}
			r.entries = append(r.entries, read(values))
		}
		at := time.Unix(int64(1+round), 0)
		require.NoError(t, testLedger(rig).commit(t.Context(), &figures{statements: r}, identity{instance: "one"}, at, at))
	}
	points := rig.Metrics[len(rig.Metrics)-1].ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(0).Sum().DataPoints()
	require.Equal(t, 1, points.Len())
	assert.Equal(t, "SELECT ?", points.At(0).Attributes().AsRaw()[imports.QueryText])
}

func TestIndexRowsKeepTablesWithNoIndex(t *testing.T) {
	s := new(shelf.Shelf)
	found, err := indexRows{s.Put("bare"), s.Put("t\x00a\x00x, y"), s.Put("t")}.byTable()
	require.NoError(t, err)
	assert.Equal(t, indexes{"bare": {}, "t": {"a": "x, y"}}, found)
}
