package main

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/test/harness"
)

// An errand takes a component that fetches, delivers or serves to one of its limits, or past it.
type errand struct {
	name string
	// refusal is what the collector's log must say. With none, it must have no warning.
	refusal string
	// play sets up files and servers, starts the collector, and returns once the work is done.
	play func(*stage) error
	in   container // small, if unset
}

// pulledLimits gives the peak memory at each limit of those components. A query's worker has its own cap, and is left out.
func (b bench) pulledLimits() error {
	b.runErrands(slices.Concat(keeperErrands, workflowErrands, ldapErrands, importErrands, azureErrands, lakeErrands, pageErrands))
	return nil
}

func (b bench) runErrands(errands []errand) {
	for _, o := range errands {
		b.try(o.name, cmp.Or(o.in, small), func() (usage, error) { return o.run(b.fresnel) })
	}
}

// A stage is one errand's folder, stand-in servers and collector.
type stage struct {
	*harness.Process
	binary, folder    string
	in                container
	endpoint, metrics string // the first is ${env:ENDPOINT}
	console           string // where it is not at endpoint
	trouble           error  // of setting up, which start reports
	env               []string
	servers           []func()
	watcher           errgroup.Group
	used              usage
}

// errNotStarted is for the steps that follow a failed start.
var errNotStarted = errors.New("the collector did not start")

var warning = regexp.MustCompile(`\t(warn|error)\t.*`)

func (o errand) run(binary string) (_ usage, err error) {
	s := &stage{binary: binary, in: cmp.Or(o.in, small)}
	if s.folder, err = os.MkdirTemp("", "fresnel-bench-"); err != nil {
		return usage{}, err
	}
	defer s.strike()
	s.endpoint, s.metrics = s.freeEndpoint(), s.freeEndpoint()
	if err := o.play(s); err != nil {
		return usage{}, err
	}
	if err := s.WaitFor("saying "+o.refusal, func() bool { return strings.Contains(s.Log(), o.refusal) }); err != nil {
		return usage{}, err
	}
	if found := warning.FindString(s.Log()); found != "" && o.refusal == "" {
		return usage{}, fmt.Errorf("the collector logged:%.2000s", found)
	}
	if err := errors.Join(s.Stop(), s.watcher.Wait()); err != nil {
		return usage{}, err
	}
	s.used.cpu = s.CPU()
	return s.used, nil
}

func (s *stage) strike() {
	if s.Process != nil {
		_ = s.Kill() // for the paths that fail before Stop
	}
	for _, stop := range s.servers {
		stop()
	}
	_ = os.RemoveAll(s.folder)
}

func (s *stage) note(err error) { s.trouble = errors.Join(s.trouble, err) }

func (s *stage) freeEndpoint() string {
	endpoint, err := harness.FreeEndpoint()
	s.note(err)
	return endpoint
}

// write dates the file back, so that nobody waits for it to settle.
func (s *stage) write(name, text string) {
	path := filepath.Join(s.folder, name)
	s.note(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))))
}

// seed changes the state database of a running collector, in one transaction.
func (s *stage) seed(statements string, args ...any) error {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.folder, "fresnel-data", "state.db")+"?_pragma=busy_timeout(60000)")
	if err != nil {
		return err
	}
	_, err = db.Exec("BEGIN IMMEDIATE; "+statements+"; COMMIT", args...)
	return errors.Join(err, db.Close())
}

// awaitRows waits until the state database has so many of what can follow FROM.
func (s *stage) awaitRows(least int, from string) error {
	return s.WaitFor(fmt.Sprint(least, " rows of ", from), func() bool {
		time.Sleep(time.Second)
		return s.seed(`SELECT json(iif(count(*) >= ?, '1', 'not yet')) FROM `+from, least) == nil // json fails on the latter
	})
}

// serve gives the URL of a server that answers each request with a text.
func (s *stage) serve(answer func(*http.Request) string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, answer(r)) // the collector hangs up on what is too large
	}))
	s.servers = append(s.servers, server.Close)
	return server.URL
}

