package e2e

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

func TestErrorsExitWithStatus2(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	typo := site.Write("typo.yaml", "receivers: {fluent_forwrd: {}}")
	for cause, args := range map[string][]string{
		"frobnicate":                 {"frobnicate"},
		"absent.yaml":                {"--config", "absent.yaml"},
		"fluent_forwrd":              {"validate", "--config", typo},
		"absent.log":                 {"send", "--to", site.Endpoint(), "absent.log"},
		"one quoted argument":        {"query", "SELECT", "1"},
		"there is no lake at":        {"query", "FROM logs"},
		"is a file":                  {"query", "--lake", typo, "FROM logs"},
		"ftp://":                     {"query", "--lake", "ftp://lake", "FROM logs"},
		`--format "xml"`:             {"query", "--format", "xml", "FROM logs"},
		"is ambiguous":               {"query", "--since", "03/04/2026", "FROM logs"},
		"not a size":                 {"query", "--cache-size", "lots", "FROM logs"},
		"no lake at":                 {"audit"},
		"Usage: fresnel schema show": {"schema", "show"},
		`--settle "10" is not`:       {"audit", "--settle", "10"},
		"hmac needs --keys":          {"audit", "--require", "hmac"},
		"want hmac":                  {"audit", "--require", "xxh3"},
		"a file of keys":             {"audit", "--keys", "absent.yaml"},
		"only one SELECT":            {"query", "--lake", ".", "DROP VIEW logs"},
		`Invalid Input Error: \x1b`:  {"query", "--lake", ".", "SELECT error(chr(27))"},
	} {
		result := site.Run(harness.Fresnel, "", args...)
		assert.Equal(t, 2, result.Status, args)
		assert.Contains(t, result.Stderr, cause, args)
		assert.Empty(t, result.Stdout, args)
	}
	assert.Equal(t, 2, site.Run(harness.Agent, "", "validate", "--config", typo).Status)
}

func TestEmptyLakeGivesANoteAndEmptyTables(t *testing.T) {
	t.Parallel()
	result := harness.NewSite(t).Run(harness.Fresnel, "FROM logs, events, spans, metrics;\n", "query", "--lake", ".", "--format", "json", "-")
	assert.Zero(t, result.Status)
	assert.Equal(t, "[]\n", result.Stdout)
	assert.Contains(t, result.Stderr, "check --lake")
}

func TestEndlessQueryEndsCleanly(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		interrupt bool
		status    int
		stderr    string
	}{
		"on Ctrl-C":              {interrupt: true, status: 2, stderr: "interrupted"},
		"when its reader leaves": {},
	} {
		t.Run(name, func(t *testing.T) {
			site, scratch := harness.NewSite(t), t.TempDir()
			site.Env = append(site.Env, "TMPDIR="+scratch)
			ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
			defer cancel()
			cmd := site.Command(ctx, harness.Fresnel, "query", "--lake", ".", "--format", "csv", "FROM range(1000000000000000)")
			var stderr strings.Builder
			cmd.Stderr = &stderr
			rows, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			_, err = bufio.NewReader(rows).ReadString('\n')
			require.NoError(t, err)

			if c.interrupt {
				require.NoError(t, cmd.Process.Signal(os.Interrupt))
				_, err = io.Copy(io.Discard, rows)
			} else {
				err = rows.Close()
			}
			require.NoError(t, err)
			_ = cmd.Wait() // the status is checked below
			assert.Equal(t, c.status, cmd.ProcessState.ExitCode(), stderr.String())
			assert.Contains(t, stderr.String(), c.stderr)
			left, err := os.ReadDir(scratch)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}
