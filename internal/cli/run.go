// Package cli turns a Collector into a command with subcommands and Fresnel's exit statuses.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/otelcol"

	"github.com/fresnel/fresnel/internal/memory"
)

// ErrFound is returned by a check that ran well, found something and has said what. It gives exit
// status 1.
var ErrFound = errors.New("the check found problems")

// version is set by the Makefile. Otherwise Go's own stamp gives the module's version or commit.
var version string

// Run runs the command line. It exits by itself on failure, because the generated main would
// print the error again and give every one status 1.
func Run(set otelcol.CollectorSettings, subcommands ...*cobra.Command) error {
	if build, ok := debug.ReadBuildInfo(); ok {
		set.BuildInfo.Version = cmp.Or(version, build.Main.Version)
	}
	resolver := &set.ConfigProviderSettings.ResolverSettings
	resolver.ConverterFactories = append(resolver.ConverterFactories, confmap.NewConverterFactory(newKeepAdmission))
	root := otelcol.NewCommand(set)
	root.SilenceErrors = true
	collect := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		holdEarlySignal()
		memory.Follow()
		return collect(cmd, args)
	}
	root.AddCommand(subcommands...)
	showUsage(subcommands)
	switch err := root.Execute(); {
	case errors.Is(err, ErrFound):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(2)
	}
	return nil
}

// showUsage adds a command's usage line to its refusal of arguments, which cobra only counts.
func showUsage(commands []*cobra.Command) {
	for _, command := range commands {
		showUsage(command.Commands())
		if check := command.Args; check != nil && !command.HasSubCommands() {
			command.Args = func(cmd *cobra.Command, args []string) error {
				if err := check(cmd, args); err != nil {
					return fmt.Errorf("%w\nUsage: %s; --help lists the flags", err, cmd.UseLine())
				}
				return nil
			}
		}
	}
}

// holdEarlySignal repeats a request to stop until the Collector hears it. The Collector listens
// only after its receivers have started, so one that came sooner would end it with no last flush.
func holdEarlySignal() {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	go func() {
		request := <-caught
		self, err := os.FindProcess(os.Getpid())
		for ; err == nil; time.Sleep(100 * time.Millisecond) {
			err = self.Signal(request)
		}
	}()
}
