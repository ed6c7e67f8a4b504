package reload

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

type task struct {
	Name  string        `yaml:"name"`
	Every time.Duration `yaml:"every"`
}

type tasks struct {
	Tasks  []task            `yaml:"tasks"`
	Labels map[string]string `yaml:"labels"`
}

func TestYAMLAsPeopleSaveIt(t *testing.T) {
	const clean = "tasks:\n  - name: |\n      a\n      é\n    every: 1m\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "---\n" + clean + "---\n# end\n", clean + "  -\n"} {
		got, err := YAML[tasks]([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, tasks{Tasks: []task{{"a\né\n", time.Minute}}}, got, text)
	}
	got, err := YAML[tasks]([]byte("# none yet\n"))
	require.NoError(t, err)
	assert.Zero(t, got)
}

func TestAnUnquotedVariableInBracesIsNamed(t *testing.T) {
	_, err := YAML[tasks]([]byte("tasks:\n  - {name: postgres://u:${env:X}@host/x}"))
	assert.ErrorContains(t, err, "line 2 has ${...} inside braces")
}

func TestYAMLErrorsGiveTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"tasks:\n  - title: a":                 `line 2: unknown key "title"`,
		"tasks: []\ntasks: []":                 `line 2: mapping key "tasks" already defined at line 1`,
		"labels:\n  a: b\n  a: c":              `line 3: mapping key "a" already defined at line 2`,
		"tasks: []\n---\ntasks: []":            "line 2: a second document starts here, and only one is read",
		"tasks:\n  - every: 5":                 `line 2: found "5", want a duration such as 30s, 5m or 24h`,
		"tasks:\n  - name: {a}":                "line 2: found keys and values, want text (quote it if it starts with { or [)",
		"tasks: {name: a}":                     "line 1: found keys and values, want a list",
		"- name: a":                            "line 1: found a list, which does not belong there",
		"tasks:\n\t- name: a":                  "line 2: found character that cannot start any token (line 2 has a tab or a no-break space where YAML takes only plain spaces)",
		"labels:\n  a: b\ntasks:\u00a0[]\n":    "line 3: could not find expected ':' (line 3 has a tab or a no-break space where YAML takes only plain spaces)",
		"{a: 1, b: 1, c: 1, d: 1, e: 1, f: 1}": `line 1: unknown key "a"; line 1: unknown key "b"; line 1: unknown key "c"; line 1: unknown key "d"; line 1: unknown key "e"; and 1 more`,
	} {
		_, err := YAML[tasks]([]byte(text))
		assert.EqualError(t, err, want)
	}
}
