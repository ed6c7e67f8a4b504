package fluentforwardreceiver

import (
	"bytes"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/fresnel/fresnel/internal/field"
)

// maxGroupSizeWithPods bounds a group that is decoded again for each of its pods. In a larger
// one, the kubernetes maps stay in the records.
const maxGroupSizeWithPods = 16 << 10

// resources sorts one batch's records into resources: one for each group, and within that, one
// for each distinct kubernetes map.
type resources struct {
	logs     plog.Logs
	expected int // records in the batch

	origin  *origin
	byPod   map[string]plog.LogRecordSlice
	lastPod []byte
	last    plog.LogRecordSlice
	hasLast bool
}

// enter must precede each record. A change of group starts afresh, which keeps records in order.
func (r *resources) enter(o *origin) {
	if r.origin != nil && r.origin.group != o.group {
		r.byPod, r.lastPod, r.hasLast = nil, nil, false
	}
	r.origin = o
}

func (g *group) takesPods() bool {
	return g == nil || len(g.metadata)+len(g.body) <= maxGroupSizeWithPods
}

// findPod returns the kubernetes map in a record's map, or nil.
func findPod(fields []byte) []byte {
	for key, value := range pairs(fields) {
		if view(dataOf(key)) == field.KubernetesKey && kindOf(value) == kindMap {
			return value
		}
	}
	return nil
}

// records returns where the records of a pod go. pod is nil for those that have none.
func (r *resources) records(pod []byte) plog.LogRecordSlice {
	if r.hasLast && bytes.Equal(pod, r.lastPod) {
		return r.last
	}
	if r.hasLast {
		if r.byPod == nil {
			r.byPod = map[string]plog.LogRecordSlice{}
		}
		r.byPod[view(r.lastPod)] = r.last
	}
	records, known := r.byPod[view(pod)]
	if !known {
		records = r.add(pod)
	}
	r.lastPod, r.last, r.hasLast = pod, records, true
	return records
}

func (r *resources) add(pod []byte) plog.LogRecordSlice {
	resource := r.logs.ResourceLogs().AppendEmpty()
	scope := resource.ScopeLogs().AppendEmpty()
	attributes := newMapBuilder(resource.Resource().Attributes(), int(readToken(pod).length))
	for rawKey, value := range pairs(pod) {
		key, _ := decodeKey(rawKey)
		if prefix, ok := field.KubernetesPrefix(key); ok && kindOf(value) == kindMap {
			attributes.putAll(prefix, value)
		} else {
			decodeValue(value, attributes.put(field.KubernetesAttribute(key)))
		}
	}
	if g := r.origin.group; g != nil {
		decodeGroup(r.origin.keep(g.metadata), r.origin.keep(g.body), resource, scope, &attributes)
	}
	attributes.finish(0)

	// Most batches have one resource.
	scope.LogRecords().EnsureCapacity(r.expected)
	r.expected = 0
	return scope.LogRecords()
}
