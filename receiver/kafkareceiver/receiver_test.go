package kafkareceiver

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
)

// outage gives a switch that makes the broker drop each connection at its next request.
func (b *broker) outage() *atomic.Bool {
	var away atomic.Bool
	b.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		if !away.Load() {
			return nil, nil, false
		}
		b.KeepControl()
		return nil, errors.New("away"), true
	})
	return &away
}

func TestItStartsWithoutTheBrokerAndOutlivesAnOutage(t *testing.T) {
	b := newBroker(t, 1)
	b.send(0, "a")
	away := b.outage()
	away.Store(true)
	r := b.rig(asText).start()
	r.awaitLog(troubleJoining)
	away.Store(false)
	b.awaitCommit(0, 1)
	r.awaitStatus(componentstatus.StatusOK)

	away.Store(true)
	r.awaitStatus(componentstatus.StatusRecoverableError)
	eventually(t, "the session has ended", func() bool { return r.partitions() == 0 })
	away.Store(false)
	b.send(0, "b")
	assert.Equal(t, []string{"a", "b"}, r.await(2))
	r.awaitStatus(componentstatus.StatusOK)
}

func TestAStopWithTheBrokerAwayLosesNothing(t *testing.T) {
	b := newBroker(t, 1)
	b.send(0, "a")
	away := b.outage()
	r := b.rig(asText + "autocommit: {interval: 1h}").start()
	r.await(1)
	away.Store(true)
	r.stop()
	away.Store(false)
	assert.EqualValues(t, -1, b.committed(0), "so the message will come again")
}

func TestAStopEndsWithItsContextWhileTheBrokerHangs(t *testing.T) {
	b := newBroker(t, 1)
	asked := make(chan struct{})
	b.ControlKey(kmsg.JoinGroup.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		close(asked)
		return nil, nil, true // which is never answered
	})
	r := b.rig("")
	c, err := NewFactory().CreateLogs(t.Context(), r.set, r.cfg, consumertest.NewNop())
	require.NoError(t, err)
	require.NoError(t, c.Start(t.Context(), r))
	<-asked
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, c.Shutdown(ctx))
	require.NoError(t, c.Shutdown(t.Context()), "a second stop is harmless, and finds everything ended")
}

func TestAStopLetsTheBatchInFlightEndAndCommitsIt(t *testing.T) {
	b := newBroker(t, 2)
	b.send(0, `"good"`, `{bad`)
	r := b.rig("logs: {encoding: json}\nbatch: {max_messages: 2, timeout: 1h}")
	entered, release := make(chan struct{}), make(chan struct{})
	r.decide = func(ctx context.Context, bodies []string) error {
		if len(bodies) > 0 {
			close(entered)
			<-release
		}
		return ctx.Err()
	}
	r.start()
	<-entered
	eventually(t, "both partitions are claimed", func() bool { return r.partitions() == 2 })
	go r.stop()
	eventually(t, "the idle partition is given up", func() bool { return r.partitions() == 1 })
	close(release)
	r.stop()
	assert.Equal(t, []string{"good"}, r.bodies())
	assert.Len(t, r.events(), 1)
	assert.EqualValues(t, 2, b.committed(0))
}

func TestAStopGivesUpOnACallAndCommitsNothingOfIt(t *testing.T) {
	for name, call := range map[string]func(call, test context.Context) error{
		"that ends when cancelled": func(call, _ context.Context) error { <-call.Done(); return call.Err() },
		"that then refuses for good": func(call, _ context.Context) error {
			<-call.Done()
			return consumererror.NewPermanent(call.Err())
		},
		"that never ends": func(_, test context.Context) error { <-test.Done(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBroker(t, 1)
			b.send(0, "a")
			r, entered := b.rig(asText+"shutdown_timeout: 10ms"), make(chan struct{})
			r.decide = func(ctx context.Context, _ []string) error {
				close(entered)
				return call(ctx, t.Context())
			}
			r.start()
			<-entered
			r.stop()
			assert.Empty(t, r.letters())
			assert.Equal(t, []string{"a"}, b.rig(asText).start().await(1))
		})
	}
}

func TestSASLAndAWrongPasswordThatStaysOutOfTheLog(t *testing.T) {
	b := newBroker(t, 1, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "writer", "right-secret"))
	b.Options = []kgo.Opt{kgo.SASL(scram.Auth{User: "writer", Pass: "right-secret"}.AsSha256Mechanism())}
	b.send(0, "a")
	const auth = asText + "auth: {sasl: {mechanism: SCRAM-SHA-256, username: writer, password: "
	wrong := b.rig(auth + "wrong-secret}}").start()
	wrong.awaitLog(troubleJoining)
	wrong.stop()
	assert.NotContains(t, wrong.logged(), "secret")
	assert.Equal(t, []string{"a"}, b.rig(auth+"right-secret}}").start().await(1))
}

func TestAStartFailsOnFilesThatCannotBeRead(t *testing.T) {
	const avro = "logs: {encoding: avro}\n"
	for yaml, want := range map[string]string{
		"tls: {ca_file: no-such.pem}": "tls: ",
		avro + "schema_registry: {url: 'https://127.0.0.1:1', tls: {ca_file: no-such.pem}}": "schema_registry::tls: ",
		avro + "schema_registry: {url: 'http://127.0.0.1:1'}\nreader_schema: no-such.avsc":  "reader_schema: open no-such.avsc",
		avro + "schema_registry: {url: 'http://127.0.0.1:1'}\nreader_schema: metadata.yaml": "reader_schema: ",
	} {
		r := newRig(t, "127.0.0.1:1", yaml)
		c, err := NewFactory().CreateLogs(t.Context(), r.set, r.cfg, consumertest.NewNop())
		require.NoError(t, err)
		assert.ErrorContains(t, c.Start(t.Context(), r), want)
		assert.NoError(t, c.Shutdown(t.Context()))
	}
}
