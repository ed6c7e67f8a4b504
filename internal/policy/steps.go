package policy

import (
	"fmt"
	"regexp/syntax"
)

// A short expression may compile to a long program: a{1000} repeats its step a thousand times.
const (
	longestPattern = 256 << 10
	mostSteps      = 1_000_000 // of all a document's patterns
)

// steps is about how long some expressions' programs are.
type steps int

// add leaves a mistake in the expression for its compiler to name.
func (s *steps) add(expression string) error {
	if len(expression) > longestPattern {
		return fmt.Errorf("it is longer than %d KiB", longestPattern>>10)
	}
	if parsed, err := syntax.Parse(expression, syntax.Perl); err == nil {
		*s += stepsOf(parsed)
	}
	if *s > mostSteps {
		return fmt.Errorf("with their repeats written out, the patterns have more than %d steps", mostSteps)
	}
	return nil
}

func stepsOf(re *syntax.Regexp) steps {
	n := steps(len(re.Rune))
	if re.Op == syntax.OpCharClass {
		n /= 8 // the ends of so many ranges take the memory of a step
	}
	for _, sub := range re.Sub {
		n += stepsOf(sub)
	}
	return 1 + n*steps(max(1, re.Min, re.Max))
}
