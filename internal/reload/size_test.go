package reload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestCostlyDocumentsAreRefused(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"tasks: [" + strings.Repeat("a,", mostMarks) + "]", "it has 750002 commas, colons and other marks"},
		{strings.Repeat("-\n", mostMarks+1), "it has 750001 commas, colons and other marks"},
		{"tasks: [" + strings.Repeat("a,", mostItems+1) + "]", "line 1: the list has 100001 items"},
		{"labels:\n" + numbered("  k%d: %d\n", mostKeys+1), "more than 20000 keys in maps of over 1000"},
		{"--- !!null\n" + numbered("k%d: %d\n", mostKeys+1), "more than 20000 keys in maps of over 1000"},
		{"labels: &a\n" + numbered("  k%d: %d\n", largeMap+1) + "tasks: [" + strings.Repeat("*a,", 19) + "]", "more than 20000 keys in maps of over 1000"},
		{"labels:\n" + strings.Repeat("  a: b\n", mostKeys), `line 3: mapping key "a" already defined at line 2`},
		{"- &a0 x\n" + numbered("- &a%[2]d [*a%[1]d, *a%[1]d]\n", 100), "line 19: with its aliases written out, the document has more than 1000000 keys and values"},
		{"- &a " + strings.Repeat("x", 64<<10) + strings.Repeat("\n- *a", 1024), "line 1025: with its aliases written out, the document is larger than 64 MiB"},
		{"tasks: &a [*a]", `line 1: the anchor "a" contains itself`},
	} {
		_, err := YAML[tasks]([]byte(c.text))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestLargeDocumentsLoad(t *testing.T) {
	got, err := YAML[tasks]([]byte("tasks:\n- &usual {every: 1m}\n" + numbered("- {<<: *usual, name: from-%d-to-%d}\n", 9999) + "labels:\n" + numbered("  k%d: %d\n", 2*largeMap)))
	require.NoError(t, err)
	assert.Len(t, got.Tasks, 10_000)
	assert.Len(t, got.Labels, 2*largeMap)
}
