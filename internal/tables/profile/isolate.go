package profile

import (
	"fmt"

	"github.com/fresnel/fresnel/internal/source"
)

// isolate runs a batch, and if that fails, finds the items at fault by halving, in about mostProbes queries.
// run must keep nothing of a call that fails. The error is one that no item caused: with no items, run tries the table alone.
func isolate[T any](items []T, mostProbes int, run func([]T) error, blame func(T, error)) error {
	err := run(items)
	if !source.IsFault(err) || len(items) == 0 {
		return err
	}
	if err := run(nil); err != nil {
		return err
	}
	probes := 0
	var halve func([]T, error) error
	halve = func(items []T, cause error) error {
		if len(items) == 1 || probes >= mostProbes {
			if len(items) > 1 {
				cause = fmt.Errorf("it, or another in its query, failed: %w", cause)
			}
			for _, item := range items {
				blame(item, cause)
			}
			return nil
		}
		for _, half := range [][]T{items[:len(items)/2], items[len(items)/2:]} {
			probes++
			err := run(half)
			if source.IsFault(err) {
				err = halve(half, err)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return halve(items, err)
}
