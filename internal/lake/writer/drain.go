package writer

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/spool"
)

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 10 * time.Second
)

// drain stores segments, oldest first, until the spool is sealed and empty.
func (w *Writer) drain(ctx context.Context) error {
	for {
		segment, err := w.spool.Oldest(ctx)
		if errors.Is(err, spool.ErrClosed) {
			return nil
		}
		if err == nil {
			err = w.persevere(ctx, segment)
		}
		if err != nil {
			return err
		}
	}
}

// persevere stores a segment, however long the lake is away. Once the writer is closing it tries once more.
func (w *Writer) persevere(ctx context.Context, segment *spool.Segment) error {
	defer w.plans.drop(segment)
	job := job{Writer: w, segment: segment, plan: w.plans.get(segment)}
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		last := w.isClosing()
		err := job.attempt(ctx)
		w.observer.Attempted(err)
		if err == nil || last || ctx.Err() != nil {
			return err
		}
		select {
		case <-time.After(wait/2 + rand.N(wait/2)): // so that a fleet does not come back in step
		case <-w.closing:
		}
	}
}

func (w *Writer) isClosing() bool {
	select {
	case <-w.closing:
		return true
	default:
		return false
	}
}

// job is one segment on its way to the lake.
type job struct {
	*Writer
	segment *spool.Segment
	plan    *plan // what is left to store; nil if the segment must be scanned
}

func (j *job) attempt(ctx context.Context) error {
	err := j.store(ctx)
	if errors.As(err, new(spool.Damage)) {
		// The segment has changed since it was planned. A scan finds what is still sound.
		j.plan = nil
		err = j.store(ctx)
	}
	if err != nil {
		return err
	}
	return j.trim()
}

func (j *job) store(ctx context.Context) error {
	if j.plan == nil {
		scanned, err := scanPlan(j.segment)
		if errors.Is(err, fs.ErrNotExist) {
			scanned, err = newPlan(), nil
			scanned.damage = []spool.Damage{j.wholeSegment("the file was deleted")}
		}
		if err != nil {
			return err
		}
		j.plan = scanned
	}
	return j.storeFiles(ctx)
}

func (j *job) wholeSegment(cause string) spool.Damage {
	return spool.Damage{Path: j.segment.Path(), Size: j.segment.Size(), Cause: cause}
}

// trim takes the stored segment out of the spool, and keeps it if any of it could not be read.
func (j *job) trim() (err error) {
	path := j.segment.Path()
	if slices.ContainsFunc(j.plan.damage, func(d spool.Damage) bool { return !d.Torn }) {
		path, err = j.spool.SetAside(j.segment)
	} else {
		err = j.spool.Remove(j.segment)
	}
	if err != nil {
		return err
	}
	for _, damage := range j.plan.damage {
		damage.Path = path
		j.observer.Damaged(damage)
	}
	return nil
}
