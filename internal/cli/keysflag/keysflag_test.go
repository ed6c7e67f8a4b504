package keysflag

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/seal"
)

const secret = "hunter2-hunter2-hunter2"

func loadText(t *testing.T, text string) (seal.Keys, error) {
	file := filepath.Join(t.TempDir(), "keys.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return (&Flag{files: []string{file}}).Load(t.Context())
}

func TestEachShapeGivesTheSameKeys(t *testing.T) {
	t.Setenv("SEAL_KEY", secret)
	for _, text := range []string{
		"2026-12: " + secret,
		"\ufeff# rotated monthly\r\n\r\n2026-12: '" + secret + "'\r\n",
		`{"2026-12": "` + secret + `"}`,
		"keys:\n  2026-12: ${env:SEAL_KEY}",
		"processors:\n  batch:\n  checksum:\n  checksum/a: {keys: {2026-12: '${SEAL_KEY}'}}\n  checksum/b: {keys: {2026-12: " + secret + "}}",
	} {
		keys, err := loadText(t, text)
		require.NoError(t, err, text)
		assert.Equal(t, seal.Keys{"2026-12": []byte(secret)}, keys, text)
	}
}

func TestAnEnvironmentsDigitsStayText(t *testing.T) {
	t.Setenv("SEAL_KEY", "00112233445566778899")
	keys, err := loadText(t, "k1: ${env:SEAL_KEY}")
	require.NoError(t, err)
	assert.Equal(t, "00112233445566778899", string(keys["k1"]))
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	for text, cause := range map[string]string{
		"":                             "has no keys",
		"processors: {checksum: {}}":   "has no keys",
		secret:                         "is not a YAML map",
		"k1=" + secret:                 "is not a YAML map",
		"k0: a\nk1: " + secret + ": x": "line 2 is not a YAML map",
		"k1: ${" + secret + ":x}":      "can all be expanded",
		"k1: [" + secret + "]":         "is not text",
		"k1: 12345678901234567":        "quote a secret",
		"k1: ${env:FRESNEL_UNSET}":     "environment variable",
		secret + ": k1":                "2 bytes",
		"a key: " + secret:             "each id must be",
		"processors: {checksum/a: {keys: {k1: " + secret + "}}, checksum/b: {keys: {k1: " + secret + "2}}}": "second, different key",
	} {
		_, err := loadText(t, text)
		require.ErrorContains(t, err, cause, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := (&Flag{files: []string{"k1=" + secret}}).Load(t.Context())
	require.ErrorContains(t, err, "takes a path")
	assert.NotContains(t, err.Error(), "hunter2")
}
