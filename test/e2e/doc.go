// Package e2e tests the built binaries from outside, with the shipped configs and real clients.
// Run it with `make test`, which builds them first.
package e2e
