package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

// abandon leaves a spool that holds each line as an entry of its own.
func abandon(t *testing.T, lines ...string) *harness.Site {
	site := harness.NewSite(t)
	example := site.AllInOne("exporters::parquet::flush_interval: 1h", "processors::checksum::ledger::enabled: false", "service::pipelines::logs::processors: [checksum]")
	collector := example.Start()
	for _, line := range lines {
		site.Fresnel("send", "--to", example.Forward, site.Write("app.log", line))
	}
	assert.Contains(t, site.Fresnel("spool", "status"), "writer:   running")
	refused := site.Run(harness.Fresnel, "", "spool", "drain")
	assert.Equal(t, 2, refused.Status)
	assert.Contains(t, refused.Stderr, "in use by another writer")
	require.NoError(t, collector.Kill())
	return site
}

func TestSpoolOfADeadWriterIsRescued(t *testing.T) {
	t.Parallel()
	site := abandon(t, "one", "two")
	assert.Contains(t, site.Fresnel("spool", "status"), "writer:   none\nwaiting:  2 records (logs 2)")
	assert.Contains(t, site.Fresnel("spool", "drain"), "2 records (logs 2)")
	assert.Contains(t, site.Fresnel("spool", "status"), "waiting:  0 records")
	assert.Equal(t, 2, site.Count("logs WHERE id IS NOT NULL"))
}

func TestDamagedSpoolGivesStatus1AndKeepsTheRest(t *testing.T) {
	t.Parallel()
	site := abandon(t, "first line", "second line")
	segments, err := filepath.Glob(filepath.Join(site.Dir, "fresnel-data/spool/*.spool"))
	require.NoError(t, err)
	require.Len(t, segments, 1)
	require.NoError(t, os.WriteFile(segments[0], bytes.Replace([]byte(read(t, segments[0])), []byte("first"), []byte("worst"), 1), 0o600))

	for _, command := range []string{"status", "drain", "status"} {
		result := site.Run(harness.Fresnel, "", "spool", command)
		assert.Equal(t, 1, result.Status, command)
		assert.Regexp(t, filepath.Base(segments[0])+`: \d+ bytes at offset 0`, result.Stdout)
		assert.Empty(t, result.Stderr)
	}
	assert.Equal(t, "body\nsecond line\n", site.Fresnel("query", "--format", "csv", "SELECT body FROM logs"))
}
