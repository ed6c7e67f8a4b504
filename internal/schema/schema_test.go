package schema

import (
	"bytes"
	"strings"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
)

func attribute(t Type, keys ...string) Field {
	return Field{NewPath(append([]string{InAttributes}, keys...)...), t}
}

func TestNames(t *testing.T) {
	names := NewNames()
	for _, c := range []Column{
		{attribute(String, "kubernetes", "labels", "app"), "attr_kubernetes_labels_app"},
		{Field{NewPath(InResource, "k8s.pod.name"), String}, "res_k8s_pod_name"},
		{attribute(Int, "time"), "attr_time"},
		{attribute(Int, "status"), "attr_status"},
		{attribute(String, "status"), "attr_status__string"},
		{attribute(IntList, "status"), "attr_status__int_list"},
		{attribute(Int, "status"), "attr_status"},
		{attribute(Int, "Status"), "attr_status_838937"},
		{attribute(Bool, "Status"), "attr_status_838937__bool"},
		{attribute(Int, "status__bool"), "attr_status__bool"},
		{attribute(Bool, "status"), "attr_status__bool_0946a5"},
		{attribute(Int, "größe"), "attr_gr__e"},
		{attribute(Int, strings.Repeat("x", 120)), "attr_" + strings.Repeat("x", 95)},
	} {
		assert.Equal(t, c, names.Give(c.Field))
		assert.True(t, IsWellNamed(c), c.Name)
	}
	require.ErrorContains(t, names.Keep(Column{attribute(Int, "other"), "attr_status"}), "attr_status is both")
}

func exported() []Column {
	names, columns := NewNames(), []Column{{Field: attribute(Other, "blob")}}
	for _, f := range []Field{attribute(Int, "status"), attribute(String, "status"), attribute(DoubleList, "http", "times"), attribute(Bool, "http"), attribute(Int, "blob")} {
		columns = append(columns, names.Give(f))
	}
	return columns
}

func TestAvroOfALaterVersionReadsAnEarlierOne(t *testing.T) {
	parse := func(fields []Column) *avro.Schema {
		text, err := Avro(Key{"logs", "9 lives!"}, 1, fields)
		require.NoError(t, err)
		parsed, err := avro.Parse(string(text))
		require.NoError(t, err)
		return parsed
	}
	earlier, later := parse(exported()[:2]), parse(exported())
	written, err := earlier.Encode(map[string]any{"attr_status": int64(503)})
	require.NoError(t, err)
	resolved, err := avro.Resolve(earlier, later)
	require.NoError(t, err)
	var read map[string]any
	_, err = resolved.Decode(written, &read)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"attr_status": int64(503), "attr_status__string": nil, "attr_http_times": nil, "attr_http": nil, "attr_blob": nil}, read)
}

func TestJSONSchemaTellsRecordsApart(t *testing.T) {
	text, err := JSONSchema(Key{"logs", "cart"}, 1, exported())
	require.NoError(t, err)
	document, err := validator.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := validator.NewCompiler()
	require.NoError(t, compiler.AddResource("cart.json", document))
	compiled, err := compiler.Compile("cart.json")
	require.NoError(t, err)
	for attributes, valid := range map[string]bool{
		`{"status": 200, "http": {"times": [1.5]}, "blob": [[]]}`: true,
		`{"status": "ok", "http": true}`:                          true,
		`{"status": 1.5}`:                                         false,
		`{"http": {"times": ["slow"]}}`:                           false,
	} {
		record, err := validator.UnmarshalJSON(strings.NewReader(`{"attributes": ` + attributes + `}`))
		require.NoError(t, err)
		assert.Equal(t, valid, compiled.Validate(record) == nil, attributes)
	}
}

func TestKeysThatLookAlikeHaveTheirOwnNodes(t *testing.T) {
	keys := []string{"", "a1z", "a2z", "a3z"} // the last three share a guess
	var root Node[string]
	for i, key := range keys[:3] {
		assert.Nil(t, root.Child(key))
		root.Make(key).Value = key
		assert.Equal(t, i+1, root.Children())
	}
	for _, key := range keys[:3] {
		assert.Equal(t, key, root.Child(key).Value)
	}
	assert.Nil(t, root.Child(keys[3]))
	assert.Nil(t, root.Child("other"))
}
