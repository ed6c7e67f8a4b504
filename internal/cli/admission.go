package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

// keepAdmission starts each admission extension that is defined. A config that is merged over an example, and
// lists its own extensions, replaces the example's list, and the otlp receiver would then lack its middleware.
type keepAdmission struct{}

func newKeepAdmission(confmap.ConverterSettings) confmap.Converter { return keepAdmission{} }

func (keepAdmission) Convert(_ context.Context, conf *confmap.Conf) error {
	defined, _ := conf.Get("extensions").(map[string]any) // the Collector says what is malformed
	listed, isList := conf.Get("service::extensions").([]any)
	for _, id := range slices.Sorted(maps.Keys(defined)) {
		if kind, _, _ := strings.Cut(id, "/"); isList && kind == "admission" && !slices.Contains(listed, any(id)) {
			listed = append(listed, id)
			if err := conf.Merge(confmap.NewFromStringMap(map[string]any{"service::extensions": listed})); err != nil {
				return err
			}
		}
	}
	return nil
}
