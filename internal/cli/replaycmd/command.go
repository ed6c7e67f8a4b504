// Package replaycmd is `fresnel replay`, which sends dead letters again.
package replaycmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"

	"github.com/fresnel/fresnel/internal/cli"
	"github.com/fresnel/fresnel/internal/kafka"
)

type flags struct {
	configs, brokers     []string
	component, tokenFile string
	toTopic, fromTopic   string
	otlp                 string
	list, keep           bool
	timeout              time.Duration
}

// New gives the command, which reads configs as the collector does.
func New(resolver confmap.ResolverSettings) *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "replay [FILE or DIRECTORY...]",
		Short: "Send dead letters again. Status 1 if any is left",
		Long: `Send dead letters again, once their cause is mended, and remove each one that is acked.
A Kafka message goes back to its topic. A request that a spool could not pass on goes to --otlp.
With no path, take the letters from where --config keeps them, or from the default directory.`,
		Example: `  fresnel replay --list
  fresnel replay --config gateway.yaml
  fresnel replay --otlp http://localhost:4318 ./fresnel-data/agent/dead-letters`,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return f.run(cmd.Context(), cmd.OutOrStdout(), resolver, paths)
		},
	}
	set := cmd.Flags()
	set.StringArrayVar(&f.configs, "config", nil, "the collector's config `FILE`, for its Kafka settings and its dead letters")
	set.StringVar(&f.component, "component", "", "the `NAME` of one of the config's Kafka components, such as exporters::kafka/eu")
	set.StringSliceVar(&f.brokers, "brokers", nil, "the brokers as `HOST:PORT`, in place of the config's")
	set.StringVar(&f.toTopic, "topic", "", "send to this `TOPIC` instead of each letter's own")
	set.StringVar(&f.fromTopic, "from-topic", "", "take the letters from this dead-letter `TOPIC`")
	set.StringVar(&f.otlp, "otlp", "", "the `URL` of an OTLP/HTTP receiver, for a spool's letters")
	set.StringVar(&f.tokenFile, "token-file", "", "read the token for OAUTHBEARER and --otlp from this `FILE`")
	set.BoolVar(&f.list, "list", false, "show the letters, and send nothing")
	set.BoolVar(&f.keep, "keep", false, "keep the letters that were sent")
	set.DurationVar(&f.timeout, "timeout", time.Minute, "how long to wait for each ack")
	return cmd
}

func (f *flags) run(ctx context.Context, out io.Writer, resolver confmap.ResolverSettings, paths []string) error {
	if f.toTopic != "" {
		if err := kafka.CheckTopic("--topic", f.toTopic); err != nil {
			return err
		}
	}
	s, err := f.settings(ctx, resolver)
	if err != nil {
		return err
	}
	r, err := newReplay(ctx, f, s, out)
	if err != nil {
		return err
	}
	defer r.close()

	named, fromTopic := len(paths) > 0, f.fromTopic
	if !named && fromTopic == "" {
		paths, fromTopic = []string{s.DeadLetter.Directory}, s.DeadLetter.Topic
	}
	if err = r.files(ctx, paths, named); err == nil && fromTopic != "" {
		err = r.topic(ctx, fromTopic)
	}
	if err == nil || r.sent > 0 {
		r.summarize()
	}
	if r.left > 0 {
		return cmp.Or(err, cli.ErrFound)
	}
	return err
}

var errNoCluster = errors.New("it needs Kafka: give --config or --brokers")
