// Package web is what the console's pages share: the frame around them, the time window, charts, and the
// way to the lake and the state.
package web

import (
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/audit"
	"github.com/fresnel/fresnel/internal/querypool"
	"github.com/fresnel/fresnel/internal/state"
)

// Site is the console's routes, and what they draw on.
type Site struct {
	*http.ServeMux
	Lake   *querypool.Pool
	Spark  querypool.Engine // nil unless one is configured
	Audit  audit.Options    // how strictly; each request gives the range
	Now    func() time.Time
	Logger *zap.Logger

	state  atomic.Pointer[state.Database]
	unsent atomic.Int64 // bytes
}

// NewSite has the static files, and no pages yet.
func NewSite(lake *querypool.Pool, logger *zap.Logger) *Site {
	s := &Site{ServeMux: http.NewServeMux(), Lake: lake, Now: time.Now, Logger: logger}
	s.HandleFunc("GET /static/{name}", serveStatic)
	Handle(s, "GET /", View[struct{}]{Files: frameFiles, Template: "missing.html", Load: func(*Request) (struct{}, error) {
		return struct{}{}, NotFound("There is no page at this address.")
	}})
	return s
}

// UseState may be called while pages are served.
func (s *Site) UseState(db *state.Database) { s.state.Store(db) }

// ErrNoState is for a page to explain, since a console needs no state database.
var ErrNoState = errors.New("this console has no state database")

// State gives the database, or ErrNoState.
func (s *Site) State() (*state.Database, error) {
	if db := s.state.Load(); db != nil {
		return db, nil
	}
	return nil, ErrNoState
}

// View is a page, or a panel that htmx puts into one. A panel that is opened by itself gets the frame too.
type View[T any] struct {
	// Section is the path of its entry in the navigation.
	Section string
	// Files has the Template, and any others that it uses. It defines "title" and "content", and may
	// define "controls". Each is given a Page[T]. If Load fails, its error takes the place of "content".
	Files    fs.FS
	Template string
	Uses     []string
	Funcs    template.FuncMap
	// Since is how far back the view looks unless its URL says. It has no time range if that is empty.
	Since string
	Load  func(*Request) (T, error)
}

// Page is what a template is given.
type Page[T any] struct {
	*Request
	Section string
	Data    T
	Err     error
}

// Handle serves a view at a pattern of http.ServeMux.
func Handle[T any](s *Site, pattern string, v View[T]) {
	templates := template.Must(template.Must(frame.Clone()).Funcs(v.Funcs).ParseFS(v.Files, append([]string{v.Template}, v.Uses...)...))
	s.HandleFunc(pattern, func(w http.ResponseWriter, raw *http.Request) {
		page := Page[T]{Section: v.Section}
		if page.Request, page.Err = s.NewRequest(raw, v.Since); page.Err == nil {
			page.Data, page.Err = v.Load(page.Request)
		}
		if to, ok := errors.AsType[Redirect](page.Err); ok {
			http.Redirect(w, raw, string(to), http.StatusSeeOther)
			return
		}
		name := "page"
		if page.IsPanel() {
			name = "panel"
		}
		out := reply{site: s}
		defer out.release()
		switch err := templates.ExecuteTemplate(&out, name, page); {
		case errors.Is(err, ErrCrowded):
			http.Error(w, err.Error(), StatusOf(err))
		case err != nil:
			s.Logger.Error("A page cannot be drawn", zap.String("page", pattern), zap.Error(err))
			http.Error(w, "The page cannot be drawn. The collector's log has the cause.", http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			out.send(w, StatusOf(page.Err))
		}
	})
}

// Redirect is the error by which a view sends the browser to a path.
type Redirect string

func (r Redirect) Error() string { return "see " + string(r) }

type refusal struct {
	error
	status int
}

// BadInput marks an error as the fault of what the user typed.
func BadInput(err error) error { return refusal{err, http.StatusBadRequest} }

// NotFound is the error for an address that names nothing.
func NotFound(message string) error { return refusal{errors.New(message), http.StatusNotFound} }

// StatusOf gives an outcome's HTTP status.
func StatusOf(err error) int {
	if err == nil {
		return http.StatusOK
	}
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	switch querypool.CauseOf(err) {
	case querypool.Statement:
		return http.StatusBadRequest
	case querypool.TooLarge:
		return http.StatusUnprocessableEntity
	case querypool.TooSlow:
		return http.StatusGatewayTimeout
	default:
		return http.StatusServiceUnavailable
	}
}
