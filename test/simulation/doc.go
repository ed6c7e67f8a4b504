// Package simulation runs the table monitor through months of made-up data. The race detector would
// make that too slow, so the tests lie here. To try more data:
//
//	go test ./test/simulation -v -seeds 20
package simulation
