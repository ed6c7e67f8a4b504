package fluentforwardreceiver

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/fresnel/fresnel/internal/bytesize"
)

func loadConfig(t *testing.T, yaml, path string) (*Config, error) {
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	if path != "" {
		conf, err = conf.Sub(path)
		require.NoError(t, err)
	}
	cfg := defaultConfig()
	if err := conf.Unmarshal(cfg); err != nil {
		return nil, err
	}
	return cfg, confmap.Validate(cfg)
}

func TestReadmeExample(t *testing.T) {
	readme, err := os.ReadFile("README.md")
	require.NoError(t, err)
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(readme)
	require.NotNil(t, example)
	cfg, err := loadConfig(t, string(example[1]), "receivers::fluent_forward")
	require.NoError(t, err)
	assert.True(t, cfg.KubernetesMetadata)
	assert.True(t, cfg.TLS.HasValue())
	assert.Equal(t, "fresnel", cfg.Security.Get().SelfHostname)
}

func TestSettingsReplaceOnlyTheirOwnDefaults(t *testing.T) {
	cfg, err := loadConfig(t, "{body_keys: [msg], limits: {memory: 1GiB}}", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"msg"}, cfg.BodyKeys)
	assert.Equal(t, bytesize.GiB, cfg.Limits.Memory)
	assert.Equal(t, defaultConfig().Limits.MaxDepth, cfg.Limits.MaxDepth)
	assert.False(t, cfg.TLS.HasValue())
	assert.False(t, cfg.Security.HasValue())
}

func TestBadConfigs(t *testing.T) {
	for yaml, want := range map[string]string{
		"endpoint: localhost":          `endpoint: "localhost" is not HOST:PORT`,
		"endpoint: udp://localhost:1":  "is not HOST:PORT",
		"endpoint: unix://":            "is not HOST:PORT",
		"security: {}":                 "shared_key is empty",
		"security:":                    "shared_key is empty",
		"limits: {memory: 10}":         "memory is 10 B; it must be from 1.0 MiB",
		"limits: {memory: lots}":       "is not a size",
		"limits: {max_depth: 0}":       "max_depth is 0; it must be from 1 to 1000",
		"spill: {max_size: 1MiB}":      "spill::max_size is 1.0 MiB",
		"read_timeout: 0s":             "read_timeout is 0s",
		"partial_lines: {timeout: 0s}": "timeout is 0s",

		"security: {shared_key: k, users: [{username: ann}]}": `user "ann" needs both`,
	} {
		_, err := loadConfig(t, yaml, "")
		assert.ErrorContains(t, err, want, yaml)
	}
}
