package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.yaml.in/yaml/v3"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/policy/hide"
)

// The signals, as a document and a config name them.
const (
	Logs    = "logs"
	Traces  = "traces"
	Metrics = "metrics"
)

type writtenMatch struct {
	Signal        yaml.Node            `yaml:"signal"`
	Service       yaml.Node            `yaml:"service"`
	SeverityFrom  yaml.Node            `yaml:"severity_from"`
	SeverityBelow yaml.Node            `yaml:"severity_below"`
	Attributes    map[string]yaml.Node `yaml:"attributes"`
}

// match holds if all its conditions do. Its zero value has none.
type match struct {
	signals     []string
	services    globs
	from, below plog.SeverityNumber
	attributes  []attributeMatch
}

type attributeMatch struct {
	ref    *field.Ref
	values globs
}

// refs are shared by a document's rules, so that an alias cannot multiply the memory of a long name.
type refs map[string]*field.Ref

func (r refs) named(name string) *field.Ref {
	if r[name] == nil {
		r[name] = field.NewRef(name)
	}
	return r[name]
}

func (w *writtenMatch) parse(fields refs) (m match, err error) {
	if m.signals, err = words(w.Signal); err != nil {
		return m, fmt.Errorf("signal: %w", err)
	}
	for i, signal := range m.signals {
		if m.signals[i] = strings.ToLower(signal); !slices.Contains([]string{Logs, Traces, Metrics}, m.signals[i]) {
			return m, fmt.Errorf("signal: found %q, want %s, %s or %s", signal, Logs, Traces, Metrics)
		}
	}
	if m.services, err = parseGlobs(w.Service); err != nil {
		return m, fmt.Errorf("service: %w", err)
	}
	if m.from, err = parseSeverity(w.SeverityFrom); err != nil {
		return m, fmt.Errorf("severity_from: %w", err)
	}
	if m.below, err = parseSeverity(w.SeverityBelow); err != nil {
		return m, fmt.Errorf("severity_below: %w", err)
	}
	if m.below != 0 && m.below <= max(m.from, plog.SeverityNumberTrace) {
		return m, errors.New("no severity lies between severity_from and severity_below")
	}
	for _, name := range slices.Sorted(maps.Keys(w.Attributes)) {
		if name == event.Owner || name == event.Retention || name == event.Search {
			return m, fmt.Errorf("attributes: %s is what rules set, so none can match it", name)
		}
		values, err := parseGlobs(w.Attributes[name])
		if err != nil {
			return m, fmt.Errorf("attributes: %s: %w", name, err)
		}
		m.attributes = append(m.attributes, attributeMatch{fields.named(name), values})
	}
	return m, nil
}

func parseSeverity(node yaml.Node) (plog.SeverityNumber, error) {
	list, err := words(node)
	if len(list) == 0 {
		return 0, err
	}
	return field.ParseSeverity(strings.Join(list, ", "))
}

// answer is ordered, so that the least of several is their conjunction.
type answer int

const (
	no answer = iota
	// perhaps is for a value that an earlier pass has hidden, and that may have matched then.
	perhaps
	yes
)

func (m *match) test(r *Record) answer {
	if m.signals != nil && !slices.Contains(m.signals, r.Signal) ||
		m.from+m.below != 0 && (r.Severity < max(m.from, plog.SeverityNumberTrace) || m.below != 0 && r.Severity >= m.below) {
		return no
	}
	all := yes
	if m.services != nil {
		all = m.services.test(r.service())
	}
	for i := 0; i < len(m.attributes) && all != no; i++ {
		value, ok := m.attributes[i].ref.Find(r.Attributes, r.Resource)
		if !ok {
			return no
		}
		all = min(all, m.attributes[i].values.test(value.AsString()))
	}
	return all
}

// globs are alternatives.
type globs []glob

// glob is split at its first star and its last. It shares the document's text, however often an alias repeats it.
type glob struct {
	prefix, middle, suffix string
	hasStar                bool
}

func parseGlobs(node yaml.Node) (g globs, _ error) {
	list, err := words(node)
	for _, text := range list {
		prefix, rest, hasStar := strings.Cut(text, "*")
		end := strings.LastIndexByte(rest, '*') + 1
		g = append(g, glob{prefix, rest[:end], rest[end:], hasStar})
	}
	return g, err
}

func (g globs) test(value string) answer {
	switch {
	case value != "" && slices.ContainsFunc(g, func(one glob) bool { return one.fits(value) }):
		return yes
	case hide.IsIn(value):
		return perhaps
	default:
		return no
	}
}

func (g *glob) fits(value string) bool {
	if !g.hasStar {
		return value == g.prefix
	}
	rest, ok := strings.CutPrefix(value, g.prefix)
	for middle := g.middle; middle != "" && ok; {
		var part string
		part, middle, _ = strings.Cut(middle, "*")
		_, rest, ok = strings.Cut(rest, part)
	}
	return ok && strings.HasSuffix(rest, g.suffix)
}
