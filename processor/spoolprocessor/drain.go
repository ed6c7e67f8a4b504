package spoolprocessor

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/internal/spool"
)

const firstRetry = 100 * time.Millisecond

// What a failure means, for the log and the component's status.
const (
	troubleDisk    = "The spool cannot be read or trimmed; trying again"
	troubleSending = "The destination takes nothing for now. Data waits in the spool, and senders are pushed back once it is full"
	troubleLetters = "A dead letter cannot be kept for now, so the spool waits"
)

// drain passes segments on, oldest first, until the spool is sealed and empty.
func (q *queue[T]) drain(ctx context.Context) error {
	for ctx.Err() == nil {
		wait, cancel := context.WithTimeout(ctx, q.cfg.FlushInterval)
		segment, err := q.spool.Oldest(wait)
		cancel()
		switch {
		case errors.Is(err, spool.ErrClosed):
			return nil
		case err != nil:
			q.spool.Roll()
		default:
			if err := q.pass(ctx, segment); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// pass removes a segment once all that it holds is accepted or a dead letter.
func (q *queue[T]) pass(ctx context.Context, segment *spool.Segment) error {
	var held []request
	var damage []spool.Damage
	if err := q.persevere(ctx, troubleDisk, func() (err error) {
		held, damage, err = q.read(segment)
		return err
	}); err != nil {
		return err
	}

	senders, sending := errgroup.WithContext(ctx)
	senders.SetLimit(q.cfg.Concurrency)
	for _, r := range held {
		senders.Go(func() error { return q.send(sending, r) })
	}
	if err := senders.Wait(); err != nil {
		return err
	}

	return q.persevere(ctx, troubleDisk, func() (err error) {
		path := segment.Path()
		if slices.ContainsFunc(damage, func(d spool.Damage) bool { return !d.Torn }) {
			path, err = q.spool.SetAside(segment)
		} else {
			err = q.spool.Remove(segment)
		}
		for i := 0; err == nil && i < len(damage); i++ {
			damage[i].Path = path
			q.telemetry.damaged(damage[i])
		}
		return err
	})
}

func (q *queue[T]) read(segment *spool.Segment) ([]request, []spool.Damage, error) {
	reader, err := segment.Open()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, []spool.Damage{{Size: segment.Size(), Cause: "the file was deleted"}}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	defer reader.Close()
	joined := requests{size: int(q.cfg.RequestSize)}
	damage, err := reader.Scan(func(_ spool.Place, entry []byte) error { return joined.add(entry) })
	return joined.all, damage, err
}

// persevere calls attempt until it gives nil. Once the processor is closing it tries only once more.
func (q *queue[T]) persevere(ctx context.Context, trouble string, attempt func() error) error {
	for wait, last := min(firstRetry, q.cfg.MaxRetryInterval), false; ; wait = min(2*wait, q.cfg.MaxRetryInterval) {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := attempt()
		q.health.Report(trouble, err)
		if err == nil || last {
			return err
		}
		q.telemetry.SpoolRetries.Add(ctx, 1, q.telemetry.labels)
		select {
		case <-time.After(wait/2 + rand.N(wait/2)): // so that a fleet does not come back in step
		case <-q.closing:
			last = true
		}
	}
}
