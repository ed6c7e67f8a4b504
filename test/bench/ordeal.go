package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fresnel/fresnel/test/harness"
)

const noMetrics = "yaml:service::telemetry::metrics: {level: none, readers: []}"

// An ordeal is one run of the binary in a container, in a folder where ./input is what the function gives.
type ordeal struct {
	name    string
	args    []string // one that is $NAME is taken from the site's environment
	input   func() string
	prints  string    // what standard output must have
	refusal string    // what either output must say; empty if the input must be taken
	in      container // small, if unset
}

// ordealSite is where ordeals run.
type ordealSite struct {
	binary, folder string
	env            []string
}

func (b bench) newSite() (site ordealSite, err error) {
	site.binary = b.fresnel
	site.folder, err = os.MkdirTemp("", "fresnel-bench-")
	return site, err
}

func (site ordealSite) remove() { _ = os.RemoveAll(site.folder) }

// series tries ordeals in order, each on what the last has left, in a site that is prepared once one of them is chosen.
func (b bench) series(name string, env []string, prepare func(ordealSite) error, ordeals []ordeal) error {
	site, err := b.newSite()
	if err != nil {
		return err
	}
	defer site.remove()
	site.env = env
	prepared := sync.OnceValue(func() error { return prepare(site) })
	for _, o := range ordeals {
		b.try(o.name+": "+name, cmp.Or(o.in, small), func() (usage, error) {
			if err := prepared(); err != nil {
				return usage{}, err
			}
			return site.run(o)
		})
	}
	return nil
}

// startCollector starts one that has no cap.
func (site ordealSite) startCollector(configs ...string) (collector *harness.Process, endpoint string, err error) {
	if endpoint, err = harness.FreeEndpoint(); err != nil {
		return nil, "", err
	}
	cmd := exec.Command(site.binary, "--config", noMetrics)
	for _, config := range configs {
		cmd.Args = append(cmd.Args, "--config", "yaml:"+config)
	}
	cmd.Dir, cmd.Env = site.folder, append([]string{"ENDPOINT=" + endpoint}, site.env...)
	if collector, err = harness.StartProcess(cmd); err != nil {
		return nil, "", err
	}
	if err := collector.WaitReady(); err != nil {
		return nil, "", errors.Join(err, collector.Kill())
	}
	return collector, endpoint, nil
}

// run ends a collector as soon as it has started.
func (site ordealSite) run(o ordeal) (used usage, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	cmd, err := site.command(ctx, o)
	if err != nil {
		return used, err
	}
	output := &transcript{ready: cancel}
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		return used, err
	}
	peakKiB, unwatched := peakAnonymousKiB(cmd.Process.Pid)
	if err = cmd.Wait(); errors.Is(ctx.Err(), context.Canceled) {
		err = nil
	}
	if err = errors.Join(o.judge(string(output.text), err), unwatched, os.RemoveAll(filepath.Join(site.folder, "fresnel-data"))); err != nil {
		return used, fmt.Errorf("%w\n%.2000s", err, output.text)
	}
	return usage{peakKiB: peakKiB, cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

func (site ordealSite) command(ctx context.Context, o ordeal) (*exec.Cmd, error) {
	forward, err1 := harness.FreeEndpoint()
	console, err2 := harness.FreeEndpoint()
	err := errors.Join(err1, err2)
	if o.input != nil && err == nil {
		path, settled := filepath.Join(site.folder, "input"), time.Now().Add(-time.Hour)
		err = errors.Join(os.WriteFile(path, []byte(o.input()), 0o600), os.Chtimes(path, settled, settled))
	}
	argv := slices.Concat(cmp.Or(o.in, small).under(), []string{site.binary}, o.args)
	for _, setting := range site.env {
		name, value, _ := strings.Cut(setting, "=")
		if i := slices.Index(argv, "$"+name); i >= 0 {
			argv[i] = value
		}
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = site.folder, append([]string{"FORWARD=" + forward, "CONSOLE=" + console, "HOME=" + site.folder}, site.env...)
	return cmd, err
}

func (o ordeal) judge(output string, exit error) error {
	switch {
	case !strings.Contains(output, o.prints):
		return errors.Join(exit, fmt.Errorf("it should print %q", o.prints))
	case !strings.Contains(output, o.refusal):
		return errors.Join(exit, fmt.Errorf("it should say %q", o.refusal))
	case o.refusal != "":
		return nil
	case strings.Contains(output, "cannot be loaded"): // the console starts all the same
		return errors.New("it was refused")
	}
	return exit
}

// A transcript keeps the start and the end of what a process prints, and says when a collector has started.
type transcript struct {
	text  []byte
	ready func()
}

func (t *transcript) Write(p []byte) (int, error) {
	const start, end = mib, 64 << 10
	t.text = append(t.text, p...)
	if bytes.Contains(t.text[max(0, len(t.text)-len(p)-100):], []byte("Everything is ready")) {
		t.ready()
	}
	if len(t.text) > start+2*end {
		t.text = slices.Delete(t.text, start, len(t.text)-end)
	}
	return len(p), nil
}
