// Package sendcmd is the command `fresnel send`.
package sendcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/fresnel/fresnel/internal/forward"
	"github.com/fresnel/fresnel/internal/send"
)

// Secrets are never flags, which other users of the machine can read.
const (
	envSharedKey = "FRESNEL_SHARED_KEY"
	envPassword  = "FRESNEL_PASSWORD"
)

type flags struct {
	options                     send.Options
	useTLS                      bool
	tls                         configtls.ClientConfig
	sharedKeyFile, passwordFile string
	quiet                       bool
}

// New returns the command.
func New() *cobra.Command {
	f := flags{tls: configtls.NewDefaultClientConfig()}
	cmd := &cobra.Command{
		Use:   "send [FILE...]",
		Short: "Send lines of text or JSON to a collector",
		Long: `Send each line of the files as a log record over Fluent Forward, and wait for the acks.
A line that is a JSON object keeps its fields; any other line is sent as text.
With no file, or with -, read standard input.`,
		Example: `  fresnel send app.log
  tail -F app.log | fresnel send --tag app --to logs.example.com:24224`,
		SilenceUsage: true,
		RunE:         f.run,
	}
	set := cmd.Flags()
	set.StringVar(&f.options.Endpoint, "to", forward.DefaultEndpoint, "the receiver, as `HOST:PORT` or unix://PATH")
	set.StringVar(&f.options.Tag, "tag", "", "the records' Forward tag (default: each file's name without its extension)")
	set.DurationVar(&f.options.Timeout, "timeout", time.Minute, "how long to wait for a connection, and for each ack")
	set.BoolVarP(&f.quiet, "quiet", "q", false, "print only errors")
	set.BoolVar(&f.useTLS, "tls", false, "use TLS; each --tls-* option implies this")
	set.StringVar(&f.tls.CAFile, "tls-ca", "", "trust the certificates in this PEM `FILE` instead of the system's")
	set.StringVar(&f.tls.CertFile, "tls-cert", "", "the client certificate's PEM `FILE`, for mutual TLS")
	set.StringVar(&f.tls.KeyFile, "tls-key", "", "the client key's PEM `FILE`")
	set.StringVar(&f.tls.ServerName, "tls-server-name", "", "the `NAME` to expect in the receiver's certificate")
	set.StringVar(&f.sharedKeyFile, "shared-key-file", "", "read the shared key from this `FILE` (default: $"+envSharedKey+")")
	set.StringVar(&f.options.User.Name, "username", "", "the user's `NAME`, if the receiver has users")
	set.StringVar(&f.passwordFile, "password-file", "", "read the user's password from this `FILE` (default: $"+envPassword+")")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (f *flags) run(cmd *cobra.Command, paths []string) error {
	options, err := f.resolve(cmd.Context())
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		paths = []string{send.Stdin}
	}
	options.Stdin = cmd.InOrStdin()
	meter := newProgress(cmd.ErrOrStderr())
	if !f.quiet {
		options.Progress = meter.update
	}
	totals, err := send.Files(cmd.Context(), paths, options)
	meter.clear()
	switch {
	case err != nil && totals.Records > 0:
		return fmt.Errorf("%w\nAcked before that: %s", err, describe(totals))
	case err == nil && !f.quiet:
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Sent %s to %s\n", describe(totals), options.Endpoint)
	}
	return err
}

// resolve checks the flags, and reads the files and variables that they point to.
func (f *flags) resolve(ctx context.Context) (send.Options, error) {
	options := f.options
	_, _, err := forward.ParseEndpoint(options.Endpoint)
	if err != nil {
		return options, fmt.Errorf("--to: %w", err)
	}
	if options.Timeout <= 0 {
		return options, fmt.Errorf("--timeout is %v; it must be above zero", options.Timeout)
	}
	if f.useTLS || f.tls.CAFile != "" || f.tls.CertFile != "" || f.tls.ServerName != "" {
		if options.TLS, err = f.tls.LoadTLSConfig(ctx); err != nil {
			return options, err
		}
	}
	if options.SharedKey, err = secret(f.sharedKeyFile, envSharedKey); err != nil {
		return options, fmt.Errorf("--shared-key-file: %w", err)
	}
	if options.User.Password, err = secret(f.passwordFile, envPassword); err != nil {
		return options, fmt.Errorf("--password-file: %w", err)
	}
	if options.User.Name != "" && (options.SharedKey == "" || options.User.Password == "") {
		return options, errors.New("--username needs a shared key and a password: set " + envSharedKey + " and " + envPassword + ", or name their files")
	}
	return options, nil
}

func secret(path, variable string) (string, error) {
	if path == "" {
		return os.Getenv(variable), nil
	}
	content, err := os.ReadFile(path)
	value := strings.TrimRight(string(content), "\r\n")
	if err == nil && value == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return value, err
}
