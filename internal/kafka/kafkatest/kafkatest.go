// Package kafkatest gives tests a kfake cluster, and franz-go to write and read it, so that the
// product's own client never checks itself.
package kafkatest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Patience ends a hung test. It is never a claim about speed.
const Patience = time.Minute

// Cluster listens on loopback until its test ends.
type Cluster struct {
	*kfake.Cluster
	// Options are added to each client, for a cluster that wants SASL or TLS.
	Options []kgo.Opt

	t testing.TB
}

// New starts a cluster, of one broker unless the options say otherwise.
func New(t testing.TB, options ...kfake.Opt) *Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return &Cluster{Cluster: cluster, t: t}
}

// Address is the first broker's host:port.
func (c *Cluster) Address() string { return c.ListenAddrs()[0] }

// Client gives a client that is closed when the test ends.
func (c *Cluster) Client(options ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	client, err := kgo.NewClient(append(append(options, c.Options...), kgo.SeedBrokers(c.Address()))...)
	require.NoError(c.t, err)
	c.t.Cleanup(client.Close)
	return client
}

// Produce writes each record to the partition that it names.
func (c *Cluster) Produce(records ...*kgo.Record) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	defer cancel()
	client := c.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(64<<20))
	require.NoError(c.t, client.ProduceSync(ctx, records...).FirstErr())
}

// Size is the number of messages that a topic has been given.
func (c *Cluster) Size(topic string) (messages int) {
	for _, partition := range c.PartitionInfos(topic) {
		messages += int(partition.HighWatermark)
	}
	return messages
}

// Read gives every message that a topic holds now.
func (c *Cluster) Read(topic string) (records []*kgo.Record) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	defer cancel()
	client := c.Client(kgo.ConsumeTopics(topic))
	defer client.Close()
	for size := c.Size(topic); len(records) < size; {
		fetches := client.PollFetches(ctx)
		require.NoError(c.t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}
