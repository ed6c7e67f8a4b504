package deadletter

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/disk/disktest"
)

func put(t *testing.T, box *Box, value string) error {
	return box.Put(t.Context(), []Letter{box.Address(Letter{Note: Note{Topic: "logs"}, Value: []byte(value)}, TooLarge, errors.New("too large"))})
}

func newBox(fsys disk.FS) *Box {
	return NewBox(Config{Directory: "/data/letters", MaxSize: bytesize.KiB}, fsys, Note{Component: "exporters::kafka"}, zap.NewNop())
}

func TestLetterSurvivesPowerLossAndIsKeptOnce(t *testing.T) {
	fsys := disktest.New()
	box := newBox(fsys)
	require.NoError(t, put(t, box, "\xff\x00"))
	require.NoError(t, put(t, box, "\xff\x00"))

	after := fsys.LosePower(rand.New(rand.NewPCG(1, 1)))
	paths, _, err := Files(after, "/data/letters")
	require.NoError(t, err)
	require.Len(t, paths, 1)
	letters, err := ReadFile(after, paths[0])
	require.NoError(t, err)
	require.Len(t, letters, 1)
	assert.Equal(t, []byte("\xff\x00"), letters[0].Value)
}

// Two exporters that feed two clusters refuse the same record, and share a folder.
func TestALetterReplacesNoOther(t *testing.T) {
	fsys := disktest.New()
	all := []Letter{{}, {Note: Note{Component: "exporters::kafka/eu"}}, {Note: Note{Signal: "traces"}}, {Note: Note{Encoding: "raw"}}, {Headers: []Header{{Key: "h"}}}}
	box := NewBox(Config{Directory: "/letters", MaxSize: bytesize.MiB}, fsys, Note{}, zap.NewNop())
	for _, l := range all {
		require.NoError(t, box.Put(t.Context(), []Letter{l}))
	}
	paths, _, err := Files(fsys, "/letters")
	require.NoError(t, err)
	assert.Len(t, paths, len(all))
}

func TestFullFolderPushesBackUntilItIsEmptied(t *testing.T) {
	fsys := disktest.New()
	box := newBox(fsys)
	require.NoError(t, put(t, box, strings.Repeat("x", 2000)))
	require.ErrorContains(t, put(t, box, "next"), "dead_letter::max_size")
	paths, _, err := Files(fsys, "/data/letters")
	require.NoError(t, err)
	require.NoError(t, RewriteFile(fsys, paths[0], nil))
	assert.NoError(t, put(t, box, "next"))
}

// This line is format version 1, which every later release must read.
const stored = `{"version":1,"time":"2026-01-05T09:00:00Z","component":"receivers::kafka","signal":"logs","encoding":"avro","topic":"logs",` +
	`"position":{"partition":2,"offset":7},"reason":"undecodable","error":"not Avro","key":"aw==","headers":[{"key":"h","value":"MQ=="}],"value":"dg=="}` + "\n"

func TestStoredLettersStayReadable(t *testing.T) {
	fsys := disktest.New()
	read := func(text string) ([]Letter, error) {
		require.NoError(t, disk.WriteFile(fsys, "/old", 0o600, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		}))
		return ReadFile(fsys, "/old")
	}
	for _, value := range []string{`"dg=="`, `""`, `null`} { // the last deletes its key from a compacted topic
		text := strings.Replace(stored, `"dg=="`, value, 1)
		letters, err := read(text)
		require.NoError(t, err)
		size, err := writeFile(fsys, "/again", letters)
		require.NoError(t, err)
		assert.Equal(t, text, string(fsys.Files("/")["/again"]))
		assert.EqualValues(t, len(text), size)
	}
	_, err := read(stored + strings.Replace(stored, `"version":1`, `"version":2`, 1))
	assert.ErrorContains(t, err, "/old: letter 2: its format is version 2")
}
