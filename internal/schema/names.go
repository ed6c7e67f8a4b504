package schema

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
)

// longestStem leaves room for a suffix within the 128 characters that Hive's metastore allows.
const longestStem = 100

// Names gives each field a column's name for ever. It is the same for all tables, so that a name
// means one thing in the whole lake.
type Names struct {
	byField map[Field]string
	byName  map[string]Field
	stems   map[Path]string // the name of each path's first type
}

// NewNames gives a set with no names.
func NewNames() Names { return Names{map[Field]string{}, map[string]Field{}, map[Path]string{}} }

// Clone gives a copy that can be changed.
func (n Names) Clone() Names {
	return Names{maps.Clone(n.byField), maps.Clone(n.byName), maps.Clone(n.stems)}
}

// Keep notes a name that was given earlier. It fails if the name or the field is otherwise taken.
func (n Names) Keep(c Column) error {
	if other, ok := n.byName[c.Name]; ok && other != c.Field {
		return fmt.Errorf("the column %s is both %s %s and %s %s", c.Name, other.Type, other.Path, c.Type, c.Path)
	}
	if other, ok := n.byField[c.Field]; ok && other != c.Name {
		return fmt.Errorf("%s %s is in both the columns %s and %s", c.Type, c.Path, other, c.Name)
	}
	n.byField[c.Field], n.byName[c.Name] = c.Name, c.Field
	if stem, ok := n.stems[c.Path]; !ok || len(c.Name) < len(stem) {
		n.stems[c.Path] = c.Name
	}
	return nil
}

// Give gives a field's column, and names it if it is new.
func (n Names) Give(f Field) Column {
	if name, ok := n.byField[f]; ok {
		return Column{f, name}
	}
	name := plainName(f.Path)
	if stem, ok := n.stems[f.Path]; ok {
		name = stem + "__" + f.Type.String()
	}
	c := Column{f, name}
	// The suffix depends only on the path, so a field that loses a collision has one name in every lake.
	for digest := sha256.Sum256([]byte(f.Path)); n.Keep(c) != nil; digest = sha256.Sum256(digest[:]) {
		c.Name = fmt.Sprintf("%s_%x", name, digest[:3])
	}
	return c
}

func plainName(path Path) string {
	keys := path.Keys()
	if keys[0] == InResource {
		keys[0] = "res"
	} else {
		keys[0] = "attr"
	}
	name := identifier(strings.Join(keys, "_"))
	return name[:min(len(name), longestStem)]
}

// identifier keeps to ASCII, which every engine takes unquoted.
func identifier(text string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(text))
}

// IsWellNamed reports whether Give could have named a column so.
func IsWellNamed(c Column) bool {
	return c.Type < Other && c.Name == identifier(c.Name) && strings.HasPrefix(c.Name, plainName(c.Path)) && len(c.Name) <= 128
}
