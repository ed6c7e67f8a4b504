// Package policy reads the one document that says who owns a record, how long it is kept, whether
// it goes to search, and what in it is hidden. processor/policyprocessor/README.md describes it.
package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/fresnel/fresnel/internal/policy/hide"
	"github.com/fresnel/fresnel/internal/reload"
)

const (
	version = 1
	// mostRules bounds the work for each record, which tries them all.
	mostRules = 1000
)

// Document is a policy that has been checked. Nothing may change it.
type Document struct {
	// Retention is how long each class is kept, by its name in the lake. A class with no entry never expires.
	Retention map[string]time.Duration
	// Hashes is whether any rule needs a key to hash with.
	Hashes bool

	classes                         classes
	rules                           []rule
	sendersRetention, sendersSearch bool
}

// file is a document as it is written.
type file struct {
	Version       int               `yaml:"version"`
	Retention     map[string]string `yaml:"retention"`
	SendersMaySet yaml.Node         `yaml:"senders_may_set"`
	Patterns      map[string]string `yaml:"patterns"`
	Rules         []writtenRule     `yaml:"rules"`
}

// outline shows what file cannot: the version of a later format, which may well have other keys, and
// the keys that have no value.
type outline struct {
	Version int
	Rules   []map[string]yaml.Node
}

// check refuses a half-written rule: one with an empty match would apply to everything.
func (o *outline) check() error {
	for i, rule := range o.Rules {
		for _, key := range slices.Sorted(maps.Keys(rule)) {
			if node := rule[key]; node.ShortTag() == "!!null" {
				return fmt.Errorf("rule %d: %s: line %d: %w", i+1, key, node.Line, errEmpty)
			}
		}
	}
	return nil
}

// views are both readings of one parse, which reload has bounded.
type views struct {
	file file
	head outline
}

// UnmarshalYAML is given yaml's own function, which unlike a node's refuses unknown keys.
func (v *views) UnmarshalYAML(unmarshal func(any) error) error {
	_ = unmarshal(&v.head) // unknown keys do not stop it, and file reports them
	return unmarshal(&v.file)
}

var errEmpty = errors.New("it is empty: give a value, or leave the key out")

// Parse reads a document. It suits reload.Watch.
func Parse(text []byte) (*Document, error) {
	var both views
	err := reload.YAMLOver(text, &both)
	f, head := both.file, both.head
	switch {
	case head.Version != 0 && head.Version != version:
		return nil, fmt.Errorf("version: found %d, but this release reads only %d", head.Version, version)
	case err != nil:
		return nil, err
	case f.Version == 0:
		return nil, errors.New("version is missing: start the document with `version: 1`")
	case len(f.Rules) > mostRules:
		return nil, fmt.Errorf("rules: found %d, want at most %d", len(f.Rules), mostRules)
	}
	d := new(Document)
	if d.classes, err = parseClasses(f.Retention); err != nil {
		return nil, fmt.Errorf("retention: %w", err)
	}
	d.Retention = d.classes.expiring()
	if err := d.trust(f.SendersMaySet); err != nil {
		return nil, fmt.Errorf("senders_may_set: %w", err)
	}
	patterns, err := parsePatterns(f.Patterns)
	if err != nil {
		return nil, fmt.Errorf("patterns: %w", err)
	}
	if err := head.check(); err != nil {
		return nil, err
	}
	fields := refs{}
	for i, written := range f.Rules {
		r, err := written.parse(d.classes, patterns, fields)
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		d.rules, d.Hashes = append(d.rules, r), d.Hashes || written.Hash != nil
	}
	return d, nil
}

func (d *Document) trust(written yaml.Node) error {
	if written.Kind == yaml.SequenceNode && len(written.Content) == 0 {
		return nil
	}
	labels, err := words(written)
	for _, label := range labels {
		switch strings.ToLower(label) {
		case "retention":
			d.sendersRetention = true
		case "search":
			d.sendersSearch = true
		default:
			return fmt.Errorf("found %q, want retention or search", label)
		}
	}
	return err
}

// parsePatterns gives the built-in patterns and the document's own, by their names in lower case.
func parsePatterns(written map[string]string) (map[string]hide.Pattern, error) {
	patterns := hide.BuiltIn()
	var total steps
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if patterns[strings.ToLower(name)] != nil {
			return nil, fmt.Errorf("the name %q is taken, by a built-in pattern or in another letter case", name)
		}
		if err := total.add(written[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		pattern, err := hide.Compile(written[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		patterns[strings.ToLower(name)] = pattern
	}
	return patterns, nil
}

// words reads one text or a list of them, and gives none if the key is absent. A key with no value is
// an error, since a condition that vanished would make its rule match everything.
func words(node yaml.Node) ([]string, error) {
	var one string
	var list []string
	switch {
	case node.IsZero():
		return nil, nil
	case node.Decode(&one) == nil:
		if list = []string{one}; strings.Contains(one, ",") {
			return nil, fmt.Errorf("line %d: found %q, want a list in brackets, such as [a, b]", node.Line, one)
		}
	case node.Decode(&list) != nil:
		return nil, fmt.Errorf("line %d: want a text or a list of texts", node.Line)
	}
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	if list = slices.DeleteFunc(list, func(word string) bool { return word == "" }); len(list) == 0 {
		return nil, fmt.Errorf("line %d: %w", node.Line, errEmpty)
	}
	return list, nil
}
