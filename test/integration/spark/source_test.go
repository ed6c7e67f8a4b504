//go:build integration

package spark

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/source"
)

func ask(t *testing.T, db *source.Source, statement string) (answer string, _ error) {
	err := db.Query(t.Context(), statement, func(row source.Row) { answer = row[0].String })
	return answer, err
}

func (s *server) testErrors(t *testing.T) {
	db := open(t, s.url(), source.DefaultLimits())
	for statement, cause := range map[string]string{
		"SELECT int(concat('private', id)) FROM range(1)":                  "CAST_INVALID_INPUT",
		"SELECT to_number(concat('private', id), '9') FROM range(1)":       "INVALID_FORMAT",
		"SELECT to_timestamp(concat('private', id), 'yyyy') FROM range(1)": "CANNOT_PARSE_TIMESTAMP",
		"SELECT 'private', absent FROM range(1)":                           "`absent` cannot be resolved",
		"SELECT 'private' FROM (range(1)":                                  "PARSE_SYNTAX_ERROR",
	} {
		_, err := ask(t, db, statement)
		if assert.ErrorContains(t, err, cause) {
			assert.True(t, source.IsFault(err), err)
			assert.NotContains(t, err.Error(), "private")
		}
	}
	for url, cause := range map[string]string{
		s.url("catalog=typo"):             "`typo`",
		s.url("token=" + token + "-typo"): "Unauthenticated",
		s.url("use_ssl=true"):             "handshake",
	} {
		_, err := ask(t, open(t, url, source.DefaultLimits()), "SELECT 1")
		require.ErrorIs(t, err, source.ErrUnavailable)
		assert.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), token)
	}
}

func (s *server) testLargeResult(t *testing.T) {
	size := 0
	require.NoError(t, open(t, s.url(), source.DefaultLimits()).Query(t.Context(), "SELECT repeat(string(id % 10), 2000), NULL FROM range(10000)", func(row source.Row) {
		size += len(row[0].String) + len(row[1].String)
	}))
	assert.Equal(t, 20_000_000, size)
}

func (s *server) testTimeout(t *testing.T) {
	limits := source.DefaultLimits()
	limits.QueryTimeout = 5 * time.Second
	db := open(t, s.url(), limits)
	_, err := ask(t, db, "SELECT max(hash(id)) FROM range(0, 10000000000000, 1, 2)")
	require.ErrorIs(t, err, source.ErrInterrupted)
	require.ErrorContains(t, err, "query_timeout")

	// That job had both cores, so another runs only if it has stopped.
	answer, err := ask(t, db, "SELECT sum(id) FROM range(4)")
	require.NoError(t, err)
	assert.Equal(t, "6", answer)
}

// loadBehindSession adds a file to a table that a session has read. Its test can wait while others run.
func (s *server) loadBehindSession(t *testing.T) func(*testing.T) {
	const count = "SELECT count(*) FROM default.loads"
	s.run(t, "CREATE TABLE default.loads USING parquet AS SELECT 1 AS id")
	db := open(t, s.url(), source.DefaultLimits())
	_, err := ask(t, db, count)
	require.NoError(t, err)
	due := time.Now().Add(time.Minute)
	s.run(t, "INSERT INTO default.loads VALUES (2)")
	return func(t *testing.T) {
		time.Sleep(time.Until(due))
		answer, err := ask(t, db, count)
		require.NoError(t, err)
		assert.Equal(t, "2", answer)
	}
}

// testRestart leaves the server with ANSI mode off.
func (s *server) testRestart(t *testing.T) {
	const settings = "SELECT concat(current_catalog(), ' ', current_timezone())"
	busy, idle := open(t, s.url("catalog=lake"), source.DefaultLimits()), open(t, s.url("catalog=lake"), source.DefaultLimits())
	expectSetUp := func() {
		for _, db := range []*source.Source{busy, idle} {
			answer, err := ask(t, db, settings)
			require.NoError(t, err)
			assert.Equal(t, "lake UTC", answer)
		}
	}
	expectSetUp()
	require.NoError(t, s.Kill())
	_, err := ask(t, busy, settings)
	require.ErrorIs(t, err, source.ErrUnavailable)
	s.start(t, false)
	expectSetUp()
}
