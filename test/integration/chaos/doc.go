// Package chaos breaks the three tiers in seeded ways, and holds the lake and its audit to the
// sender's own count. Run it with `make integration SUITE=chaos`.
package chaos
