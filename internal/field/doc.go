// Package field is the one place that knows what a value in a record is called and where it lies.
package field
