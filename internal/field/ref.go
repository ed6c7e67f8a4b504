package field

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Ref is a field as a config names it: an attribute, a dotted path into one, or the same of the
// resource. Fluent's kubernetes.pod_name and OpenTelemetry's k8s.pod.name, and their kin, are one field.
type Ref struct {
	name, alias string
}

// NewRef gives the field of a name.
func NewRef(name string) Ref {
	r := Ref{name: name}
	if path, ok := strings.CutPrefix(name, KubernetesKey+"."); ok {
		r.alias = KubernetesAttribute(path)
	} else if path := KubernetesPath(name); path != nil {
		r.alias = KubernetesKey + "." + strings.Join(path, ".")
	}
	return r
}

func (r Ref) String() string { return r.name }

// Alias is the field's other name, or "".
func (r Ref) Alias() string { return r.alias }

// Find looks among a record's attributes, and then its resource's.
func (r Ref) Find(attributes, resource pcommon.Map) (pcommon.Value, bool) {
	if value, ok := r.In(attributes); ok {
		return value, true
	}
	return r.In(resource)
}

// In looks in one map. A null counts as absent.
func (r Ref) In(m pcommon.Map) (pcommon.Value, bool) { return lookUp(m, r.name, r.alias) }

// lookUp reads a map once for both names. A key may itself hold dots, so any key that starts a name
// may lead to it; one that is the whole of the first name wins.
func lookUp(m pcommon.Map, name, alias string) (found pcommon.Value, ok bool) {
	for key, value := range m.All() {
		if key == name && value.Type() != pcommon.ValueTypeEmpty {
			return value, true
		}
		if !ok && leadsTo(key, name) {
			found, ok = follow(value, name[len(key):])
		}
		if !ok && leadsTo(key, alias) {
			found, ok = follow(value, alias[len(key):])
		}
	}
	return found, ok
}

func leadsTo(key, name string) bool {
	return (len(key) < len(name) && name[len(key)] == '.' || len(key) == len(name) && name != "") && name[:len(key)] == key
}

// follow takes what is left of a name, which is nothing or starts with a dot.
func follow(value pcommon.Value, rest string) (pcommon.Value, bool) {
	switch {
	case rest == "":
		return value, value.Type() != pcommon.ValueTypeEmpty
	case value.Type() == pcommon.ValueTypeMap:
		return lookUp(value.Map(), rest[1:], "")
	default:
		return value, false
	}
}
