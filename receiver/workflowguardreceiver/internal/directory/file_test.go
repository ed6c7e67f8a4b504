package directory

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configopaque"
	"golang.org/x/text/encoding/unicode"

	"github.com/fresnel/fresnel/internal/workflows"
)

var today = time.Date(2026, 6, 15, 12, 0, 0, 0, time.UTC)

func assertReads(t *testing.T, want workflows.Directory, files ...string) {
	t.Helper()
	for _, file := range files {
		got, err := parse([]byte(file), today)
		if assert.NoError(t, err, file) {
			assert.Equal(t, want, got, file)
		}
	}
}

func TestAListHasThoseWhoAreHere(t *testing.T) {
	assertReads(t, workflows.Directory{"ann": true, "bob@example.com": true},
		"ann\nbob@example.com",
		"\ufeff# Who is here, roughly\r\n\r\n  Ann\u00a0\r\nBOB@example.com\u200b\r\nann\r\n",
		"Staff list, June\n\nUser name\nann\nbob@example.com\n",
		"Users\nusername\nann\nbob@example.com\n",
		"# users\nann\nbob@example.com\n",
		"\"login\",,\n\"ann\",,\n,,\nbob@example.com,,\n",
		"ann;;\n;;\nbob@example.com;;\n",
	)
	assertReads(t, workflows.Directory{"ann": true, "mail": true, "null": true}, "ann\nmail\nnull\n", "login,status\nann,active\nmail,active\nnull\n")
}

func TestATableIsReadHoweverItIsSaved(t *testing.T) {
	const clean = "username,email,status\nann,ann@example.com,active\nbob,,left\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	require.NoError(t, err)
	assertReads(t, workflows.Directory{"ann": true, "ann@example.com": true, "bob": false},
		clean, wide, clean+clean, "\ufeff"+clean+"\ufeff"+clean, strings.ToUpper(clean), "#"+clean,
		strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, ",", " | "),
		"sep=;\nUsers;;\nExported by HR, 15 June;;\n;;\nUser Name;E-Mail Address;Employment Status\n\nann;ann@example.com;On Leave\n;;\nbob;N/A;Terminated\n",
		"| username | email | status |\n|---|:--|--:|\n| ann | ann@example.com | active |\n| bob | | left |\n",
		",#,Name,login,mail,Manager email,Marital status,Active?\n,1,\"Lee, Ann\",ann,ann@example.com,eve@example.com,single,Y\n,2,B\xf6b,bob,,,married,N\n",
		"team,login,mail,disabled,notes\n#data,ann,ann@example.com,,\"two\nlines\"\n#ml,bob,,TRUE\n",
		"name,login,mail,active\nAnn \"Annie\" Lee,ann,ann@example.com,1\nBob,bob,,0\n",
		"user,mail,Leaving date\nann,ann@example.com,\nbob,,2026-01-31\n",
	)
	assertReads(t, workflows.Directory{"ann": true, "bob": false}, "name,status\nann\nbob,left\n")
}

func TestNobodyHasLeftIfAnythingSaysOtherwise(t *testing.T) {
	assertReads(t, workflows.Directory{"rehired": true, "twice": true, "notice": true, "gone": false, "undated": false},
		"login,status,end date\nrehired,active,2020-01-01\ntwice,active\ntwice,left\nnotice,resigned,2026-07-01\ngone,,2020-01-01\nundated,left,1900-01-01\n")
}

func TestLeavingDates(t *testing.T) {
	for isHere, dates := range map[bool][]string{
		false: {
			"2026-06-14", "2026-06-14T23:00:00Z", "14/06/2026", "6/14/26", "6/14/2026 12:00:00 AM", "12.05.2026", "01/02/2026",
			"14-Jun-26", "June 14, 2026", "20260614", "2026/6/14", "'2026-06-14", "Sunday, June 14th, 2026",
		},
		true: {"2026-06-15", "05.12.2026", "9999-12-31", "07/08/2026", "0000-00-00", "0001-01-01", "1899-12-30", "1/1/1970", "NULL", "-"},
	} {
		for _, date := range dates {
			assertReads(t, workflows.Directory{"ann": isHere}, "login;last day\nann;"+date)
		}
	}
	assertReads(t, workflows.Directory{"ann": true, "bob": false}, "login,end date\nann,01/12/2026\nbob,13/01/2026", "login,end date\nann,12/01/2026\nbob,01/13/2026")

	people, err := parse([]byte("login,last day\nann,2026-06-14"), today.Add(-time.Second))
	require.NoError(t, err)
	assert.True(t, people["ann"], "it is still that day somewhere")
}

func TestADoubtfulFileNamesTheLineAndTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"Staff\n\nlogin,status\nann,active\nbob,suspended": `line 5: "suspended" is not a status`,
		"active\nyes\nno":                              `line 1: "active" heads the only column`,
		"login,status\nann,0":                          `line 2: "0" is not a status`,
		"login,status\nann,act":                        `line 2: "act" is not a status`,
		"login,active\nann,-1":                         `line 2: "-1" is neither yes nor no`,
		"login,end date\nann,01/12/2026":               `line 2: "01/12/2026" is past or ahead`,
		"login,end date\nann,1/13/2026\nbob,13/1/2026": `line 3: "13/1/2026" is not a date, or not in the order`,
		"login,end date\nann,12/31/99":                 `line 2: "12/31/99" is not a date`,
		"login,end date\nann,26-07-01":                 `line 2: "26-07-01" is not a date`,
		"login,end date\nann,46100":                    `line 2: "46100" is not a date`,
		"login,end date\nann,2d":                       `line 2: "2d" is not a date`,
		"login,end date\nann,today":                    `line 2: "today" is not a date`,
		"ann,left\nbob,active":                         `line 1: "ann,left" has several fields, and no header`,
		"ann;left\nbob;active":                         `line 1: "ann;left" is not one name`,
		"name,login\nLee, Ann,ann":                     "line 2: \"Lee, Ann,ann\" has 3 fields, and the header on line 1 has 2",
		"User,eve\nlogin,status\nann,left":             `line 2: "login,status" looks like a header`,
		"login,notes\nann,\"open\nbob,\neve,\n":        "has a stray quote",
		"login,notes\nann,\"open\nbob,\"x\"\neve,\n":   "has a stray quote",
		"ann\nj\xfcrgen":                               "line 2: \"j\\xfcrgen\" is not UTF-8",
		"a\x00n\x00n\x00":                              "is not UTF-8",
		"ann\nb\u200bob":                               "line 2: \"b\\u200bob\" has an invisible character",
		"Ann Lee <ann@example.com>":                    "is not one name",
		"ann@example.com bob@example.com":              "is not one name",
		"<!DOCTYPE html>\n<p>Sign in</p>":              `line 1: "<!DOCTYPE html>" is not one name`,
		"\x1f\x8b\b\x00\x00":                           "is not UTF-8 text", // gzip
	} {
		people, err := parse([]byte(file), today)
		assert.ErrorContains(t, err, want)
		assert.Nil(t, people)
	}
}

// staff is an export in which every tenth person has left.
func staff(n int) string {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return fmt.Sprintf("%c%x", 'a'+random.IntN(26), random.IntN(1<<20)) }
	var file strings.Builder
	file.WriteString("Employee ID,Full name,Login,Work email,Status,Leaving date\n")
	for i := range n {
		first, last, status := word(), word(), "Active,"
		if i%10 == 0 {
			status = "Terminated," + today.AddDate(0, 0, -2-random.IntN(3000)).Format("02/01/2006")
		}
		fmt.Fprintf(&file, "%d,%s %s,%s%[1]d,%[2]s.%[3]s@example.com,%[5]s\n", i, first, last, last, status)
	}
	return file.String()
}

func TestAHundredThousandPeopleFit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "people")
	require.NoError(t, os.WriteFile(path, []byte(staff(100_000)), 0o600))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	people, err := Config{File: configopaque.String(path)}.Read(t.Context())
	require.NoError(t, err)
	counts := map[bool]int{}
	for _, isHere := range people {
		counts[isHere]++
	}
	assert.Equal(t, map[bool]int{true: 180_000, false: 20_000}, counts)
}

func TestWhatIsKeptMustFitItsRoom(t *testing.T) {
	for row, fits := range map[string]bool{"ann,,\n": false, ",,2026-03-14\n": false, ",yes,\n": true} {
		_, err := (&room{all: 1 << 20}).parse([]byte("login,active,last day\n"+strings.Repeat(row, 20_000)), today)
		if fits {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, "its names take over 1 MiB")
		}
	}
}

func TestARowIsBounded(t *testing.T) {
	assertReads(t, workflows.Directory{"ann": true, "bob": true},
		"login,notes\nann,"+strings.Repeat("x", longestRow-4)+strings.Repeat("\n", 2*longestRow)+"bob,")
	for _, row := range []string{strings.Repeat(",", longestRow+1), strings.Repeat("\"\n\",", longestRow)} {
		_, err := parse([]byte("ann\n"+row+"\nbob"), today)
		assert.ErrorContains(t, err, "is longer than 1 MiB")
	}
}

func BenchmarkParse(b *testing.B) {
	file := []byte(staff(100_000))
	b.SetBytes(int64(len(file)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := parse(file, today)
		require.NoError(b, err)
	}
}

// checkParse holds for any bytes.
func checkParse(t *testing.T, file []byte) {
	people, err := parse(file, today)
	if err != nil {
		require.Nil(t, people)
		require.True(t, placed.MatchString(err.Error()), "%q: %v", file, err)
	}
	for name := range people {
		require.True(t, name != "" && name == workflows.Name(name) && checkName(cell{text: name}) == nil, "%q gives %q", file, name)
	}
}

var placed = regexp.MustCompile(`^line [1-9]`)

func TestAnyJumbleGivesNamesOrAPlacedError(t *testing.T) {
	parts := strings.Split("login~email~name~status~active~left~end date~ann~a@b~yes~1.2.26~1/2/2026~,~,~;~\t~|~\n~\n~\n~\r~\"~#~# ~ ~--~\u00a0~\ufeff~\xff", "~")
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		file := []byte([]string{"", "login,status,end date\n", "uid;active\n"}[random.IntN(3)])
		for range random.IntN(16) {
			file = append(file, parts[random.IntN(len(parts))]...)
		}
		checkParse(t, file)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{staff(3), "ann\nbob", "Title\n#uid;active;left on\n\"a\";y;1.2.26\n", "name\tstatus\na\tleft"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(checkParse)
}
