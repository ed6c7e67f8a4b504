package harness

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
)

// The names that the shipped gateway and writer use in Kafka.
const (
	WritersGroup = "fresnel-writers"
	LogsTopic    = "fresnel_logs"
	SpansTopic   = "otlp_spans"
	MetricsTopic = "otlp_metrics"
)

// Tiers is the shipped agent, gateway and writers, side by side in one site on free ports.
// None runs until it is started.
type Tiers struct {
	Forward, GRPC, HTTP string // where the agent listens
	GatewayEndpoint     string // where the gateway listens

	Agent, Gateway *Tier

	site    *Site
	moved   map[string]string // by the shipped port; shared, so that two examples on one port still collide
	writers int
}

// Tier is one collector. Its ports and data outlive a restart.
type Tier struct {
	*Process // the latest

	site    *Site
	binary  string
	configs []string
	metrics string
}

// Tiers copies the examples into the site, with a broker's host:port in place of the shipped one.
// To put a proxy between two tiers, give its address to SendTo or UseBroker.
func (s *Site) Tiers(broker string) *Tiers {
	s.t.Helper()
	t := &Tiers{site: s, moved: map[string]string{"9092": broker}}
	t.Agent, t.Gateway = t.tier(Agent, "agent.yaml", "agent.yaml"), t.tier(Fresnel, "gateway.yaml", "gateway.yaml")
	t.Forward, t.GRPC, t.HTTP, t.GatewayEndpoint = t.moved["24224"], t.moved["4317"], t.moved["4318"], t.moved["14317"]
	return t
}

// NewWriter adds a writer to the group. It writes its files sooner than the shipped one.
func (t *Tiers) NewWriter() *Tier {
	t.site.t.Helper()
	t.writers++
	own := []string{"flush_interval: 30s", "flush_interval: 200ms"}
	if t.writers > 1 {
		delete(t.moved, "8890")
		own = append(own, "fresnel-data/writer/", fmt.Sprintf("fresnel-data/writer-%d/", t.writers))
	}
	return t.tier(Fresnel, "writer.yaml", fmt.Sprintf("writer-%d.yaml", t.writers), own...)
}

var shippedAddress = regexp.MustCompile(`localhost(:|, port: )(\d+)`)

func (t *Tiers) tier(binary, example, name string, oldAndNew ...string) *Tier {
	s := t.site
	s.t.Helper()
	shipped, err := os.ReadFile(InRepository(s.t, "examples/"+example))
	require.NoError(s.t, err)
	tier := &Tier{site: s, binary: binary}
	config := shippedAddress.ReplaceAllStringFunc(string(shipped), func(address string) string {
		parts := shippedAddress.FindStringSubmatch(address)
		separator, shippedPort := parts[1], parts[2]
		if t.moved[shippedPort] == "" {
			t.moved[shippedPort] = s.Endpoint()
		}
		if separator != ":" {
			tier.metrics = t.moved[shippedPort]
		}
		host, port, _ := net.SplitHostPort(t.moved[shippedPort])
		return host + separator + port
	})
	require.NotEmpty(s.t, tier.metrics, "%s must name the port of its own metrics", example)
	tier.configs = []string{s.Write(name, strings.NewReplacer(oldAndNew...).Replace(config))}
	return tier
}

// Set merges YAML over the config, from the next start on.
func (t *Tier) Set(overrides ...string) *Tier {
	for _, override := range overrides {
		t.configs = append(t.configs, "yaml:"+override)
	}
	return t
}

// SendTo gives an agent another address for its gateway.
func (t *Tier) SendTo(endpoint string) *Tier {
	return t.Set("exporters::otlp_grpc::endpoint: " + endpoint)
}

// SetKafka merges YAML over the settings of a gateway's exporter or a writer's receiver.
func (t *Tier) SetKafka(settings string) *Tier {
	if strings.HasSuffix(t.configs[0], "gateway.yaml") {
		return t.Set("exporters::kafka: " + settings)
	}
	return t.Set("receivers::kafka: " + settings)
}

// UseBroker gives a gateway or a writer another address for Kafka.
func (t *Tier) UseBroker(address string) *Tier {
	return t.SetKafka(fmt.Sprintf("{brokers: [%q]}", address))
}

// ConfigFlags gives this collector's config to a command.
func (t *Tier) ConfigFlags() []string { return configFlags(t.configs) }

// Launch starts the collector without waiting for it.
func (t *Tier) Launch() *Tier {
	t.site.t.Helper()
	t.Process = t.site.launch(t.binary, t.configs)
	return t
}

// Start starts the collector, or starts it again, and waits until it is ready.
func (t *Tier) Start() *Tier {
	t.site.t.Helper()
	require.NoError(t.site.t, t.Launch().WaitReady())
	return t
}

// Metric is one of the collector's own metrics, counted since its latest start.
func (t *Tier) Metric(name string, labels ...string) int {
	t.site.t.Helper()
	value, err := Metric(t.metrics, name, labels...)
	require.NoError(t.site.t, err)
	return int(value)
}

// Until fails the test unless done comes true while the collector runs.
func (t *Tier) Until(what string, done func() bool) {
	t.site.t.Helper()
	require.NoError(t.site.t, t.WaitFor(what, done))
}

// Queued is the number of bytes that an agent holds for its gateway.
func (t *Tier) Queued() int {
	t.site.t.Helper()
	return t.Metric("otelcol_spool_size")
}

// CheckSeals checks that each copy of a log record in the lake has a seal, and that no writer found one broken.
func (t *Tiers) CheckSeals() {
	t.site.t.Helper()
	require.Zero(t.site.t, t.site.Count("logs WHERE id IS NULL OR checksum IS NULL OR attr('fresnel.integrity') IS NOT NULL", "--raw"))
}
