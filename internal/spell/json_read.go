package spell

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

// deepestPlain is the Forward receiver's default limit.
const deepestPlain = 100

// ParseJSON is the inverse of AppendJSON.
func ParseJSON(document string, into pcommon.Value) error { return parse(document, into, false) }

// ParsePlainJSON reads JSON that others wrote, in which no key or mark has a meaning. A number too
// large for its type is kept as text.
func ParsePlainJSON(document string, into pcommon.Value) error { return parse(document, into, true) }

// parser works on tokens, because decoding into Go's own maps would lose the order of keys,
// repeated keys, and the difference between 1 and 1.0.
type parser struct {
	jsontext.Decoder
	source strings.Reader
	plain  bool
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func parse(document string, into pcommon.Value, plain bool) error {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	defer p.source.Reset("")
	p.source.Reset(document)
	p.Reset(&p.source, jsontext.AllowDuplicateNames(true))
	p.plain = plain
	if err := p.value(into); err != nil {
		return err
	}
	if _, err := p.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the end of the JSON value")
	}
	return nil
}

func (p *parser) value(into pcommon.Value) error {
	token, err := p.ReadToken()
	if err != nil {
		return err
	}
	switch kind := token.Kind(); kind {
	case '"':
		s, err := p.text(token.String())
		into.SetStr(s)
		return err
	case 't', 'f':
		into.SetBool(token.Bool())
	case '0':
		return p.number(token.String(), into)
	case '[', '{':
		if p.plain && p.StackDepth() > deepestPlain {
			return fmt.Errorf("the JSON nests deeper than %d levels", deepestPlain)
		}
		if kind == '[' {
			err = p.array(into)
		} else {
			err = p.object(into)
		}
		if err == nil {
			_, err = p.ReadToken() // the closing bracket
		}
	}
	return err
}

func (p *parser) text(spelled string) (string, error) {
	if p.plain {
		return spelled, nil
	}
	return ParseText(spelled)
}

func (p *parser) number(digits string, into pcommon.Value) (err error) {
	if strings.ContainsAny(digits, ".eE") {
		var f float64
		f, err = strconv.ParseFloat(digits, 64)
		into.SetDouble(f)
	} else {
		var n int64
		n, err = strconv.ParseInt(digits, 10, 64)
		into.SetInt(n)
	}
	if err != nil && p.plain {
		into.SetStr(digits)
		return nil
	}
	return err
}

func (p *parser) array(into pcommon.Value) error {
	for items := into.SetEmptySlice(); p.PeekKind() != ']'; {
		if err := p.value(items.AppendEmpty()); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) object(into pcommon.Value) error {
	var members xpdata.MapBuilder // Map.Put* would scan the map for each key
	for p.PeekKind() != '}' {
		key, err := p.nextString()
		if err != nil {
			return err
		}
		if !p.plain && (key == bytesTag || key == doubleTag) {
			return p.tagged(key, into)
		}
		if key, err = p.text(key); err != nil {
			return err
		}
		if err := p.value(members.AppendEmpty(key)); err != nil {
			return err
		}
	}
	members.UnsafeIntoMap(into.SetEmptyMap())
	return nil
}

func (p *parser) tagged(tag string, into pcommon.Value) error {
	spelling, err := p.nextString()
	switch {
	case err != nil:
		return err
	case p.PeekKind() != '}':
		return fmt.Errorf("an object with the key %s has others too", tag)
	case tag == bytesTag:
		decoded, err := base64.StdEncoding.DecodeString(spelling)
		into.SetEmptyBytes().FromRaw(decoded)
		return err
	default:
		f, err := strconv.ParseFloat(spelling, 64)
		into.SetDouble(f)
		return err
	}
}

func (p *parser) nextString() (string, error) {
	token, err := p.ReadToken()
	if err == nil && token.Kind() != '"' {
		err = fmt.Errorf("found %v where a JSON string belongs", token.Kind())
	}
	return token.String(), err
}
