package reload

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/sleep"
)

// Alarm is the alert about a document that cannot be used.
type Alarm struct {
	Rule string
	// Component is the id of the one that reads it.
	Component string
	// Consequence starts the summary of a firing alert. Good is that of a resolved one.
	Consequence func() string
	Good        string
	// Tell hands an alert to a pipeline.
	Tell func(context.Context, event.Alert) error
}

// Raise tells each change of the document's state until it is taken, and reminds of a failure, in the background.
// Tell is not called once stop has returned.
func (d *Document[T]) Raise(alarm Alarm) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var raising sync.WaitGroup
	raising.Go(func() { d.raise(ctx, alarm) })
	return func() {
		cancel()
		raising.Wait()
	}
}

func (d *Document[T]) raise(ctx context.Context, alarm Alarm) {
	host, _ := os.Hostname() // tells replicas apart, where it is known
	var told error
	var at time.Time
	for ok := true; ok; ok = sleep.For(ctx, time.Second) {
		trouble := d.Trouble()
		if fmt.Sprint(trouble) == fmt.Sprint(told) && (trouble == nil || time.Since(at) < event.Reminder) {
			continue
		}
		alert := event.Alert{Rule: alarm.Rule, Subject: alarm.Component + " on " + host, Summary: alarm.Good}
		if trouble != nil {
			alert.Firing, alert.Expires = true, time.Now().Add(event.Lifetime) // a restart forgets it
			alert.Summary = strings.ToValidUTF8(fmt.Sprintf("%s: %.1000s", alarm.Consequence(), trouble), "\uFFFD")
		}
		if alarm.Tell(ctx, alert) == nil {
			told, at = trouble, time.Now()
		}
	}
}
