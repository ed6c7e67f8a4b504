package schema

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Key names a dataset: the records of one source in one table.
type Key struct {
	Table string `json:"table"`
	Name  string `json:"dataset"`
}

// Version is one change to a dataset. Fields are only ever added.
type Version struct {
	Key
	Number int       `json:"version"`
	At     time.Time `json:"time"`
	Added  []Column  `json:"added"`
}

// Dataset is a schema and its history. It never changes, and nil is one with no version yet.
type Dataset struct {
	Versions []Version // in order
	tree     Node[Types]
	size     int
	weight   int64
}

// With gives the dataset after more versions.
func (d *Dataset) With(versions ...Version) *Dataset {
	next := &Dataset{Versions: versions}
	if d != nil {
		next.Versions = slices.Concat(d.Versions, versions)
	}
	slices.SortFunc(next.Versions, func(a, b Version) int { return a.Number - b.Number })
	for _, c := range next.Between(0, next.Latest()) {
		next.tree.Make(c.Path.Keys()...).Value.Add(c.Type)
		next.size, next.weight = next.size+1, next.weight+c.Weight()
	}
	return next
}

// Latest is the number of the newest version, or 0.
func (d *Dataset) Latest() int {
	if d == nil {
		return 0
	}
	return d.Versions[len(d.Versions)-1].Number
}

// Size counts the fields.
func (d *Dataset) Size() int {
	if d == nil {
		return 0
	}
	return d.size
}

// Weight is that of all its fields.
func (d *Dataset) Weight() int64 {
	if d == nil {
		return 0
	}
	return d.weight
}

// Weight is about the bytes that a field takes in a dataset: its path, and a node with a key for each level.
func (f Field) Weight() int64 { return int64(2*len(f.Path) + 200*strings.Count(string(f.Path), `","`)) }

// Tree has the types of each path.
func (d *Dataset) Tree() *Node[Types] {
	if d == nil {
		return nil
	}
	return &d.tree
}

// Has reports whether the field is in the newest version.
func (d *Dataset) Has(f Field) bool {
	node := d.Tree()
	for _, key := range f.Path.Keys() {
		node = node.Child(key)
	}
	return node != nil && node.Value.Has(f.Type)
}

// Between gives the fields that were added after one version, up to and including another.
func (d *Dataset) Between(after, through int) (added []Column) {
	for _, v := range d.Versions {
		if after < v.Number && v.Number <= through {
			added = append(added, v.Added...)
		}
	}
	return added
}

// EncodeAdded writes a version's fields as they are stored and announced.
func EncodeAdded(added []Column) string {
	text, _ := json.Marshal(added) // every part of a Column can be
	return string(text)
}

// DecodeAdded is the inverse of EncodeAdded.
func DecodeAdded(text string) (added []Column, err error) {
	err = json.Unmarshal([]byte(text), &added)
	return slices.DeleteFunc(added, func(c Column) bool { return c.Path == "" }), err
}

// Unnamed is the dataset of records that do not say which is theirs.
const Unnamed = "(none)"

// DatasetName makes a record's text fit to be stored as a name. Sound text is not copied.
func DatasetName(text string) string {
	const longest = 200
	text = strings.ToValidUTF8(text[:min(len(text), longest)], "?")
	return cmp.Or(strings.ReplaceAll(text, "\x00", "?"), Unnamed)
}
