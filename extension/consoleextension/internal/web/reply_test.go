package web

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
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

func TestASmallContainerHoldsFewerUnreadReplies(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(400 << 20))
	site, body := new(Site), make([]byte, 50<<20)
	for unread, want := range map[int]error{len(body): ErrCrowded, len(body) - 1: nil} {
		require.NoError(t, site.Send(slowClient{httptest.NewRecorder(), func() {
			require.ErrorIs(t, site.Send(httptest.NewRecorder(), http.StatusOK, body[:largeReply]), want)
		}}, http.StatusOK, body[:unread]))
	}
}
