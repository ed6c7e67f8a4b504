package field

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKubernetesNamesGoBothWays(t *testing.T) {
	for attribute, path := range map[string][]string{
		"k8s.pod.name":                         {"pod_name"},
		"k8s.node.name":                        {"host"},
		"container.id":                         {"docker_id"},
		"k8s.pod.label.app.kubernetes.io/name": {"labels", "app.kubernetes.io/name"},
		"k8s.namespace.annotation.team":        {"namespace_annotations", "team"},
		"k8s.master_url":                       {"master_url"},
		"k8s.labels":                           {"labels"},
	} {
		assert.Equal(t, attribute, KubernetesAttribute(strings.Join(path, ".")))
		assert.Equal(t, path, KubernetesPath(attribute))
	}
	assert.Nil(t, KubernetesPath("service.name"))
	assert.Nil(t, KubernetesPath("k8s.pod_name"))
}
