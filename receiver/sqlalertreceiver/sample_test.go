package sqlalertreceiver

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/tabular"
)

func columns(names string) (all []tabular.Column) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, tabular.Column{Name: name})
	}
	return all
}

func TestResultsThatCannotBeJudged(t *testing.T) {
	for want, bad := range map[string]tabular.Result{
		"no column named value":                    {Columns: columns("service n")},
		`two columns named "VALUE"`:                {Columns: columns("value VALUE")},
		"has 18 columns":                           {Columns: columns(strings.Repeat("a ", 18))},
		"more than 3 rows":                         {Columns: columns("value"), Cut: true},
		"two rows are the same series (service=a)": result("a=1 a=2"),
		`holds "many", which is not a number`:      result("a=many"),
	} {
		_, err := (&Rule{MaxSeries: 3}).samples(bad)
		assert.ErrorContains(t, err, want)
	}
}

func TestNoTwoSeriesShareASubject(t *testing.T) {
	long := strings.Repeat("é", 1000)
	odd := tabular.Result{Columns: columns("a Value b")}
	for _, labels := range [][2]tabular.Cell{
		{{Text: "x, b=y"}, {Text: "z"}},
		{{Text: "x"}, {Text: "y, b=z"}},
		{{Text: ""}, {Text: "::1"}},
		{{Null: true}, {Text: "::1"}},
		{{Text: long + "1"}, {}},
		{{Text: long + "2"}, {}},
	} {
		odd.Rows = append(odd.Rows, []tabular.Cell{labels[0], {Text: "1"}, labels[1]})
	}
	samples, err := new(Rule).samples(odd)
	require.NoError(t, err)
	for i, want := range []string{`a="x, b=y", b=z`, `a=x, b="y, b=z"`, `a="", b=::1`, `a=, b=::1`} {
		assert.Equal(t, want, samples[i].subject)
	}
	cut := samples[4].labels["a"]
	assert.True(t, len(cut) <= mostLabelBytes && utf8.ValidString(cut), cut)
}

func TestARecordCannotChangeTheRulesOwnLabels(t *testing.T) {
	rule := Rule{Labels: map[string]string{"severity": "page"}}
	assert.Equal(t, rule.Labels, rule.firing(sample{labels: map[string]string{"severity": "none", "host": ""}}).Labels)
}

func TestLabelsMustFitTheirRoom(t *testing.T) {
	result := tabular.Result{Columns: []tabular.Column{{Name: "value"}, {Name: "a"}}}
	for n := range 1000 {
		result.Rows = append(result.Rows, []tabular.Cell{{Text: "1"}, {Text: strconv.Itoa(n) + strings.Repeat("<", 250)}}) // six bytes each, as stored
	}
	_, err := new(Rule).samplesWithin(result, 2<<20)
	require.NoError(t, err)
	_, err = new(Rule).samplesWithin(result, 1<<20)
	require.ErrorContains(t, err, "labels take over 1 MiB")
}
