// Package event names Fresnel's own records and attributes.
package event

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"
)

// Prefix starts the event name of every record that Fresnel makes, and the key of every attribute
// that it sets. No checksum covers such an attribute.
const Prefix = "fresnel."

// Attributes that Fresnel sets on users' records.
const (
	ID        = "fresnel.id"
	Checksum  = "fresnel.checksum"
	Integrity = "fresnel.integrity"
	Retention = "fresnel.retention"
)

// IntegrityFailed is the value of Integrity on a record whose checksum does not hold.
const IntegrityFailed = "failed"

// IsOurs reports whether a record is named as one of Fresnel's. A sender can fake the name.
func IsOurs(record plog.LogRecord) bool { return strings.HasPrefix(record.EventName(), Prefix) }
