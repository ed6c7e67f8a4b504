//go:generate go tool mdatagen metadata.yaml

// Package schemaevolutionprocessor learns the fields of logs and spans, and holds them to their contracts.
package schemaevolutionprocessor
