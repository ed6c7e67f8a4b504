package stateextension

import (
	"net"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/fresnel/fresnel/extension/stateextension/internal/metadata"
	"github.com/fresnel/fresnel/internal/state"
)

func start(t *testing.T, url string) (*observer.ObservedLogs, error) {
	set := extensiontest.NewNopSettings(metadata.Type)
	core, logs := observer.New(zap.WarnLevel)
	set.Logger = zap.New(core)
	e, err := NewFactory().Create(t.Context(), set, &Config{URL: configopaque.String(url)})
	require.NoError(t, err)
	require.Implements(t, (*state.Provider)(nil), e)
	defer func() { require.NoError(t, e.Shutdown(t.Context())) }()
	return logs, e.Start(t.Context(), componenttest.NewNopHost())
}

func TestStartMakesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "state.db")
	logs, err := start(t, path)
	require.NoError(t, err)
	assert.FileExists(t, path)
	assert.Zero(t, logs.Len())
}

func TestUnusableDatabaseStopsTheStart(t *testing.T) {
	_, err := start(t, t.TempDir())
	require.ErrorIs(t, err, state.ErrUnusable)
}

func TestDatabaseThatIsDownDoesNot(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer server.Close()
	go func() {
		for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
			_ = conn.Close()
		}
	}()
	logs, err := start(t, "postgres://fresnel:secret@"+server.Addr().String()+"/state")
	require.NoError(t, err)
	require.Equal(t, 1, logs.Len())
	assert.Contains(t, logs.All()[0].ContextMap()["error"], "is not available")
	assert.NotContains(t, logs.All()[0].ContextMap()["error"], "secret")
}
