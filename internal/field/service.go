package field

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Service is the best name found so far for what produced a record. The zero value has none.
type Service struct {
	Name string
	rank int
}

// rankOf orders the attributes that can name a service: higher is better, and zero is not one.
func rankOf(attribute string) int {
	switch attribute {
	case "service.name":
		return 12
	// k8s_attributes says "labels" unless it is told to follow the conventions.
	case "k8s.pod.label.app.kubernetes.io/name", "k8s.pod.labels.app.kubernetes.io/name":
		return 11
	case "k8s.pod.label.app", "k8s.pod.labels.app":
		return 10
	case "k8s.pod.label.k8s-app", "k8s.pod.labels.k8s-app":
		return 9
	case "k8s.deployment.name", "k8s.statefulset.name", "k8s.daemonset.name", "k8s.cronjob.name":
		return 8
	case "k8s.job.name", "k8s.replicaset.name":
		return 7
	case "k8s.container.name":
		return 6
	case "container.name", dockerContainerName:
		return 5
	case "fluent.tag":
		return 4
	default:
		return 0
	}
}

const dockerContainerName = "container_name"

// inKubernetesMap lists the attributes of rankOf that Fluent's own map can hold, best first.
var inKubernetesMap = func() (places []kubernetesPlace) {
	for _, attribute := range []string{
		"k8s.pod.label.app.kubernetes.io/name", "k8s.pod.label.app", "k8s.pod.label.k8s-app", "k8s.container.name",
	} {
		places = append(places, kubernetesPlace{rank: rankOf(attribute), path: KubernetesPath(attribute)})
	}
	return places
}()

type kubernetesPlace struct {
	rank int
	path []string
}

// With looks for a better name among attributes. Give it the resource's first, then the record's.
func (s Service) With(attributes pcommon.Map) Service {
	if s.rank == rankOf("service.name") {
		return s
	}
	for key, value := range attributes.All() {
		if key == KubernetesKey {
			for _, place := range inKubernetesMap {
				if place.rank <= s.rank {
					break
				}
				if found, ok := Descend(value, place.path); ok {
					s = s.prefer(place.rank, found.Str())
				}
			}
		} else if rank := rankOf(key); rank > s.rank {
			name := value.Str()
			if key == dockerContainerName {
				name = strings.TrimPrefix(name, "/")
			}
			s = s.prefer(rank, name)
		}
	}
	return s
}

func (s Service) prefer(rank int, name string) Service {
	if name == "" {
		return s
	}
	return Service{Name: name, rank: rank}
}

// Descend follows keys through nested maps.
func Descend(value pcommon.Value, keys []string) (pcommon.Value, bool) {
	for _, key := range keys {
		if value.Type() != pcommon.ValueTypeMap {
			return value, false
		}
		var ok bool
		if value, ok = value.Map().Get(key); !ok {
			return value, false
		}
	}
	return value, true
}
