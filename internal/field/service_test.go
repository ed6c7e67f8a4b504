package field

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

func parseMap(t *testing.T, document string) pcommon.Map {
	var raw map[string]any
	require.NoError(t, json.Unmarshal([]byte(document), &raw))
	m := pcommon.NewMap()
	require.NoError(t, m.FromRaw(raw))
	return m
}

func TestService(t *testing.T) {
	for _, c := range []struct{ resource, record, want string }{
		{`{"service.name": "a", "k8s.pod.label.app": "b"}`, `{"service.name": "c"}`, "a"},
		{`{"k8s.pod.label.app": "b"}`, `{"service.name": "c"}`, "c"},
		{`{"service.name": "", "k8s.deployment.name": "d", "k8s.container.name": "e"}`, `{}`, "d"},
		{`{}`, `{"fluent.tag": "t", "kubernetes": {"container_name": "e", "labels": {"app": "b"}}}`, "b"},
		{`{}`, `{"fluent.tag": "t", "kubernetes": {"container_name": "e", "labels": "none"}}`, "e"},
		{`{}`, `{"fluent.tag": "t", "container_name": "/web"}`, "web"},
		{`{"service.name": 7}`, `{"fluent.tag": "t", "kubernetes": 1}`, "t"},
		{`{}`, `{}`, ""},
	} {
		assert.Equal(t, c.want, Service{}.With(parseMap(t, c.resource)).With(parseMap(t, c.record)).Name, c)
	}
}
