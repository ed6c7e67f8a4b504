package bytesize

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSpellings(t *testing.T) {
	for text, want := range map[string]Size{"1024": KiB, "64MiB": 64 * MiB, "64 mib": 64 * MiB, "1.5 GB": 1_500_000_000} {
		var got Size
		require.NoError(t, got.Set(text))
		require.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "-1", "lots", "9EiB"} {
		require.ErrorContains(t, new(Size).Set(text), "is not a size", text)
	}
}
