// Package airflow is the guard's orchestrator on the REST API of Apache Airflow 3.
//
// It is tested against 3.3.2, and uses only routes and fields that 3.0.0 has too.
package airflow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/fresnel/fresnel/receiver/workflowguardreceiver/internal/orchestrator"
)

const (
	api          = "api/v2/"
	readAttempts = 4
	// longestPause bounds the Retry-After that a read waits for. The next cycle tries again anyway.
	longestPause = 30 * time.Second
)

// Client talks to one Airflow.
type Client struct {
	http      http.Client
	base      string // ends with a slash
	session   *session
	intervals intervals
	// barring keeps one change of the variable from undoing another.
	barring sync.Mutex
	// large holds a value while a call has the turn for a large reply.
	large chan struct{}
}

var _ orchestrator.Orchestrator = (*Client)(nil)

// New makes no request. The config must be valid.
func New(client *http.Client, cfg Config) *Client {
	c := &Client{http: *client, base: strings.TrimRight(cfg.Client.Endpoint, "/") + "/", large: make(chan struct{}, 1)}
	// A redirect would take the credentials elsewhere, and turn a DELETE into a GET that succeeds.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.session = newSession(cfg, c.send)
	return c
}

// Now reads the clock off a request that needs both our rights and Airflow's database.
func (c *Client) Now(ctx context.Context) (time.Time, error) {
	r, err := c.read(ctx, api+"dags?limit=1")
	if err != nil {
		return time.Time{}, c.explain(ctx, err)
	}
	if _, err := decodePage(r.body, "dags"); err != nil {
		return time.Time{}, r.misread(err)
	}
	now, err := http.ParseTime(r.header.Get("Date"))
	if err != nil {
		return time.Time{}, r.misread(errors.New("it has no Date header"))
	}
	return now, nil
}

// explain finds out whether a route is missing because this is Airflow 2, which tells anyone its version.
func (c *Client) explain(ctx context.Context, cause error) error {
	if status, ok := errors.AsType[*statusError](cause); !ok || status.isPassing() {
		return cause
	}
	r, _ := c.send(ctx, request{method: http.MethodGet, target: "api/v1/version"}, "")
	if old, _ := decode[struct {
		Version string `json:"version"`
	}](r.body); old.Version != "" {
		return fmt.Errorf("found Airflow %.20q, which is not supported: want Airflow 3", old.Version)
	}
	return cause
}

type request struct {
	method string
	target string // the escaped path and query, after the endpoint
	body   []byte
}

func (r request) String() string {
	path, _, _ := strings.Cut(r.target, "?")
	return r.method + " /" + path
}

// reply is a successful one.
type reply struct {
	to     request
	code   int
	header http.Header
	body   []byte
}

func (r reply) misread(cause error) error {
	return fmt.Errorf("%s: the reply is not one of Airflow 3: %w", r.to, cause)
}

// get reads one object.
func get[T any](ctx context.Context, c *Client, target string) (object T, err error) {
	r, err := c.read(ctx, target)
	if err != nil {
		return object, err
	}
	return decodeReply[T](r)
}

// read tries again while Airflow is busy or failing.
func (c *Client) read(ctx context.Context, target string) (reply, error) {
	pauses := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.5}
	for attempt := 1; ; attempt++ {
		r, err := c.call(ctx, request{method: http.MethodGet, target: target})
		status, ok := errors.AsType[*statusError](err)
		if !ok || !status.isPassing() || status.retryAfter > longestPause || errors.Is(err, errLogin) || attempt == readAttempts {
			return r, err
		}
		select {
		case <-time.After(max(pauses.NextBackOff(), status.retryAfter)):
		case <-ctx.Done():
			return reply{}, ctx.Err()
		}
	}
}

// write is not tried again: the guard looks at what came of it.
func (c *Client) write(ctx context.Context, method, target string, body any) (reply, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return reply{}, err
	}
	return c.call(ctx, request{method, target, text})
}

// call sends a request with our token, and once more if Airflow refuses that and we get another.
func (c *Client) call(ctx context.Context, req request) (reply, error) {
	turnOf(ctx).release() // before it waits for another call's login
	token, err := c.session.token(ctx, "")
	if err != nil {
		return reply{}, err
	}
	r, err := c.send(ctx, req, token)
	if !errors.Is(err, errCredentials) {
		return r, err
	}
	switch renewed, failure := c.session.token(ctx, token); {
	case failure != nil:
		return reply{}, failure
	case renewed == token:
		return reply{}, err
	default:
		return c.send(ctx, req, renewed)
	}
}

func (c *Client) send(ctx context.Context, req request, token string) (reply, error) {
	turnOf(ctx).release()
	sent, err := http.NewRequestWithContext(ctx, req.method, c.base+req.target, bytes.NewReader(req.body))
	if err != nil {
		return reply{}, err
	}
	sent.Header.Set("Accept", "application/json")
	if req.body != nil {
		sent.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		sent.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.http.Do(sent)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if err != nil {
		return reply{}, fmt.Errorf("%s: %w", req, err)
	}
	defer response.Body.Close()
	body, err := readBody(ctx, response.Body)
	switch {
	case err != nil:
	case response.StatusCode/100 != 2:
		err = newStatusError(req.method, response, body)
	default:
		return reply{req, response.StatusCode, response.Header, body}, nil
	}
	return reply{}, fmt.Errorf("%s: %w", req, err)
}
