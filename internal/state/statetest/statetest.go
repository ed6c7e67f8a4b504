// Package statetest gives a component's tests a state database.
package statetest

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"

	"github.com/fresnel/fresnel/internal/state"
)

// Host is a Collector whose one extension is the default state.
type Host struct {
	component.Component
	DB *state.Database
}

// NewHost opens a new SQLite database, until the test ends.
func NewHost(t testing.TB) Host { return Host{DB: Open(t, filepath.Join(t.TempDir(), "state.db"))} }

// Open opens a database until the test ends.
func Open(t testing.TB, url string) *state.Database {
	t.Helper()
	db, err := state.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// Database implements state.Provider.
func (h Host) Database() *state.Database { return h.DB }

// GetExtensions implements component.Host.
func (h Host) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{state.DefaultID: h}
}
