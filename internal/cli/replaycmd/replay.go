package replaycmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/IBM/sarama"
	"go.opentelemetry.io/collector/component"
	"golang.org/x/oauth2"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/kafka"
	"github.com/fresnel/fresnel/internal/kafka/letters"
	"github.com/fresnel/fresnel/internal/kafka/producer"
)

// mostShown bounds the causes that are printed.
const mostShown = 20

// A replay is one run of the command.
type replay struct {
	*flags
	owner    string // the component whose letters go to this cluster, or any if empty
	out      io.Writer
	token    token
	receiver *url.URL           // or nil
	cluster  *kafka.Cluster     // or nil
	producer *producer.Producer // or nil

	listed, sent, left int
}

// token stands in for the extension that gives the collector its tokens.
type token struct {
	component.StartFunc
	component.ShutdownFunc
	text string
}

func (t token) Token(context.Context) (*oauth2.Token, error) {
	return &oauth2.Token{AccessToken: t.text}, nil
}

func newReplay(ctx context.Context, f *flags, s *settings, out io.Writer) (_ *replay, err error) {
	r := &replay{flags: f, owner: s.component, out: out}
	if r.receiver, err = parseReceiver(f.otlp); err != nil {
		return nil, err
	}
	if f.tokenFile != "" {
		text, err := os.ReadFile(f.tokenFile)
		if err != nil {
			return nil, err
		}
		r.token.text = strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF"))
	}
	if !s.hasKafka {
		return r, nil
	}
	extensions := map[component.ID]component.Component{}
	if sasl := s.Client.Auth.SASL; sasl != nil && sasl.Mechanism == sarama.SASLTypeOAuth {
		if r.token.text == "" {
			return nil, errors.New("the config uses OAUTHBEARER: give a token in --token-file")
		}
		extensions[*sasl.TokenSource] = r.token
	}
	if r.cluster, err = kafka.NewCluster(ctx, &s.Client, extensions); err != nil {
		return nil, err
	}
	r.producer = producer.New(r.cluster, s.Producer, s.Partitioner.StickyKey.Hasher)
	return r, nil
}

func (r *replay) close() {
	if r.cluster != nil {
		r.cluster.Cut()
		r.producer.Close()
	}
}

// deliver lists or sends letters, and gives those that are to be kept. An error means that the
// destination is away, so that more attempts are of no use.
func (r *replay) deliver(ctx context.Context, where string, all []deadletter.Letter) (kept []deadletter.Letter, err error) {
	if r.list {
		for _, l := range all {
			r.listed++
			fmt.Fprintf(r.out, "%s  %s  %s  %s  topic=%q  %s  %q\n", l.Time.Format(time.RFC3339), printable(l.Component), printable(l.Signal),
				printable(l.Reason), l.Topic, bytesize.Size(len(l.Value)), l.Error)
		}
		return all, nil
	}
	causes, err := r.send(ctx, all)
	for i, cause := range causes {
		switch {
		case cause == nil:
			r.sent++
		case errors.Is(cause, err):
			r.left++ // the command ends with this error
		default:
			r.leave(where, cause)
		}
		if cause != nil || r.keep {
			kept = append(kept, all[i])
		}
	}
	return kept, err
}

// send gives, for each letter, nil or the reason that it is not delivered.
func (r *replay) send(ctx context.Context, all []deadletter.Letter) (causes []error, outage error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	causes = make([]error, len(all))
	var messages []producer.Message
	var places []int
	for i := range all {
		switch l := &all[i]; {
		case l.Topic == "" && outage != nil:
			causes[i] = outage
		case l.Topic == "":
			if causes[i], outage = r.post(ctx, l); outage != nil {
				causes[i] = outage
			}
		case r.producer == nil:
			causes[i] = errNoCluster
		case r.owner != "" && l.Component != r.owner:
			// Components share a directory, and each may have a cluster of its own.
			causes[i] = fmt.Errorf("it belongs to %s", l.Component)
		default:
			message := letters.Message(l)
			if r.toTopic != "" {
				message.Topic = r.toTopic
			}
			if causes[i] = kafka.CheckTopic("its topic, which --topic replaces", message.Topic); causes[i] == nil {
				messages, places = append(messages, message), append(places, i)
			}
		}
	}
	if len(messages) == 0 {
		return causes, outage
	}
	for i, err := range r.producer.Send(ctx, messages) {
		if causes[places[i]] = err; err != nil && !errors.Is(err, producer.ErrTooLarge) && !kafka.IsTopicError(err) {
			outage = err
		}
	}
	return causes, outage
}

func (r *replay) leave(where string, cause error) {
	if r.left++; r.left <= mostShown {
		fmt.Fprintf(r.out, "left: %s: %s\n", where, printable(cause.Error()))
	}
}

func (r *replay) summarize() {
	if r.list {
		fmt.Fprintf(r.out, "letters: %d\n", r.listed)
	} else {
		fmt.Fprintf(r.out, "sent: %d, left: %d\n", r.sent, r.left)
	}
}

// printable keeps a sender's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
