//go:generate go tool mdatagen metadata.yaml

// Package stateextension gives stateful components one SQL database.
package stateextension
