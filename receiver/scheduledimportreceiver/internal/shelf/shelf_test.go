package shelf

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAShelfGivesItsTextsBackWithOrWithoutATemporaryFolder(t *testing.T) {
	for folder, isThere := range map[string]bool{t.TempDir(): true, filepath.Join(t.TempDir(), "none"): false} {
		t.Setenv("TMPDIR", folder)
		s, places := new(Shelf), map[string]Text{"": {}}
		for n := range 3000 {
			text := strconv.Itoa(n) + strings.Repeat("x", 1000)
			places[text] = s.Put(text)
		}
		for want, place := range places {
			text, err := place.Get()
			require.NoError(t, err)
			require.Equal(t, want, text)
		}
		assert.Equal(t, isThere, len(s.held) < mostHeld)
		s.Close()
	}
}
