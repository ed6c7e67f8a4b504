// Package health reports the outages that a component waits out.
package health

import (
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"
)

// Reporter logs an outage once a minute for each cause, and keeps the component's status.
type Reporter struct {
	logger *zap.Logger
	host   component.Host

	mu     sync.Mutex
	warned map[string]time.Time // by message; those that still hold
}

// New starts out well.
func New(logger *zap.Logger, host component.Host) *Reporter {
	// These errors are the world's, not the code's.
	return &Reporter{logger: logger.WithOptions(zap.AddStacktrace(zap.FatalLevel)), host: host, warned: map[string]time.Time{}}
}

// Report notes the outcome of an attempt. trouble is a constant that says what a failure means.
func (h *Reporter) Report(trouble string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	last, failing := h.warned[trouble]
	switch {
	case err != nil && time.Since(last) >= time.Minute:
		h.warned[trouble] = time.Now()
		h.logger.Warn(trouble, zap.Error(err))
		componentstatus.ReportStatus(h.host, componentstatus.NewRecoverableErrorEvent(err))
	case err == nil && failing:
		delete(h.warned, trouble)
		h.logger.Info("Recovered", zap.String("from", trouble))
		if len(h.warned) == 0 {
			componentstatus.ReportStatus(h.host, componentstatus.NewEvent(componentstatus.StatusOK))
		}
	}
}
