package keeperreceiver

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// fault is a kind of thing that a collector counts, and should have none of.
type fault int

const (
	refusedFault fault = iota
	droppedFault
	checksumFault
	storeFault
	faultKinds
)

var faultNames = [faultKinds]string{"refused", "dropped", "checksum", "store"}

// counters are by their names after otelcol_. Where outcomes are given, only those count.
var counters = map[string]struct {
	kind     fault
	outcomes []string
}{
	"receiver_refused_log_records":   {kind: refusedFault},
	"receiver_refused_spans":         {kind: refusedFault},
	"receiver_refused_metric_points": {kind: refusedFault},
	"fluent_forward_refusals":        {kind: refusedFault},
	"fluent_forward_dropped_records": {kind: droppedFault},
	"kafka_exporter_dead_letters":    {kind: droppedFault},
	"kafka_receiver_dead_letters":    {kind: droppedFault},
	"spool_damaged":                  {kind: droppedFault},
	"parquet_spool_damaged":          {kind: droppedFault},
	"spool_items":                    {droppedFault, []string{"dead_letter"}},
	"checksum_records":               {checksumFault, []string{"altered", "malformed", "unknown_key", "not_hmac"}},
	"parquet_store_failures":         {kind: storeFault},
}

// figures are what Keeper takes from one collector's metrics.
type figures struct {
	fill   float64 // of its fullest spool
	lag    float64
	faults [faultKinds]float64 // since it started
	uptime float64             // in seconds, or 0 if it does not say
}

const (
	// longestSeries bounds a line that is parsed, and about what is parsed at once.
	longestSeries = 8 << 10
	mostSpools    = 1000
)

// tally adds up a page as it comes, since thousands may be on their way at once.
type tally struct {
	figures
	spools map[spoolKey]spoolFill
}

type spoolKey struct {
	kind   string
	labels model.Fingerprint
}

type spoolFill struct{ size, capacity float64 }

// gauges are the other series that count, by their names after otelcol_.
var gauges = map[string]func(*tally, *dto.Metric){
	"process_uptime":            func(t *tally, m *dto.Metric) { t.uptime = valueOf(m) },
	"kafka_receiver_offset_lag": func(t *tally, m *dto.Metric) { t.lag += valueOf(m) },
	"spool_size":                func(t *tally, m *dto.Metric) { t.noteSpool("spool", m, spoolFill{size: valueOf(m)}) },
	"spool_capacity":            func(t *tally, m *dto.Metric) { t.noteSpool("spool", m, spoolFill{capacity: valueOf(m)}) },
	"parquet_spool_size":        func(t *tally, m *dto.Metric) { t.noteSpool("parquet", m, spoolFill{size: valueOf(m)}) },
	"parquet_spool_capacity":    func(t *tally, m *dto.Metric) { t.noteSpool("parquet", m, spoolFill{capacity: valueOf(m)}) },
}

func (t *tally) noteSpool(kind string, m *dto.Metric, part spoolFill) {
	key := spoolKey{kind, labelsOf(m)}
	known := t.spools[key]
	t.spools[key] = spoolFill{max(known.size, part.size), max(known.capacity, part.capacity)}
}

// readFigures parses only the series that count, and the first, which shows whether this is a page of metrics.
func readFigures(page io.Reader) (figures, error) {
	t, lines := tally{spools: map[spoolKey]spoolFill{}}, bufio.NewReaderSize(page, longestSeries)
	var chosen []byte
	for isFirst := true; ; {
		line, err := lines.ReadSlice('\n')
		line = bytes.TrimLeft(line, " \t\n")
		isLong, isSeries := errors.Is(err, bufio.ErrBufferFull), len(line) > 0 && line[0] != '#'
		switch {
		case !isSeries, !isFirst && !isWanted(line):
		case !isLong:
			chosen, isFirst = append(chosen, line...), false
		case isWanted(line):
			return figures{}, fmt.Errorf("its metrics have a line of over %d KiB", longestSeries>>10)
		default:
			return figures{}, errNoMetrics
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		isEnd := errors.Is(err, io.EOF)
		if err != nil && !isEnd {
			return figures{}, err
		}
		if isEnd || len(chosen) >= longestSeries {
			if err := t.take(chosen); err != nil {
				return figures{}, err
			}
			chosen = chosen[:0]
		}
		if isEnd {
			return t.total(), nil
		}
	}
}

var errNoMetrics = errors.New("its answer is not Prometheus metrics")

func isWanted(line []byte) bool {
	line = bytes.TrimLeft(line, `{"`) // a name may be quoted
	name := shortName(line[:max(0, bytes.IndexAny(line, "{\" \t"))])
	_, isCounter := counters[string(name)]
	return isCounter || gauges[string(name)] != nil
}

// shortName is empty for a series that is not a collector's own.
func shortName(name []byte) []byte {
	name, ok := bytes.CutPrefix(name, []byte("otelcol_"))
	if !ok {
		return nil
	}
	// Whether a name has these suffixes is a setting of the collector's.
	for _, suffix := range []string{"_total", "_bytes", "_seconds"} {
		name = bytes.TrimSuffix(name, []byte(suffix))
	}
	return name
}

func (t *tally) take(lines []byte) error {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(lines))
	if err != nil {
		return errNoMetrics
	}
	for full, family := range families {
		name := string(shortName([]byte(full)))
		counter, isCounter := counters[name]
		hasOutcome := func(l *dto.LabelPair) bool {
			return l.GetName() == "outcome" && slices.Contains(counter.outcomes, l.GetValue())
		}
		for _, m := range family.GetMetric() {
			if note := gauges[name]; note != nil {
				note(t, m)
			} else if isCounter && (counter.outcomes == nil || slices.ContainsFunc(m.GetLabel(), hasOutcome)) {
				t.faults[counter.kind] += valueOf(m)
			}
		}
	}
	if len(t.spools) > mostSpools {
		return fmt.Errorf("its metrics tell of over %d spools", mostSpools)
	}
	return nil
}

func (t *tally) total() figures {
	for _, spool := range t.spools {
		if spool.capacity > 0 {
			t.fill = max(t.fill, spool.size/spool.capacity)
		}
	}
	return t.figures
}

// valueOf adds one value to two zeros.
func valueOf(m *dto.Metric) float64 {
	return m.GetCounter().GetValue() + m.GetGauge().GetValue() + m.GetUntyped().GetValue()
}

func labelsOf(m *dto.Metric) model.Fingerprint {
	labels := model.LabelSet{}
	for _, l := range m.GetLabel() {
		labels[model.LabelName(l.GetName())] = model.LabelValue(l.GetValue())
	}
	return labels.Fingerprint()
}
