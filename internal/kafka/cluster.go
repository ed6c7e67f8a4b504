package kafka

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"go.opentelemetry.io/collector/component"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/memory"
)

// capDecompression bounds one batch, which takes twice its size to read. sarama has only a setting for the whole process.
var capDecompression = sync.OnceFunc(func() { sarama.MaxDecompressedBatchSize = int32(memory.Budget(256*bytesize.MiB, 2)) })

// Cluster makes clients for one cluster, and can cut all their connections at once. That is the only
// way to end a sarama call early.
type Cluster struct {
	brokers  []string
	template sarama.Config
	alive    context.Context
	cut      context.CancelFunc
}

// NewCluster loads the certificates and finds the token source. It connects to nothing.
func NewCluster(ctx context.Context, cfg *ClientConfig, extensions map[component.ID]component.Component) (*Cluster, error) {
	capDecompression()
	conf := sarama.NewConfig()
	var err error
	if conf.Version, err = cfg.Version(); err != nil {
		return nil, err
	}
	conf.ClientID, conf.RackID = cfg.ClientID, cfg.RackID
	conf.Metadata.Full = false // which also keeps a new client from connecting
	conf.Metadata.AllowAutoTopicCreation = false
	conf.Metadata.RefreshFrequency = cfg.Metadata.RefreshInterval
	conf.Metadata.Retry.Max, conf.Metadata.Retry.Backoff = cfg.Metadata.Retry.Max, cfg.Metadata.Retry.Backoff
	if cfg.TLS != nil {
		if conf.Net.TLS.Config, err = cfg.TLS.LoadTLSConfig(ctx); err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
		conf.Net.TLS.Enable = conf.Net.TLS.Config != nil
	}
	alive, cut := context.WithCancel(context.Background())
	conf.Net.Proxy.Enable, conf.Net.Proxy.Dialer = true, &dialer{alive: alive, timeout: cfg.DialTimeout}
	conf.Metadata.Retry.BackoffFunc = func(int, int) time.Duration {
		if alive.Err() != nil {
			return 0 // a shutdown waits for these retries
		}
		return cfg.Metadata.Retry.Backoff
	}
	if cfg.Auth.SASL != nil {
		if err := setSASL(alive, conf, cfg.Auth.SASL, extensions); err != nil {
			cut()
			return nil, err
		}
	}
	return &Cluster{brokers: cfg.Brokers, template: *conf, alive: alive, cut: cut}, nil
}

// NewClient gives a client, with the settings that tune adds. It connects when it is first used.
func (c *Cluster) NewClient(tune func(*sarama.Config)) (sarama.Client, error) {
	conf := c.template
	conf.MetricRegistry = sarama.NewConfig().MetricRegistry // a client empties its registry when it closes
	tune(&conf)
	client, err := sarama.NewClient(c.brokers, &conf)
	if err != nil {
		return nil, err
	}
	return tolerant{client}, nil
}

// Cut breaks every connection for good.
func (c *Cluster) Cut() { c.cut() }

// IsCut reports whether retries have become pointless.
func (c *Cluster) IsCut() bool { return c.alive.Err() != nil }

type dialer struct {
	alive   context.Context
	timeout time.Duration
}

func (d *dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: d.timeout}).DialContext(d.alive, network, address)
	if err != nil {
		return nil, err
	}
	return &cuttable{Conn: conn, forget: context.AfterFunc(d.alive, func() { _ = conn.Close() })}, nil
}

type cuttable struct {
	net.Conn
	forget func() bool
}

func (c *cuttable) Close() error {
	c.forget()
	return c.Conn.Close()
}
