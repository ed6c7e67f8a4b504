package reload

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Bytes alone bound too little: the library takes 160 for each value, and compares each key of a map with every other.
const (
	mostMarks    = 750_000
	mostValues   = 1_000_000 // keys too
	mostExpanded = 64 << 20  // bytes of keys and values
	mostItems    = 100_000   // of one list
	largeMap     = 1000      // keys
	mostKeys     = 20_000    // of all large maps together
)

// checkMarks bounds the parser, which cannot be stopped, by the marks that may start a value. None starts more than two.
func checkMarks(text []byte) error {
	marks := 0
	for i, b := range text {
		switch b {
		case ',', ':', '?', '[', '{':
			marks++
		case '-':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' {
				marks++
			}
		}
	}
	if marks > mostMarks {
		return fmt.Errorf("it has %d commas, colons and other marks that may start a value, and the limit is %d", marks, mostMarks)
	}
	return nil
}

// size is that of a node with its aliases written out.
type size struct{ values, bytes, keysOfLargeMaps int }

// anchors has the size of each anchored node that has ended.
type anchors map[*yaml.Node]size

// measure refuses a node that would cost too much to decode. It visits no node twice.
func (a anchors) measure(node *yaml.Node) (size, error) {
	s := size{values: 1, bytes: len(node.Value)}
	switch node.Kind {
	case yaml.AliasNode:
		s, ok := a[node.Alias]
		if !ok {
			return s, fmt.Errorf("line %d: the anchor %.40q contains itself", node.Line, node.Value)
		}
		return s, nil
	case yaml.SequenceNode:
		if len(node.Content) > mostItems {
			return s, fmt.Errorf("line %d: the list has %d items, and the limit is %d", node.Line, len(node.Content), mostItems)
		}
	case yaml.MappingNode:
		if err := checkKeys(node); err != nil {
			return s, err
		}
		if keys := len(node.Content) / 2; keys > largeMap {
			s.keysOfLargeMaps = keys
		}
	}
	for _, child := range node.Content {
		c, err := a.measure(child)
		if err != nil {
			return s, err
		}
		s = size{s.values + c.values, s.bytes + c.bytes, s.keysOfLargeMaps + c.keysOfLargeMaps}
		if err := s.check(); err != nil {
			return s, fmt.Errorf("line %d: with its aliases written out, the document %w", child.Line, err)
		}
	}
	if node.Anchor != "" {
		a[node] = s
	}
	return s, nil
}

func (s size) check() error {
	switch {
	case s.values > mostValues:
		return fmt.Errorf("has more than %d keys and values", mostValues)
	case s.bytes > mostExpanded:
		return fmt.Errorf("is larger than %d MiB", mostExpanded>>20)
	case s.keysOfLargeMaps > mostKeys:
		return fmt.Errorf("has more than %d keys in maps of over %d", mostKeys, largeMap)
	}
	return nil
}

// checkKeys stops at the first repeated key, where the library would word an error for every pair.
func checkKeys(mapping *yaml.Node) error {
	type name struct {
		kind yaml.Kind
		text string
	}
	lines := map[name]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if line, ok := lines[name{key.Kind, key.Value}]; ok {
			return fmt.Errorf("line %d: mapping key %.100q already defined at line %d", key.Line, key.Value, line)
		}
		lines[name{key.Kind, key.Value}] = key.Line
	}
	return nil
}
