package e2e

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

var crashSeed = flag.Uint64("crash-seed", 1, "decides the moments at which the crash test kills the collector")

func TestAckedRecordsSurviveKill9(t *testing.T) {
	t.Parallel()
	site := harness.NewSite(t)
	example := site.AllInOne(quickFlush)
	var load harness.Load
	example.Crash(&load, 20, *crashSeed)

	require.NoError(t, example.Start().Stop())
	load.CheckStored(site)
}
