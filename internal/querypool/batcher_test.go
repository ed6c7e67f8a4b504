package querypool

import (
	"encoding/gob"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/tabular"
)

func TestAHeldResultIsCutByItsSizeAsJSON(t *testing.T) {
	row := []tabular.Cell{{Text: strings.Repeat("\x01", int(mostHeld)/5)}}
	for mostRows, want := range map[int]error{0: nil, 10: errEnough} {
		b := &batcher{replies: gob.NewEncoder(io.Discard), mostRows: mostRows}
		require.NoError(t, b.Row(row), "the first row is never cut")
		require.Equal(t, want, b.Row(row))
	}
}
