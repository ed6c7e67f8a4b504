package format

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

// parseJSON is the inverse of appendJSON. It works on tokens, because decoding into Go's own maps
// would lose the order of keys, repeated keys, and the difference between 1 and 1.0.
func parseJSON(document string, into pcommon.Value) error {
	tokens := json.NewDecoder(strings.NewReader(document))
	tokens.UseNumber()
	return parseValue(tokens, into)
}

func parseValue(tokens *json.Decoder, into pcommon.Value) error {
	token, err := tokens.Token()
	if err != nil {
		return err
	}
	switch token := token.(type) {
	case string:
		s, err := original(token)
		into.SetStr(s)
		return err
	case bool:
		into.SetBool(token)
	case json.Number:
		if strings.ContainsAny(token.String(), ".eE") {
			f, err := token.Float64()
			into.SetDouble(f)
			return err
		}
		n, err := token.Int64()
		into.SetInt(n)
		return err
	case json.Delim:
		parse := parseObject
		if token == '[' {
			parse = parseArray
		}
		if err := parse(tokens, into); err != nil {
			return err
		}
		_, err = tokens.Token() // the closing bracket
	}
	return err
}

func parseArray(tokens *json.Decoder, into pcommon.Value) error {
	for items := into.SetEmptySlice(); tokens.More(); {
		if err := parseValue(tokens, items.AppendEmpty()); err != nil {
			return err
		}
	}
	return nil
}

func parseObject(tokens *json.Decoder, into pcommon.Value) error {
	var members xpdata.MapBuilder // Map.Put* would scan the map for each key
	for tokens.More() {
		key, err := nextString(tokens)
		if err != nil {
			return err
		}
		if key == bytesTag || key == doubleTag {
			return parseTagged(tokens, key, into)
		}
		if key, err = original(key); err != nil {
			return err
		}
		if err := parseValue(tokens, members.AppendEmpty(key)); err != nil {
			return err
		}
	}
	members.UnsafeIntoMap(into.SetEmptyMap())
	return nil
}

func parseTagged(tokens *json.Decoder, tag string, into pcommon.Value) error {
	spelling, err := nextString(tokens)
	switch {
	case err != nil:
		return err
	case tokens.More():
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

func nextString(tokens *json.Decoder) (string, error) {
	token, err := tokens.Token()
	s, ok := token.(string)
	if err == nil && !ok {
		err = fmt.Errorf("found %v where a JSON string belongs", token)
	}
	return s, err
}
