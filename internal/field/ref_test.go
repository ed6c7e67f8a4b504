package field

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRef(t *testing.T) {
	const fluent = `{"kubernetes": {"pod_name": "cart-1", "labels": {"app.kubernetes.io/name": "cart"}}}`
	for _, c := range []struct{ name, record, resource, want string }{
		{"level", `{"level": "info"}`, `{"level": "warn"}`, "info"},
		{"level", `{"level": null}`, `{"level": "warn"}`, "warn"},
		{"http.status", `{"http": {"status": 503}}`, `{}`, "503"},
		{"http.status", `{"http": {"status": 503}, "http.status": 200}`, `{}`, "200"},
		{"a.b.c.d", `{"a": 1, "a.b": {"c.d": "deep"}}`, `{}`, "deep"},
		{"k8s.pod.name", fluent, `{}`, "cart-1"},
		{"k8s.pod.name", `{"kubernetes.pod_name": "flat"}`, `{}`, "flat"},
		{"kubernetes.pod_name", fluent, `{}`, "cart-1"},
		{"kubernetes.pod_name", `{}`, `{"k8s.pod.name": "cart-2"}`, "cart-2"},
		{"k8s.pod.label.app.kubernetes.io/name", fluent, `{}`, "cart"},
		{"kubernetes.labels.app", `{}`, `{"k8s.pod.label.app": "cart"}`, "cart"},
		{"http.status", `{"": "x", "http": "GET", "http.stat": {"us": 1}}`, `{}`, "absent"},
	} {
		got := "absent"
		if value, ok := NewRef(c.name).Find(parseMap(t, c.record), parseMap(t, c.resource)); ok {
			got = value.AsString()
		}
		assert.Equal(t, c.want, got, c)
	}
}
