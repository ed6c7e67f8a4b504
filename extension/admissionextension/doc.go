//go:generate go tool mdatagen metadata.yaml

// Package admissionextension bounds the memory that OTLP requests take, as a middleware of the otlp receiver.
package admissionextension
