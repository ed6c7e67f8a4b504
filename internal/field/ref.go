package field

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Ref is a field as a config names it: an attribute, a dotted path into one, or the same of the
// resource. Fluent's kubernetes.pod_name and OpenTelemetry's k8s.pod.name, and their kin, are one field.
type Ref struct {
	name, alias string
	starts      []start // the longest first
}

// NewRef gives the field of a name.
func NewRef(name string) *Ref {
	r := &Ref{name: name}
	if path, ok := strings.CutPrefix(name, KubernetesKey+"."); ok {
		r.alias = KubernetesAttribute(path)
	} else if path := KubernetesPath(name); path != nil {
		r.alias = KubernetesKey + "." + strings.Join(path, ".")
	}
	for _, spelling := range []string{name, r.alias} {
		for s := whole(spelling); s.key != ""; s = s.shorter(spelling) {
			r.starts = append(r.starts, s)
		}
	}
	return r
}

func (r *Ref) String() string { return r.name }

// Alias is the field's other name, or "".
func (r *Ref) Alias() string { return r.alias }

// Find looks among a record's attributes, and then its resource's.
func (r *Ref) Find(attributes, resource pcommon.Map) (pcommon.Value, bool) {
	if value, ok := r.In(attributes); ok {
		return value, true
	}
	return r.In(resource)
}

// In looks in one map. A null counts as absent.
func (r *Ref) In(m pcommon.Map) (pcommon.Value, bool) {
	// Most maps have no key that could start the name, and lengths alone nearly always show that.
	var lengths uint64
	for key := range m.All() {
		lengths |= 1 << (len(key) % 64)
	}
	for i := range r.starts {
		if s := &r.starts[i]; lengths&(1<<(len(s.key)%64)) != 0 {
			if value, ok := follow(m, s.key, s.rest, s.nested); ok {
				return value, true
			}
		}
	}
	return pcommon.Value{}, false
}

// start is one way to read a name, whose keys may themselves hold dots: a first key, and the rest.
type start struct {
	key, rest string
	nested    bool
}

func follow(m pcommon.Map, key, rest string, nested bool) (pcommon.Value, bool) {
	value, ok := m.Get(key)
	switch {
	case !ok || !nested:
		return value, ok && value.Type() != pcommon.ValueTypeEmpty
	case value.Type() != pcommon.ValueTypeMap:
		return value, false
	}
	for inner := whole(rest); inner.key != ""; inner = inner.shorter(rest) {
		if found, ok := follow(value.Map(), inner.key, inner.rest, inner.nested); ok {
			return found, true
		}
	}
	return value, false
}

func whole(name string) start { return start{key: name} }

// shorter gives the reading of name whose first key ends one dot sooner.
func (s start) shorter(name string) start {
	dot := strings.LastIndexByte(s.key, '.')
	return start{key: name[:max(dot, 0)], rest: name[dot+1:], nested: true}
}
