// Package e2e tests the holdup binary from outside, against real control planes on loopback.
//
//	go test -count=1 -timeout=20m ./e2e
//
// The binary is built by the tests themselves, so Go's test cache cannot tell when it has changed.
//
// Tests that need the whole cluster to themselves run first, one after the other. The rest then run in
// parallel on one shared cluster, each in its own namespace.
package e2e
