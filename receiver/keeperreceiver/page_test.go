package keeperreceiver

import (
	"math"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
)

// Choosing lines must give what parsing the whole page would.
func FuzzReadFigures(f *testing.F) {
	f.Add("up 1\notelcol_kafka_receiver_offset_lag{topic=\"a\"} 3\n {\"otelcol_kafka_receiver_offset_lag\",topic=\"b\"} 4\n")
	f.Add("# HELP otelcol_spool_size Bytes.\notelcol_spool_size_bytes 1\notelcol_spool_capacity_bytes 2\n")
	f.Fuzz(func(t *testing.T, page string) {
		got, err := readFigures(strings.NewReader(page))
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, malformed := parser.TextToMetricFamilies(strings.NewReader(page))
		// A histogram's type would hide its values from the library.
		if malformed != nil || len(page) >= longestSeries || strings.Contains(page, "TYPE") {
			return
		}
		require.NoError(t, err)
		var lag, scale float64
		for name, family := range families {
			for _, m := range family.GetMetric() {
				if string(shortName([]byte(name))) == "kafka_receiver_offset_lag" {
					lag, scale = lag+valueOf(m), scale+math.Abs(valueOf(m))
				}
			}
		}
		if scale < math.MaxFloat64 {
			require.InDelta(t, lag, got.lag, scale/1e9)
		}
	})
}
