// Package api is the console's JSON API. docs/api.md describes it, and is a promise.
package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/fresnel/fresnel/extension/consoleextension/internal/alerts"
	"github.com/fresnel/fresnel/extension/consoleextension/internal/web"
	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/when"
)

type api struct {
	site  *web.Site
	board *alerts.Board
	// listing lets one request at a time spell out the alerts, which takes several copies of them.
	listing *semaphore.Weighted
}

type endpoint struct {
	methods, keys []string
	answer        func(*http.Request, params) ([]byte, error)
}

// Register takes every path under /api/.
func Register(site *web.Site, board *alerts.Board) {
	a := api{site, board, semaphore.NewWeighted(1)}
	reading := []string{http.MethodGet, http.MethodHead}
	all := endpoints{site, map[string]endpoint{
		"/api/v1/query":  {append(slices.Clip(reading), http.MethodPost), []string{"sql", "since", "until", "limit"}, a.query},
		"/api/v1/audit":  {reading, []string{"since", "until", "settle"}, a.audit},
		"/api/v1/alerts": {reading, []string{"state"}, a.alerts},
	}}
	// A pattern with no method would conflict with the site's "GET /".
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions} {
		site.Handle(method+" /api/", all)
	}
}

type endpoints struct {
	site   *web.Site
	byPath map[string]endpoint
}

func (all endpoints) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	e, known := all.byPath[r.URL.Path]
	switch {
	case !known:
		refuse(w, "there is no such path: want /api/v1/query, /api/v1/audit or /api/v1/alerts", http.StatusNotFound)
		return
	case !slices.Contains(e.methods, r.Method):
		w.Header().Set("Allow", strings.Join(e.methods, ", "))
		refuse(w, fmt.Sprintf("found the method %s, want one of %s", r.Method, w.Header().Get("Allow")), http.StatusMethodNotAllowed)
		return
	}
	given, err := readParams(r, e.keys)
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		refuse(w, fmt.Sprintf("the body is over %d bytes", large.Limit), http.StatusRequestEntityTooLarge)
	} else if err != nil {
		refuse(w, err.Error(), http.StatusBadRequest)
	} else if body, err := e.answer(r, given); err != nil {
		refuse(w, err.Error(), web.StatusOf(err))
	} else if err := all.site.Send(w, http.StatusOK, body); err != nil {
		refuse(w, err.Error(), web.StatusOf(err))
	}
}

func refuse(w http.ResponseWriter, message string, status int) {
	type failure struct {
		Message string `json:"message"`
	}
	body, _ := encode(map[string]failure{"error": {message}}) // text cannot fail
	w.WriteHeader(status)
	_, _ = w.Write(body) // only a client that has gone fails it
}

func encode[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return text.Bytes(), err
}

func (a api) audit(r *http.Request, given params) (_ []byte, err error) {
	options := a.site.Audit
	if options.Within, err = given.within(a.site.Now()); err != nil {
		return nil, err
	}
	if settle := given["settle"]; settle != "" {
		if options.Settle, err = when.Duration(settle); err != nil {
			return nil, web.BadInput(fmt.Errorf("settle %.40q %w", settle, err))
		}
	}
	// A script would take the audit of nothing for a clean one.
	if err := a.site.Lake.Missing(); err != nil {
		return nil, err
	}
	report, err := a.site.Lake.Audit(r.Context(), options)
	if err != nil {
		return nil, err
	}
	return encode(report)
}

func (a api) alerts(r *http.Request, given params) ([]byte, error) {
	state := strings.ToLower(given["state"])
	switch state {
	case "":
		state = event.Firing
	case event.Firing, event.Resolved, "all":
	default:
		return nil, web.BadInput(fmt.Errorf("state: found %.40q, want firing, resolved or all", given["state"]))
	}
	if err := a.listing.Acquire(r.Context(), 1); err != nil {
		return nil, err
	}
	defer a.listing.Release(1)
	list, err := a.board.List(r.Context(), a.site.Now())
	if err != nil {
		return nil, err
	}
	chosen := []alerts.Alert{}
	for _, alert := range list {
		if state == "all" || alert.State == state {
			chosen = append(chosen, alert)
		}
	}
	return encode(map[string][]alerts.Alert{"alerts": chosen})
}
