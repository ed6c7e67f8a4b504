package spoolprocessor

import (
	"context"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/ledger"
)

// send returns nil once each item of a request is accepted or a dead letter.
func (q *queue[T]) send(ctx context.Context, r request) error {
	// The pipeline owns what it is offered, so each offer decodes anew.
	var undecodable error
	decode := func() (batch T) {
		if batch, undecodable = q.signal.Unmarshal[r.encoding](r.bytes); undecodable != nil {
			return q.signal.New()
		}
		return batch
	}
	refusal, err := q.offer(ctx, decode)
	if undecodable != nil {
		return q.bury(ctx, r, deadletter.Undecodable, undecodable, q.signal.New())
	}
	if refusal == nil {
		return err
	}

	refused, _ := q.signal.Sift(decode(), func(part func() T) (error, bool) {
		refusal, err = q.offer(ctx, part)
		return refusal, err == nil
	})
	if err != nil || q.signal.Count(refused) == 0 {
		return err
	}
	// A connection that is reset looks like a refusal too, so what is left gets one more chance.
	if refusal, err = q.offer(ctx, func() T { return q.signal.Cut(refused, 1)[0] }); refusal == nil {
		return err
	}
	if bytes, err := q.signal.Marshal[r.encoding](refused); err == nil { // or else the letter keeps them all
		r.bytes = bytes
	}
	return q.bury(ctx, r, deadletter.Refused, refusal, refused)
}

// offer gives the pipeline a batch until it accepts, or refuses for good.
func (q *queue[T]) offer(ctx context.Context, build func() T) (refusal, err error) {
	var attempts ledger.Attempts
	err = q.persevere(ctx, troubleSending, func() error {
		batch := build()
		items := q.signal.Count(batch)
		if items == 0 {
			return nil
		}
		switch err := q.next(attempts.Next(q.signing(ctx)), batch); {
		case err == nil:
			q.telemetry.count(outcomeSent, items)
		case blamesData(err) && ctx.Err() == nil:
			refusal = err
		default:
			return err
		}
		return nil
	})
	return refusal, err
}

// signing carries the key for receipts across the spool, which no call's context crosses.
func (q *queue[T]) signing(ctx context.Context) context.Context {
	if signer := q.signer.Load(); signer != nil {
		return ledger.WithSigner(ctx, signer)
	}
	return ctx
}

// blamesData tells a refusal of what was sent from one of the sender or the route. OTLP calls both
// permanent, but an expired token or a missing pipeline is mended without changing the data.
func blamesData(err error) bool {
	switch status.Code(err) {
	case codes.Unauthenticated, codes.PermissionDenied, codes.Unimplemented, codes.NotFound:
		return false
	default:
		return consumererror.IsPermanent(err)
	}
}

// bury keeps a request as a dead letter, and passes its event on.
func (q *queue[T]) bury(ctx context.Context, r request, reason string, cause error, held T) error {
	letter := q.box.Address(deadletter.Letter{Value: r.bytes}, reason, cause)
	letter.Encoding = r.encoding
	letters := []deadletter.Letter{letter}
	if err := q.persevere(ctx, troubleLetters, func() error { return q.box.Put(ctx, letters) }); err != nil {
		return err
	}
	q.telemetry.count(outcomeDeadLetter, q.signal.Count(held))
	if q.tell == nil {
		return nil
	}
	events := func() T { return q.tell(q.signing(ctx), letters, held) }
	refusal, err := q.offer(ctx, events)
	if refusal != nil { // perhaps only a reset, and without their receipt the records count as missing
		_, err = q.offer(ctx, events)
	}
	return err // a refused event leaves the letter and the log
}
