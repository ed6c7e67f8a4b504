package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fresnel/fresnel/internal/policy/hide"
)

type writtenRule struct {
	Match     writtenMatch   `yaml:"match"`
	Owner     string         `yaml:"owner"`
	Retention string         `yaml:"retention"`
	Search    *bool          `yaml:"search"`
	Mask      *writtenHiding `yaml:"mask"`
	Hash      *writtenHiding `yaml:"hash"`
}

type writtenHiding struct {
	Fields   yaml.Node `yaml:"fields"`
	Patterns yaml.Node `yaml:"patterns"`
}

type rule struct {
	match            match
	owner, retention string
	search           *bool
	hides            []*hide.Set
}

func (w *writtenRule) parse(declared classes, patterns map[string]hide.Pattern, fields refs) (r rule, err error) {
	r.owner, r.search = strings.TrimSpace(w.Owner), w.Search
	if r.match, err = w.Match.parse(fields); err != nil {
		return r, fmt.Errorf("match: %w", err)
	}
	if r.retention, err = declared.named(w.Retention); err != nil {
		return r, fmt.Errorf("retention: %w", err)
	}
	if err := r.addHiding(w.Mask, hide.Mask, patterns); err != nil {
		return r, fmt.Errorf("mask: %w", err)
	}
	if err := r.addHiding(w.Hash, hide.Hash, patterns); err != nil {
		return r, fmt.Errorf("hash: %w", err)
	}
	if r.owner+r.retention == "" && r.search == nil && r.hides == nil {
		return r, errors.New("it does nothing: give owner, retention, search, mask or hash")
	}
	return r, nil
}

func (r *rule) addHiding(w *writtenHiding, action hide.Action, known map[string]hide.Pattern) error {
	if w == nil {
		return nil
	}
	fields, err := words(w.Fields)
	if err != nil {
		return fmt.Errorf("fields: %w", err)
	}
	for _, name := range fields {
		// Taken as it stands, such a name would quietly hide nothing.
		if strings.Contains(name, "*") || name != strings.Trim(name, ".") {
			return fmt.Errorf("fields: found %q, want a name with no * and no dot at either end: a name is found at any depth", name)
		}
	}
	names, err := words(w.Patterns)
	if err != nil {
		return fmt.Errorf("patterns: %w", err)
	}
	var patterns []hide.Pattern
	for _, name := range names {
		pattern := known[strings.ToLower(name)]
		if pattern == nil {
			return fmt.Errorf("patterns: found %q, want one that is built in or declared under patterns: %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
		patterns = append(patterns, pattern)
	}
	if len(fields)+len(patterns) == 0 {
		return errors.New("it hides nothing: give fields or patterns")
	}
	r.hides = append(r.hides, hide.NewSet(action, fields, patterns))
	return nil
}