// listen gives the address of a server that speaks to each client until that hangs up.
func (s *stage) listen(speak func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if s.note(err); err != nil {
		return ""
	}
	s.servers = append(s.servers, func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				speak(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// start takes the parts of a config, which are merged.
func (s *stage) start(configs ...string) (err error) {
	argv := append(s.in.under(), s.binary, "--config", harness.MetricsConfig(s.metrics))
	for i, config := range configs {
		name := fmt.Sprint("config", i, ".yaml")
		s.write(name, config)
		argv = append(argv, "--config", name)
	}
	if s.trouble != nil {
		return s.trouble
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.folder, append([]string{"ENDPOINT=" + s.endpoint}, s.env...)
	if s.Process, err = harness.StartProcess(cmd); err != nil {
		return err
	}
	s.watcher.Go(func() (err error) {
		s.used.peakKiB, err = peakAnonymousKiB(s.PID())
		return err
	})
	return s.WaitReady()
}

// pull starts a receiver whose pipelines lead nowhere.
func (s *stage) pull(receiver, settings string, signals ...string) error {
	configs := []string{fmt.Sprintf("{receivers: {%s: %s}, extensions: {state: }, exporters: {nop: }, service: {extensions: [state]}}", receiver, settings)}
	for _, signal := range signals {
		configs = append(configs, fmt.Sprintf("service::pipelines::%s: {receivers: [%s], exporters: [nop]}", signal, receiver))
	}
	return s.start(configs...)
}

// reach waits until one of the collector's own metrics is at least so high, for as long as it rises.
func (s *stage) reach(least int, metric string, labels ...string) (err error) {
	if s.Process == nil {
		return errNotStarted
	}
	for reached := 0; reached < least && err == nil; {
		err = s.WaitFor(fmt.Sprint(metric, labels, " rising from ", reached, " to ", least), func() bool {
			time.Sleep(time.Second)                                             // a page of many series is costly
			value, _ := harness.Metric(s.metrics, "otelcol_"+metric, labels...) // a failure gives 0
			before := reached
			reached = max(reached, int(value))
			return reached > before
		})
	}
	return err
}

// post makes some requests at once, each of which must get one of the statuses.
func (s *stage) post(atOnce int, path, contentType, body string, statuses ...int) error {
	return s.request(atOnce, http.MethodPost, path, contentType, body, statuses)
}

func (s *stage) get(atOnce int, path string, statuses ...int) error {
	return s.request(atOnce, http.MethodGet, path, "", "", statuses)
}

func (s *stage) request(atOnce int, method, path, contentType, body string, statuses []int) error {
	if s.Process == nil {
		return errNotStarted
	}
	var requests errgroup.Group
	for range atOnce {
		requests.Go(func() error {
			request, err := http.NewRequest(method, "http://"+s.endpoint+path, strings.NewReader(body))
			if err != nil {
				return err
			}
			request.Header.Set("Content-Type", contentType)
			response, err := (&http.Client{Timeout: harness.Patience}).Do(request)
			if err != nil {
				return fmt.Errorf("%w\n%.4000s", err, s.Log())
			}
			defer response.Body.Close()
			if !slices.Contains(statuses, response.StatusCode) {
				text, _ := io.ReadAll(response.Body) // it only explains
				return fmt.Errorf("%.60s got %s: %s", path, response.Status, text[max(0, len(text)-600):])
			}
			_, err = io.Copy(io.Discard, response.Body)
			return err
		})
	}
	return requests.Wait()
}

// numbered repeats a text, with another number in the place of # each time.
func numbered(count int, text string) string {
	var all strings.Builder
	for n := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(n)))
	}
	return all.String()
}

// filling is as numbered, for as many as fit in a size.
func filling(size int, text string) string {
	var all strings.Builder
	for n := 0; ; n++ {
		next := strings.ReplaceAll(text, "#", fmt.Sprintf("%x", n))
		if all.Len()+len(next) > size {
			return all.String()
		}
		all.WriteString(next)
	}
}

func xs(count int) string { return strings.Repeat("x", count) }
