package state_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/internal/state"
	"github.com/fresnel/fresnel/internal/state/statetest"
)

// release has the first n migrations. The third is not additive.
func release(n int) fstest.MapFS {
	files := fstest.MapFS{}
	for i, sql := range []string{
		"CREATE TABLE notes (text TEXT);",
		"ALTER TABLE notes ADD COLUMN author TEXT;",
		"DROP TABLE notes;\nINSERT INTO state_compatibility VALUES ('notes', 3);",
	}[:n] {
		files[fmt.Sprintf("migrations/%05d_step.sql", i+1)] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + sql)}
	}
	return files
}

func TestPreviousReleaseRunsUntilAChangeIsNotAdditive(t *testing.T) {
	ctx, db := t.Context(), statetest.NewHost(t).DB
	for _, n := range []int{1, 2, 1} {
		require.NoError(t, db.Migrate(ctx, "notes", release(n)))
		_, err := db.ExecContext(ctx, "INSERT INTO notes (text) VALUES ($1)", "hello")
		require.NoError(t, err)
	}
	require.NoError(t, db.Migrate(ctx, "notes", release(3)))
	err := db.Migrate(ctx, "notes", release(2))
	require.ErrorIs(t, err, state.ErrUnusable)
	assert.ErrorContains(t, err, "version 3, and this one knows up to 2: upgrade fresnel")
}

func TestProcessesMayMigrateOneFileAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd? #name%20", "state.db")
	var processes errgroup.Group
	for range 8 {
		db := statetest.Open(t, path)
		processes.Go(func() error { return db.Migrate(t.Context(), "notes", release(2)) })
	}
	require.NoError(t, processes.Wait())
	assert.FileExists(t, path)
}

func TestWhatIsNotADatabaseIsRefusedAndKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	const text = "These are somebody's notes, and not a database at all."
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	for _, url := range []string{path, t.TempDir()} {
		err := statetest.Open(t, url).Check(t.Context())
		require.ErrorIs(t, err, state.ErrUnusable)
		require.ErrorContains(t, err, url)
	}
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, text, string(kept))
}

func TestBadURLsAreExplainedWithoutTheirSecrets(t *testing.T) {
	for url, cause := range map[string]string{
		"":                                    "want the path of a SQLite file",
		"host=db password=secret":             "want the path of a SQLite file",
		"postgres:/u:secret@db/x":             "want the path of a SQLite file",
		"mysql://u:secret@db/x":               "found a mysql:// URL",
		"postgres://u:secret%@db/x":           "malformed",
		"postgres://u:secret@db/x?sslmode=on": "sslmode",
		"postgres://db/x?password=secret&connect_timeout=x": "connect_timeout",
	} {
		_, err := state.Open(url)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "secret")
	}
}
