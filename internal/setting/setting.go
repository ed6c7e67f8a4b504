// Package setting words the errors of components' configs alike.
package setting

import (
	"fmt"
	"slices"
	"strings"
)

// OneOf refuses a word that is not among those allowed. An empty one among them is not listed.
func OneOf(key, found string, allowed ...string) error {
	if slices.Contains(allowed, found) {
		return nil
	}
	allowed = slices.DeleteFunc(slices.Clone(allowed), func(word string) bool { return word == "" })
	return fmt.Errorf("%s: found %q, want one of: %s", key, found, strings.Join(allowed, ", "))
}

// AtLeast refuses a count, a size or a duration that is too small.
func AtLeast[T ~int | ~int32 | ~int64](key string, found, least T) error {
	if found < least {
		return fmt.Errorf("%s: found %v, want at least %v", key, found, least)
	}
	return nil
}
