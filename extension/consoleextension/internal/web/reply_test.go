package web

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

// slowClient does something else before it reads.
type slowClient struct {
	http.ResponseWriter
	meanwhile func()
}

func (c slowClient) Write(p []byte) (int, error) {
	c.meanwhile()
	return len(p), nil
}

func TestAPageThatIsBeingDrawnCounts(t *testing.T) {
	site, piece := new(Site), bytes.Repeat([]byte("x"), largeReply/4)
	first, second := reply{site: site}, reply{site: site}
	for range mostUnsent / len(piece) {
		_, err := first.Write(piece)
		require.NoError(t, err)
	}
	_, err := second.Write(bytes.Repeat(piece, 4))
	require.ErrorIs(t, err, ErrCrowded)
	client := httptest.NewRecorder()
	first.send(client, http.StatusOK)
	require.Equal(t, mostUnsent, client.Body.Len())
	first.release()
	second.release()
	require.Zero(t, site.unsent.Load())
}

func TestUnreadRepliesHoldUpOnlyLargeOnes(t *testing.T) {
	site, body := new(Site), make([]byte, mostUnsent)
	send := func(size int) error { return site.Send(httptest.NewRecorder(), http.StatusOK, body[:size]) }
	require.NoError(t, site.Send(slowClient{httptest.NewRecorder(), func() {
		require.ErrorIs(t, send(largeReply), ErrCrowded)
		require.NoError(t, send(largeReply-1))
	}}, http.StatusOK, body))
	require.NoError(t, send(largeReply))
}
