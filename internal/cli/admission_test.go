package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func TestADefinedAdmissionIsStartedOnce(t *testing.T) {
	for config, want := range map[string][]any{
		"{extensions: {admission: , admission/b: {}, pprof: }, service: {extensions: [state]}}": {"state", "admission", "admission/b"},
		"{extensions: {admission: {}}, service: {extensions: []}}":                              {"admission"},
		"{extensions: {admission: {}}, service: {extensions: [admission, state]}}":              {"admission", "state"},
		"{extensions: {state: {}}, service: {extensions: [state]}}":                             {"state"},
	} {
		retrieved, err := confmap.NewRetrievedFromYAML([]byte(config))
		require.NoError(t, err)
		conf, err := retrieved.AsConf()
		require.NoError(t, err)
		require.NoError(t, keepAdmission{}.Convert(t.Context(), conf))
		assert.Equal(t, want, conf.Get("service::extensions"), config)
	}
}
