package tablescmd

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/tables/monitor"
	"github.com/fresnel/fresnel/internal/tables/monitor/monitortest"
)

func run(state, line string) (string, error) {
	cmd, out := New(), new(strings.Builder)
	cmd.SilenceUsage = true
	cmd.SetOut(out)
	cmd.SetErr(io.Discard)
	cmd.SetArgs(append(strings.Fields(line), "--state", state))
	err := cmd.Execute()
	return out.String(), err
}

func TestCommands(t *testing.T) {
	rig := monitortest.New(t)
	rig.Exec("CREATE TABLE codes AS SELECT 1 AS code; CREATE TABLE drafts (code INT)")
	rig.Config.Schedule, rig.Clock = "together", rig.Clock.Add(time.Hour)
	rig.Config.Defaults.Metrics = []monitor.MetricRule{{Name: "row_count", Min: new(2.0)}, {Name: "total", SQL: "sum(price)"}}
	rig.Start()
	id := monitortest.Text(rig.Events[0].Attributes(), "alert.id")
	prints := func(line string) string {
		out, err := run(rig.State.String(), line)
		require.NoError(t, err)
		return out
	}
	assert.Equal(t, "source,status,tables\nshop,profiled,1\nshop,skipped,1\n", prints("status --format csv"))
	assert.Equal(t, `source,schema,name,status,measured_to,reason
shop,main,codes,profiled,2026-03-02T00:00:00Z,total: no such column: price
shop,main,drafts,skipped,,it has no rows
`, prints("list --format csv"))

	const header, summary = "id,opened,resolved,feedback,summary\n", `,"row_count of main.codes in shop was 1 at 2026-03-02T00:00:00Z, below the bound of 2"` + "\n"
	for _, feedback := range [][2]string{{"Expected", "expected"}, {"real", "real"}, {"none", ""}} {
		assert.Empty(t, prints("feedback "+strings.ToUpper(id)+" "+feedback[0]))
		assert.Equal(t, header+id+",2026-03-02T00:00:00Z,,"+feedback[1]+summary, prints("alerts --format csv"))
	}
	rig.Exec("INSERT INTO codes VALUES (2)")
	rig.Pass(monitortest.Day)
	assert.Equal(t, header, prints("alerts --format csv --resolved-within 1s"))
	assert.Equal(t, header+id+",2026-03-02T00:00:00Z,2026-03-03T00:00:00Z,"+summary, prints("alerts --format csv --resolved-within 36500d"))

	for line, want := range map[string]string{
		"":                              "say what to do",
		"feedback 0123 real":            `there is no alert "0123"`,
		"feedback " + id + " false":     `"false" is not a kind of feedback`,
		"alerts --resolved-within soon": `--resolved-within "soon"`,
	} {
		_, err := run(rig.State.String(), line)
		assert.ErrorContains(t, err, want)
	}
}

func TestStatusSaysWhyItMayBeEmpty(t *testing.T) {
	rig := monitortest.New(t)
	notes := func() string {
		cmd, stderr := New(), new(strings.Builder)
		cmd.SetOut(io.Discard)
		cmd.SetErr(stderr)
		cmd.SetArgs([]string{"status", "--state", rig.State.String()})
		require.NoError(t, cmd.Execute())
		return stderr.String()
	}
	assert.Contains(t, notes(), "its source could not be read")
	rig.Exec("CREATE TABLE codes AS SELECT 1 AS code")
	rig.Start()
	assert.Empty(t, notes())
}

func TestAnAbsentStateIsNotMade(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	_, err := run(path, "list")
	assert.ErrorContains(t, err, "there is no state database at "+path)
	assert.NoFileExists(t, path)
}
