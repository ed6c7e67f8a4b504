package field

import "strings"

// KubernetesKey is the key of the map in which Fluent Bit and Fluentd describe a record's pod.
const KubernetesKey = "kubernetes"

// unknownKubernetesPrefix goes before a key that has no name in the semantic conventions.
const unknownKubernetesPrefix = "k8s."

// kubernetesNames pairs the keys of Fluent's map with OpenTelemetry's resource attributes.
// An attribute that ends in a dot is a prefix: the key holds a map, and each member gets a name.
var kubernetesNames = []struct{ key, attribute string }{
	{"pod_name", "k8s.pod.name"},
	{"pod_id", "k8s.pod.uid"},
	{"pod_ip", "k8s.pod.ip"},
	{"namespace_name", "k8s.namespace.name"},
	{"container_name", "k8s.container.name"},
	{"host", "k8s.node.name"},
	{"docker_id", "container.id"},
	{"container_image", "container.image.name"},
	{"labels", "k8s.pod.label."},
	{"annotations", "k8s.pod.annotation."},
	{"namespace_labels", "k8s.namespace.label."},
	{"namespace_annotations", "k8s.namespace.annotation."},
}

// KubernetesAttribute returns the resource attribute for a path inside Fluent's kubernetes map:
// "pod_name" gives "k8s.pod.name", "labels.app" gives "k8s.pod.label.app", and a key with no
// conventional name, such as "master_url", gives "k8s.master_url".
func KubernetesAttribute(path string) string {
	key, member, nested := strings.Cut(path, ".")
	for _, name := range kubernetesNames {
		if name.key == key && nested == strings.HasSuffix(name.attribute, ".") {
			return name.attribute + member
		}
	}
	return unknownKubernetesPrefix + path
}

// KubernetesPrefix reports whether key holds a map whose members each become an attribute, as
// "labels" does, and returns what goes before their names.
func KubernetesPrefix(key string) (prefix string, ok bool) {
	for _, name := range kubernetesNames {
		if name.key == key && strings.HasSuffix(name.attribute, ".") {
			return name.attribute, true
		}
	}
	return "", false
}

// KubernetesPath is the inverse of KubernetesAttribute. It returns the keys that lead from
// Fluent's kubernetes map to the value, or nil if the attribute cannot have come from there.
// They are separate because a label's own name may contain dots.
func KubernetesPath(attribute string) []string {
	for _, name := range kubernetesNames {
		member, found := strings.CutPrefix(attribute, name.attribute)
		switch {
		case found && strings.HasSuffix(name.attribute, "."):
			return []string{name.key, member}
		case found && member == "":
			return []string{name.key}
		}
	}
	if key, found := strings.CutPrefix(attribute, unknownKubernetesPrefix); found && KubernetesAttribute(key) == attribute {
		return []string{key}
	}
	return nil
}
