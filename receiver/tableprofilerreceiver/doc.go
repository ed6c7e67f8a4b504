//go:generate go tool mdatagen metadata.yaml

// Package tableprofilerreceiver watches the tables of a database, with metrics and bounds that it learns from them.
package tableprofilerreceiver
