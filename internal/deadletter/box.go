package deadletter

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/setting"
)

// DefaultDirectory is shared by all of a collector's components.
const DefaultDirectory = "./fresnel-data/dead-letters"

// longestError keeps a note small, whatever a sender got into an error's text.
const longestError = 500

// Config is the `dead_letter` section.
type Config struct {
	// Directory is made when the first letter comes.
	Directory string `mapstructure:"directory"`
	// MaxSize is the size of Directory at which the component pushes back.
	MaxSize bytesize.Size `mapstructure:"max_size"`

	_ struct{} // so that fields can be added
}

// DefaultConfig is the same for every component.
func DefaultConfig() Config { return Config{Directory: DefaultDirectory, MaxSize: bytesize.GiB} }

// Validate says what is wrong with the settings.
func (c *Config) Validate() error {
	errs := []error{setting.AtLeast("max_size", c.MaxSize, bytesize.KiB)}
	if c.Directory == "" || strings.Contains(c.Directory, "://") {
		errs = append(errs, errors.New("directory: want the path of a folder on a local disk"))
	}
	return errors.Join(errs...)
}

// Topic is a place for letters that other machines can reach.
type Topic interface {
	Name() string
	// Put gives back the letters that it will never take.
	Put(context.Context, []Letter) (left []Letter, err error)
}

// Box keeps one component's letters for one signal. It is safe for concurrent use.
type Box struct {
	Topic Topic // or nil

	cfg      Config
	fsys     disk.FS
	from     Note
	logger   *zap.Logger
	warnings rate.Sometimes

	size    int64 // of the folder, as last counted and since written; guarded by writing
	counted time.Time
}

// writing keeps boxes that share a folder from writing one file at once.
var writing sync.Mutex

// NewBox gives a box whose letters all have the component, signal and encoding of from.
func NewBox(cfg Config, fsys disk.FS, from Note, logger *zap.Logger) *Box {
	return &Box{cfg: cfg, fsys: fsys, from: from, logger: logger, warnings: rate.Sometimes{Interval: time.Minute}}
}

// Address completes a letter's note.
func (b *Box) Address(l Letter, reason string, cause error) Letter {
	l.Version, l.Time, l.Reason = version, time.Now().UTC(), reason
	l.Component, l.Signal, l.Encoding = b.from.Component, b.from.Signal, b.from.Encoding
	l.Error = strings.ToValidUTF8(fmt.Sprintf("%.*s", longestError, cause), "?")
	l.Topic = strings.ToValidUTF8(fmt.Sprintf("%.300s", l.Topic), "?") // it may be a sender's attribute
	return l
}

// Put returns nil once the letters are in the topic, or synced to disk.
func (b *Box) Put(ctx context.Context, letters []Letter) (err error) {
	if len(letters) == 0 {
		return nil
	}
	left := letters
	if b.Topic != nil {
		left, err = b.Topic.Put(ctx, letters)
	}
	if err == nil && len(left) > 0 {
		err = b.write(left)
	}
	if err != nil {
		return fmt.Errorf("a dead letter (%s) cannot be kept: %w", letters[0].Error, err)
	}
	b.warnings.Do(func() {
		where := zap.String("directory", b.cfg.Directory)
		if len(left) == 0 {
			where = zap.String("dead_letter_topic", b.Topic.Name())
		}
		b.logger.Warn("A message is now a dead letter, which `fresnel replay` can send again. This is logged at most once a minute",
			zap.String("reason", letters[0].Reason), zap.String("cause", letters[0].Error), zap.String("topic", letters[0].Topic), where)
	})
	return nil
}

func (b *Box) write(letters []Letter) (err error) {
	path := filepath.Join(b.cfg.Directory, fileName(letters))
	writing.Lock()
	defer writing.Unlock()
	// Counting at every write would make a flood of letters quadratic.
	if b.size >= int64(b.cfg.MaxSize) || time.Since(b.counted) > time.Minute {
		if _, b.size, err = Files(b.fsys, b.cfg.Directory); err != nil {
			return err
		}
		b.counted = time.Now()
	}
	if b.size >= int64(b.cfg.MaxSize) {
		return fmt.Errorf("%s has reached dead_letter::max_size (%v): replay or remove its files", b.cfg.Directory, b.cfg.MaxSize)
	}
	if err := disk.MkdirAll(b.fsys, b.cfg.Directory, 0o700); err != nil {
		return err
	}
	size, err := writeFile(b.fsys, path, letters)
	b.size += size
	return err
}
