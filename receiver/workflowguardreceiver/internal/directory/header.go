package directory

import (
	"slices"
	"strings"
	"unicode"
)

const (
	separators = ",;\t|"
	// mostTitleLines may stand above a header.
	mostTitleLines = 50
)

// kind is what a column says of a person.
type kind int

const (
	other kind = iota
	name
	// vagueName may be a full name, and so counts only where there is no better.
	vagueName
	status
	hereFlag
	leftFlag
	leavingDate
)

func (k kind) isName() bool { return k == name || k == vagueName }

// kinds has whole titles: "Manager email" and "Marital status" say nothing of who is here.
var kinds = byWord(map[kind]string{
	name: `user username usernames userid uid login logins loginname loginid logonname userlogin accountname samaccountname userprincipalname upn
		email emails emailaddress emailaddresses mail workemail emailwork workemailaddress primaryemail primaryworkemail businessemail
		companyemail employeeemail useremail`,
	vagueName: "name names users account owner owners person people employee employees",
	status:    "status employmentstatus employeestatus workerstatus accountstatus userstatus hrstatus",
	hereFlag:  "active isactive activestatus enabled isenabled accountenabled employed",
	leftFlag:  "left hasleft inactive isinactive disabled isdisabled accountdisabled terminated isterminated",
	leavingDate: `leavingdate dateofleaving dateleft lefton leftat leftdate enddate employmentenddate terminationdate termdate dateoftermination
		terminatedon terminatedat exitdate departuredate separationdate lastday lastworkingday lastdayofwork`,
})

func byWord[T comparable](lists map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, words := range lists {
		for word := range strings.FieldsSeq(words) {
			meanings[word] = meaning
		}
	}
	return meanings
}

// squeeze makes "E-Mail Address" and "email_address" the same.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '@' {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func kindOf(title string) kind { return kinds[squeeze(title)] }

// header says how to read the rows below it.
type header struct {
	line, end int // its number, and the offset of the next
	separator rune
	titles    []string // nil for a plain list
	kinds     []kind
}

// findHeader takes the first line of several titles that has one for names. Failing that, the file is a list.
func findHeader(text string) header {
	list, number, end := header{separator: ',', kinds: []kind{name}}, 0, 0
	hasNames := false // so that someone called "mail" does not make a title of all above
	for line := range strings.Lines(text) {
		if number, end = number+1, end+len(line); number > mostTitleLines+1 || len(line) > longestRow {
			break
		}
		h := readHeader(line)
		h.line, h.end = number, end
		switch bare := strings.TrimRight(line, separators+" \n"); {
		case len(h.titles) > 1:
			return h
		case len(h.titles) == 1 && !hasNames:
			list, hasNames = h, hasNames || kindOf(h.titles[0]) == name
		case bare != "" && !strings.ContainsAny(bare, " #="):
			hasNames = true
			// A spreadsheet pads a list with separators.
			if padding := strings.TrimSpace(line[len(bare):]); padding != "" && list.titles == nil {
				list.separator = rune(padding[0])
			}
		}
	}
	return list
}

// readHeader gives no titles if the line is not one.
func readHeader(line string) (best header) {
	if remark.MatchString(line) {
		return best
	}
	mostKnown := 0
	for _, separator := range separators {
		fields, _ := newReader(strings.NewReader(line), separator).Read() // a line that cannot be read is no header
		h, known := header{separator: separator, titles: trim(fields), kinds: make([]kind, len(fields))}, 0
		for i, title := range h.titles {
			if !strings.ContainsAny(title, separators) && kindOf(title) != other {
				h.kinds[i] = kindOf(title)
				known++
			}
		}
		if known > mostKnown && slices.ContainsFunc(h.kinds, kind.isName) {
			best, mostKnown = h, known
		}
	}
	hasBetter := slices.Contains(best.kinds, name)
	for i, k := range best.kinds {
		if k == vagueName && hasBetter {
			best.kinds[i] = other
		} else if k == vagueName {
			best.kinds[i] = name
		}
	}
	return best
}
