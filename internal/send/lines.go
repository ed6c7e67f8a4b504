package send

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fresnel/fresnel/internal/forward"
)

// maxLineSize leaves room in a record for the keys around the text.
const maxLineSize = forward.DefaultMaxRecordSize - 1<<10

// line is a line without its ending, or one piece of a line that is over maxLineSize.
type line struct {
	text   []byte // valid until the next line is read
	number int64

	// Set only for a piece.
	pieceID string
	ordinal int // from 1
	last    bool
}

// lines yields the lines of input that are not blank. It calls beforeRead whenever it has yielded
// all the lines that it holds and is about to read more.
func lines(input io.Reader, beforeRead func() error) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		raw := bufio.NewReaderSize(hookedReader{input, beforeRead}, 64<<10)
		reader := bufio.NewReader(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)))
		l := line{number: 1}
		var text []byte
		for {
			fragment, err := reader.ReadSlice('\n')
			text = append(text, fragment...)
			ended := !errors.Is(err, bufio.ErrBufferFull)
			if ended && err != nil && !errors.Is(err, io.EOF) {
				yield(l, err)
				return
			}
			if ended {
				text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
			}
			if len(text) > maxLineSize {
				if l.ordinal++; l.ordinal == 1 {
					l.pieceID = rand.Text()
				}
				if l.text = text[:pieceSize(text)]; !yield(l, nil) {
					return
				}
				text = append(text[:0], text[len(l.text):]...)
			}
			if !ended {
				continue
			}
			if l.text = text; l.ordinal > 0 {
				l.ordinal, l.last = l.ordinal+1, true
			}
			if (l.last || len(bytes.TrimSpace(text)) > 0) && !yield(l, nil) || err != nil {
				return
			}
			l, text = line{number: l.number + 1}, text[:0]
		}
	}
}

// pieceSize does not cut a character in two, which would turn both pieces from text into bytes.
func pieceSize(text []byte) int {
	size := maxLineSize
	for size > maxLineSize-utf8.UTFMax && !utf8.RuneStart(text[size]) {
		size--
	}
	return size
}

type hookedReader struct {
	io.Reader
	before func() error
}

func (r hookedReader) Read(b []byte) (int, error) {
	if err := r.before(); err != nil {
		return 0, err
	}
	return r.Reader.Read(b)
}
