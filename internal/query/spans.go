package query

import (
	"fmt"

	"github.com/fresnel/fresnel/internal/tabular"
)

// Span ids are random, so no footer can list them. One pass over the shorter id, as a number, clears
// nearly every span; only the rest are compared in full.
const (
	findSuspects = `
		CREATE SCHEMA copies;
		CREATE TABLE copies.suspects AS
		SELECT hash(span_id) AS hashed FROM %s AND span_id <> '' GROUP BY ALL HAVING count(*) > 1`
	findLosers = `
		CREATE TABLE copies.losers AS
		WITH suspect AS MATERIALIZED (
			SELECT %s AS place, trace_id, span_id FROM %s
			AND trace_id <> '' AND span_id <> '' AND hash(span_id) IN (FROM copies.suspects))
		SELECT place FROM suspect WHERE place NOT IN (SELECT min(place) FROM suspect GROUP BY trace_id, span_id);
		DROP TABLE copies.suspects`
)

// spanLosers gives a table with the place of each span that repeats an earlier one, or "" if none
// can. rows is the view's FROM and WHERE.
func spanLosers(db *database, rows string) (table string, err error) {
	if err := db.exec(fmt.Sprintf(findSuspects, rows)); err != nil {
		return "", err
	}
	err = db.stream("SELECT '' FROM copies.suspects LIMIT 1", func([]tabular.Cell) error {
		table = "copies.losers"
		return nil
	})
	if err != nil || table == "" {
		return "", err
	}
	return table, db.exec(fmt.Sprintf(findLosers, placeSQL, rows))
}
