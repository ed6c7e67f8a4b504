// Package sleep waits no longer than its context lasts.
package sleep

import (
	"context"
	"time"
)

// For gives false if ctx ended first.
func For(ctx context.Context, d time.Duration) bool {
	if d <= 0 { // Timers that are due at once can crash the race detector in a synctest bubble.
		return ctx.Err() == nil
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
