// Package reload keeps a document that people edit while the collector runs. A SIGHUP would not do for
// that: it restarts every pipeline, and ends the process if the edit is bad.
package reload

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fresnel/fresnel/internal/sleep"
)

const (
	// settle is how long new text must stand before it is believed. Half of a file may well parse.
	settle    = 500 * time.Millisecond
	mostTries = 20
)

// Document is the last good value of a live document. It is safe for concurrent use.
type Document[T any] struct {
	source  source
	parse   func([]byte) (T, error)
	value   atomic.Pointer[T]
	trouble atomic.Pointer[error]
	stop    context.CancelFunc
	polling sync.WaitGroup

	// These two belong to the poller.
	text    []byte // as last read, good or bad; nil until then
	refusal error  // of that text
}

// Read gives the document at a path, an object-store URL or an HTTPS URL. No error holds a URL's secrets.
func Read[T any](ctx context.Context, location string, parse func([]byte) (T, error)) (T, error) {
	return ReadUpTo(ctx, location, mostBytes>>20, parse)
}

// ReadUpTo is Read for a document that may have some other number of MiB than 4.
func ReadUpTo[T any](ctx context.Context, location string, mebibytes int, parse func([]byte) (T, error)) (T, error) {
	d := watch(ctx, location, mebibytes<<20, parse, func(error) {})
	d.Close()
	return d.Current(), d.Trouble()
}

// Watch reads a document as Read does, and then polls it until Close, even if that first reading failed. ctx
// bounds only the first reading.
//
// A failure keeps the last good value. report is given each new failure, and nil once the document is good
// again, one call at a time.
func Watch[T any](ctx context.Context, location string, parse func([]byte) (T, error), report func(error)) *Document[T] {
	return watch(ctx, location, mostBytes, parse, report)
}

func watch[T any](ctx context.Context, location string, most int, parse func([]byte) (T, error), report func(error)) *Document[T] {
	d := &Document[T]{parse: parse, stop: func() {}}
	var err error
	if d.source, err = locate(location); err != nil {
		d.note(err, report)
		return d
	}
	d.source.most = most
	d.note(d.load(ctx), report)
	ctx, d.stop = context.WithCancel(context.WithoutCancel(ctx))
	d.polling.Go(func() {
		defer d.source.close()
		for sleep.For(ctx, d.source.interval) {
			if err := d.refresh(ctx); ctx.Err() == nil {
				d.note(err, report)
			}
		}
	})
	return d
}

// Current gives the last good value, or the zero value if there has been none. Callers share it, so none may
// change it.
func (d *Document[T]) Current() (value T) {
	if good := d.value.Load(); good != nil {
		value = *good
	}
	return value
}

// WasGood reports whether there has been a good value.
func (d *Document[T]) WasGood() bool { return d.value.Load() != nil }

// Trouble says why the document as it now stands is not in use. It is nil if it is.
func (d *Document[T]) Trouble() error {
	if err := d.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// String names the document, with no secret.
func (d *Document[T]) String() string { return d.source.name }

// Close ends the polling. Neither parse nor report is called once it has returned.
func (d *Document[T]) Close() {
	d.stop()
	d.polling.Wait()
}

func (d *Document[T]) note(err error, report func(error)) {
	if fmt.Sprint(err) != fmt.Sprint(d.Trouble()) {
		d.trouble.Store(&err)
		report(err)
	}
}

// load waits for a file that is being written, but does not hold up a start for any other.
func (d *Document[T]) load(ctx context.Context) error {
	text, err := d.source.read(ctx)
	for tries := 0; err == nil && d.source.isFresh(); tries++ {
		if tries == mostTries || !sleep.For(ctx, settle) {
			return cmp.Or(ctx.Err(), fmt.Errorf("%s keeps changing", d))
		}
		earlier := text
		if text, err = d.source.read(ctx); bytes.Equal(text, earlier) {
			break
		}
	}
	if err != nil {
		return err
	}
	return d.take(text)
}

// refresh compares the text itself, as times and sizes miss a quick edit and a swapped link.
func (d *Document[T]) refresh(ctx context.Context) error {
	text, err := d.source.read(ctx)
	if err == nil && d.text != nil && bytes.Equal(text, d.text) {
		return d.refusal
	}
	// A failure is given time too: some editors move the old file away before they write the new.
	if !sleep.For(ctx, settle) {
		return ctx.Err()
	}
	again, errAgain := d.source.read(ctx)
	switch {
	case errAgain != nil:
		return errAgain
	case err != nil || !bytes.Equal(text, again):
		return d.Trouble() // still being written
	}
	return d.take(text)
}

func (d *Document[T]) take(text []byte) error {
	if len(text) == 0 {
		// What a full disk leaves, or a failed command whose output was sent there.
		d.text, d.refusal = text, fmt.Errorf("%s is empty. If that is meant, leave a comment in it", d)
		return d.refusal
	}
	value, err := d.parse(text)
	if d.text, d.refusal = text, nil; err != nil {
		d.refusal = fmt.Errorf("%s: %w", d, err)
	} else {
		d.value.Store(&value)
	}
	return d.refusal
}
