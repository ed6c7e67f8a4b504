package harness

import (
	"math/rand/v2"
	"time"

	"github.com/stretchr/testify/require"
)

// Crash starts the collector and kills it under load, a number of times. The seed decides after
// how many acks, and how long after the last of them.
func (a Example) Crash(load *Load, kills int, seed uint64) {
	t := a.site.t
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	for round := range kills {
		if round%4 == 3 {
			// One more kill, aimed at the recovery from the one before.
			starting := a.Launch()
			require.NoError(t, starting.WaitFor("starting", func() bool { return starting.Log() != "" }))
			time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
			require.NoError(t, starting.Kill())
		}
		collector := a.Start()
		stop := load.Start(a.Forward)
		require.NoError(t, load.WaitAcks(collector, 1+random.IntN(60)))
		if round%5 == 0 {
			// On a slow machine, every kill could otherwise come before the first file.
			before := a.site.Count("logs")
			require.NoError(t, collector.WaitFor("writing a file", func() bool { return a.site.Count("logs") > before }))
		}
		time.Sleep(time.Duration(random.Int64N(int64(200 * time.Millisecond))))
		require.NoError(t, collector.Kill())
		_ = stop() // the kill breaks the connections
	}
}
