package harness

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// noTelemetry keeps collectors from sharing the default port of their own metrics.
const noTelemetry = "yaml:service::telemetry::metrics::level: none"

// Site is one test's working folder, in which it runs commands and collectors.
// Its methods fail the test, and so belong on the test's goroutine.
type Site struct {
	Dir   string
	Env   []string // all that commands get: nothing is inherited, so no real credential is in reach
	Flags []string // for collectors
	Lake  string   // for Query; at first, the default of every command

	t testing.TB
}

// NewSite returns a site that is removed, with its processes, when the test ends.
func NewSite(t testing.TB) *Site {
	dir := t.TempDir()
	// The zone is not UTC, so that any use of local time shows.
	return &Site{t: t, Dir: dir, Lake: "./fresnel-data/lake", Env: []string{"HOME=" + dir, "TMPDIR=" + t.TempDir(), "TZ=Asia/Kolkata"}}
}

// InRepository returns the absolute path of one of the repository's files.
func InRepository(t testing.TB, name string) string {
	t.Helper()
	root, err := Root()
	require.NoError(t, err)
	return filepath.Join(root, name)
}

// Tool returns the path of a program that a suite's run script installs in .tools/.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(InRepository(t, filepath.Join(".tools", name)))
	require.NoError(t, err, "run this suite with `make integration`, which installs its programs")
	return path
}

// Endpoint returns a free loopback host:port.
func (s *Site) Endpoint() string {
	s.t.Helper()
	endpoint, err := FreeEndpoint()
	require.NoError(s.t, err)
	return endpoint
}

// Write makes a file in the site and returns its path.
func (s *Site) Write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Command prepares a built binary to run in the site, until ctx ends.
func (s *Site) Command(ctx context.Context, binary string, args ...string) *exec.Cmd {
	s.t.Helper()
	path, err := Binary(binary)
	require.NoError(s.t, err)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	return cmd
}

// Background starts a server. If the test fails, the end of its log is shown.
func (s *Site) Background(cmd *exec.Cmd) *Process {
	s.t.Helper()
	p, err := StartProcess(cmd)
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		_ = p.Kill() // it has usually been stopped
		if s.t.Failed() {
			s.t.Logf("log of %s:\n%s", cmd, p.tail())
		}
	})
	return p
}

// Launch starts a collector without waiting for it. Later config files override earlier ones.
func (s *Site) Launch(binary string, configs ...string) *Process {
	s.t.Helper()
	return s.launch(binary, append(slices.Clone(configs), noTelemetry))
}

func (s *Site) launch(binary string, configs []string) *Process {
	s.t.Helper()
	return s.Background(s.Command(s.t.Context(), binary, append(slices.Clone(s.Flags), configFlags(configs)...)...))
}

func configFlags(configs []string) (args []string) {
	for _, config := range configs {
		args = append(args, "--config", config)
	}
	return args
}

// Start is Launch, and then waits until the collector is ready.
func (s *Site) Start(binary string, configs ...string) *Process {
	s.t.Helper()
	p := s.Launch(binary, configs...)
	require.NoError(s.t, p.WaitReady())
	return p
}

// Result is what a finished command left.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Run runs a command of a built binary to its end, with the given standard input.
func (s *Site) Run(binary, stdin string, args ...string) Result {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := s.Command(ctx, binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	require.True(s.t, cmd.ProcessState != nil && cmd.ProcessState.Exited(), "%s: %v\n%s", cmd, err, &stderr)
	return Result{Status: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// Fresnel runs a command that must succeed, and returns its standard output.
func (s *Site) Fresnel(args ...string) string {
	s.t.Helper()
	result := s.Run(Fresnel, "", args...)
	require.Zero(s.t, result.Status, "fresnel %q: %s", args, result.Stderr)
	return result.Stdout
}

// Query runs `fresnel query` over the site's lake. Every column must have a field in Row.
func Query[Row any](s *Site, sql string, flags ...string) []Row {
	s.t.Helper()
	printed := s.Fresnel(append([]string{"query", "--lake", s.Lake, "--format", "json", sql}, flags...)...)
	decoder := json.NewDecoder(strings.NewReader(printed))
	decoder.DisallowUnknownFields()
	var rows []Row
	require.NoError(s.t, decoder.Decode(&rows))
	return rows
}

// Count returns the number of rows in what follows FROM, such as "logs WHERE body = 'x'".
func (s *Site) Count(from string, flags ...string) int {
	s.t.Helper()
	return Query[struct{ N int }](s, "SELECT count(*) AS n FROM "+from, flags...)[0].N
}
