package main

import (
	"fmt"
	"math"
)

const mib = 1 << 20

// A container is a size in MiB. It stands in for a cgroup, which takes privileges to make.
type container int

const small container = 512

// under is a command that runs another with the GOMEMLIMIT that it would take from the cgroup. The kernel's cap on
// writable mappings is twice the size, as it also counts threads' stacks, and pages that Go has given back.
func (c container) under() []string {
	return []string{"prlimit", fmt.Sprint("--data=", 2*c*mib), "--core=0", "env", fmt.Sprintf("GOMEMLIMIT=%dMiB", c*4/5)}
}

// try reports the peak memory of one trial of a limit. A failure is a miss, so that one run shows them all.
func (b bench) try(name string, c container, run func() (usage, error)) {
	if b.only != nil && !b.only.MatchString(name) {
		return
	}
	used, err := run()
	f := figure{"peak RssAnon, MiB", float64(used.peakKiB) / 1024, float64(c), fmt.Sprintf("%s; %.1f s of CPU", name, used.cpu.Seconds())}
	if err != nil {
		f.value, f.detail = math.NaN(), fmt.Sprintf("%s: %v", name, err)
	}
	b.report(f)
}

func (b bench) runIn(c container, t trial) (usage, error) {
	t.binary, t.under, t.watchMemory = b.fresnel, c.under(), true
	return t.run(b.workload)
}
