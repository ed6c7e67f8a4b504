package airflow

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/fresnel/fresnel/internal/bytesize"
)

const (
	largestReply = 64 * bytesize.MiB
	// A largeReply waits for its turn, since decoding one takes several copies.
	largeReply = bytesize.MiB
)

var errTooLarge = fmt.Errorf("the reply is larger than %v", largestReply)

// turn is one call's right to a large reply, which it keeps up to its next request or its end.
type turn struct {
	taken  chan struct{} // the client's
	isHeld bool
}

type turnKey struct{}

// takingTurns is for the calls that the guard makes several of at once.
func (c *Client) takingTurns(ctx context.Context) (_ context.Context, end func()) {
	t := &turn{taken: c.large}
	return context.WithValue(ctx, turnKey{}, t), t.release
}

// turnOf gives nil for a call that is made alone.
func turnOf(ctx context.Context) *turn {
	t, _ := ctx.Value(turnKey{}).(*turn)
	return t
}

func (t *turn) await(ctx context.Context) error {
	if t == nil {
		return nil
	}
	select {
	case t.taken <- struct{}{}:
		t.isHeld = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *turn) release() {
	if t != nil && t.isHeld {
		t.isHeld = false
		<-t.taken
	}
}

func readBody(ctx context.Context, body io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(body, int64(largeReply)))
	if err != nil || len(text) < int(largeReply) {
		return text, err
	}
	if err := turnOf(ctx).await(ctx); err != nil {
		return nil, err
	}
	switch text, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(text), body), int64(largestReply)+1)); {
	case err != nil:
		return nil, err
	case len(text) > int(largestReply):
		return nil, errTooLarge
	}
	return text, nil
}
