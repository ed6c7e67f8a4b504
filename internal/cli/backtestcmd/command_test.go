package backtestcmd

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func backtest(input string, args ...string) ([]string, error) {
	var out strings.Builder
	cmd := New()
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(input))
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err := cmd.Execute()
	return strings.Fields(out.String()), err
}

// january is flat, but for a gap on the 18th and a missed load on the 20th and 21st.
func january() []string {
	var rows []string
	for day := 1; day <= 22; day++ {
		rows = append(rows, fmt.Sprintf("2026-01-%02d,100", day))
	}
	rows[17], rows[19], rows[20] = "2026-01-18,NaN", "2026-01-20,0", "2026-01-21,0"
	return rows
}

func TestBacktest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(january(), "\n")), 0o600))
	lines, err := backtest("", path)
	require.NoError(t, err)
	assert.Equal(t, []string{"timestamp,value,lower,upper,alert", "2026-01-01,100,,,false"}, lines[:2])
	assert.Equal(t, []string{
		"2026-01-18,,99,101,false",
		"2026-01-19,100,99,101,false",
		"2026-01-20,0,99,101,true",
		"2026-01-21,0,99,101,false",
		"2026-01-22,100,99,101,false",
	}, lines[18:])
}

func TestNewestFirstIsJudgedInTimeOrder(t *testing.T) {
	rows := january()
	want, err := backtest(strings.Join(rows, "\n"), "-")
	require.NoError(t, err)
	slices.Reverse(rows)
	slices.Reverse(want[1:])
	got, err := backtest(strings.Join(rows, "\n"), "-")
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestFlags(t *testing.T) {
	lines, err := backtest(strings.Join(january(), "\n"), "--side", "above", "-")
	require.NoError(t, err)
	assert.Equal(t, "2026-01-20,0,,101,false", lines[20])

	for _, flag := range []string{"--sensitivity", "--side", "--date-order", "--epoch", "--decimal", "--time-column", "--value-column"} {
		_, err := backtest(strings.Join(january(), "\n"), flag, "x", "-")
		assert.ErrorContains(t, err, flag)
	}
	_, err = backtest("")
	assert.ErrorContains(t, err, "give one CSV file")
}
