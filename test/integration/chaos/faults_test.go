//go:build integration

package chaos

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
)

// biteTime is how long a fault has to show an effect. One that shows none is only not counted as a bite.
const biteTime = 5 * time.Second

// place is where a fault strikes. A round has at most one in each, and strikes from the lake towards
// the sender, so that records still reach each place when its turn comes.
type place int

const (
	atWriter place = iota
	atBroker
	atGateway
	atAgent
)

// fault is one kind of trouble. strike says whether it was seen to hit records on their way.
type fault struct {
	name   string
	place  place
	slow   bool // its recovery waits for a JVM or a group's session, so it is drawn less often
	strike func(*fleet, blow) (bit bool, mend func())
}

var faults = []fault{
	{"writer: kill -9", atWriter, true, killWriter},
	{"writer: full disk", atWriter, false, fillWriter},
	{"writer: kill -9 on a full disk", atWriter, true, both(fillWriter, killWriter)},
	{"broker: kill -9", atBroker, true, killBroker},
	{"broker: stop", atBroker, true, stopBroker},
	{"broker: requests cut", atBroker, false, cutBroker(requests)},
	{"broker: replies cut", atBroker, false, cutBroker(replies)},
	{"gateway: kill -9", atGateway, false, killGateway},
	{"gateway: requests cut", atGateway, false, cutGateway(requests)},
	{"gateway: replies cut", atGateway, false, cutGateway(replies)},
	{"agent: kill -9", atAgent, false, killAgent},
	{"agent: stop", atAgent, false, stopAgent},
	{"agent: full disk", atAgent, false, fillAgent},
	{"agent: kill -9 on a full disk", atAgent, false, both(fillAgent, killAgent)},
	{"agent: requests cut", atAgent, false, cutAgent(requests)},
	{"agent: replies cut", atAgent, false, cutAgent(replies)},
}

// both needs only the kill's mend, since a file size limit ends with its process. The bite is the
// full disk's: it may leave nothing in a spool for the kill to catch.
func both(fill, kill func(*fleet, blow) (bool, func())) func(*fleet, blow) (bool, func()) {
	return func(f *fleet, b blow) (bool, func()) {
		bit, _ := fill(f, b)
		_, mend := kill(f, b)
		return bit, mend
	}
}

// kill bites if it leaves records in the spool.
func (f *fleet) kill(victim node) (bit bool, mend func()) {
	require.NoError(f.t, victim.Kill())
	return slices.ContainsFunc(f.glob(victim.spool), func(segment string) bool {
		info, err := os.Stat(segment)
		require.NoError(f.t, err)
		return info.Size() > 0
	}), func() { victim.Start() }
}

func killWriter(f *fleet, b blow) (bool, func()) { return f.kill(f.writers[b.writer]) }

func killAgent(f *fleet, _ blow) (bool, func()) {
	f.killed = append(f.killed, true)
	return f.kill(f.agent)
}

// stopAgent closes a stream while frames arrive, which must leave none of its records unconfirmed.
func stopAgent(f *fleet, _ blow) (bool, func()) {
	f.killed = append(f.killed, false)
	rose := watch(f.load.Unacked)
	require.NoError(f.t, f.agent.Stop())
	return rose(biteTime), func() { f.agent.Start() }
}

func (f *fleet) agentRetries() counter { return metric(f.agent.Tier, "otelcol_spool_retries") }

func killGateway(f *fleet, _ blow) (bool, func()) {
	rose := watch(f.agentRetries())
	require.NoError(f.t, f.tiers.Gateway.Kill())
	return rose(biteTime), func() { f.tiers.Gateway.Start() }
}

// endBroker bites if clients are turned away, and records pile up in the agent.
func (f *fleet) endBroker(end func() error) (bool, func()) {
	const pile = 512 << 10 // more than a healthy agent holds under this load
	require.NoError(f.t, end())
	piles := func() int { return f.agent.Queued() / pile }
	return watch(f.toBroker.refusals, piles)(biteTime), func() { require.NoError(f.t, f.broker.Start()) }
}

func killBroker(f *fleet, _ blow) (bool, func()) { return f.endBroker(f.broker.Kill) }

func stopBroker(f *fleet, _ blow) (bool, func()) { return f.endBroker(f.broker.Stop) }

// cut bites if bytes were lost, and a client noticed.
func cut(p *proxy, way direction, b blow, noticed counter) (bool, func()) {
	rose := watch(noticed)
	p.lose(way)
	time.Sleep(b.loss)
	return p.cut() > 0 && rose(biteTime), p.mend
}

func cutBroker(way direction) func(*fleet, blow) (bool, func()) {
	return func(f *fleet, b blow) (bool, func()) { return cut(f.toBroker, way, b, f.toBroker.refusals) }
}

func cutGateway(way direction) func(*fleet, blow) (bool, func()) {
	return func(f *fleet, b blow) (bool, func()) { return cut(f.toGateway, way, b, f.agentRetries()) }
}

func cutAgent(way direction) func(*fleet, blow) (bool, func()) {
	return func(f *fleet, b blow) (bool, func()) { return cut(f.toAgent, way, b, f.load.Unacked) }
}

// fill has the kernel cut short every write to a file past its first bytes, and refuse the rest with
// EFBIG. Unlike a small file system, that takes no privilege.
func (f *fleet) fill(victim node, b blow, refusals ...counter) (bool, func()) {
	limit := func(size string) {
		printed, err := exec.Command("prlimit", "--pid", strconv.Itoa(victim.PID()), "--fsize="+size+":").CombinedOutput()
		require.NoError(f.t, err, "%s", printed)
	}
	rose := watch(refusals...)
	limit(strconv.Itoa(b.room))
	return rose(biteTime), func() { limit("unlimited") }
}

func fillAgent(f *fleet, b blow) (bool, func()) {
	return f.fill(f.agent, b, metric(f.agent.Tier, "otelcol_fluent_forward_retries"))
}

// fillWriter bites only if both the spool and the lake refuse.
func fillWriter(f *fleet, b blow) (bool, func()) {
	writer := f.writers[b.writer]
	writer.Until("holding records for the lake", func() bool { return writer.Metric("otelcol_parquet_spool_size") > 0 })
	return f.fill(writer, b, metric(writer.Tier, "otelcol_kafka_receiver_retries"), metric(writer.Tier, "otelcol_parquet_store_failures"))
}
