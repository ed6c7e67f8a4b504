package e2e

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"

	"github.com/fresnel/fresnel/test/harness"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// The builder runs without fetching modules, so nothing else notices when a manifest is stale.
func TestManifestVersionsAreThoseOfGoMod(t *testing.T) {
	t.Parallel()
	goMod, err := modfile.Parse("go.mod", []byte(read(t, harness.InRepository(t, "go.mod"))), nil)
	require.NoError(t, err)
	assert.Empty(t, goMod.Replace, "a replace directive would not reach other people's builds")
	versions := map[string]string{goMod.Module.Mod.Path: "v0.0.0"}
	for _, required := range goMod.Require {
		versions[required.Mod.Path] = required.Mod.Version
	}
	for _, manifest := range []string{"builder-config.yaml", "distro/fresnel-agent/builder-config.yaml"} {
		modules := regexp.MustCompile(`gomod: (\S+) ([^\s,}]+)`).FindAllStringSubmatch(read(t, harness.InRepository(t, manifest)), -1)
		require.NotEmpty(t, modules, manifest)
		for _, module := range modules {
			assert.Equal(t, versions[module[1]], module[2], "%s in %s", module[1], manifest)
		}
	}
}
