// Package pattern finds what log messages have in common, by masking the parts that vary.
package pattern

import (
	"bytes"
	"strings"
)

// Mask stands for the part of a message that varies.
const Mask = "<*>"

// A pattern is cut far shorter than its message, so that where the message was cut, which moves
// with the width of its numbers, seldom shows.
const (
	// MaxMessage is how much of a message is read.
	MaxMessage = 1024
	maxPattern = 400
)

// What a byte says about the word that it is in.
const (
	inWord = 1 << iota
	digit
	notHex
	vowel
	upper
	space
	wide // not ASCII: kept as it is, since many scripts put no space around a number
)

var classes = func() (c [256]uint8) {
	for b := '0'; b <= '9'; b++ {
		c[b] = inWord | digit
	}
	for b := 'a'; b <= 'z'; b++ {
		if c[b] = inWord; b > 'f' {
			c[b] |= notHex
		}
		if bytes.ContainsRune([]byte("aeiou"), b) {
			c[b] |= vowel
		}
		c[b-'a'+'A'] = c[b] | upper
	}
	for _, b := range " \t\r\n" {
		c[b] = space
	}
	for b := 0x80; b <= 0xff; b++ {
		c[b] = wide
	}
	return c
}()

// Append appends a message's pattern. These are masked, and a run of them becomes one Mask:
// a word with a digit, an e-mail address, and letters that belong to an id or an address.
func Append(dst, message []byte) []byte {
	m := masker{out: dst, start: len(dst), in: message[:min(len(message), MaxMessage)], masked: -1}
	for m.at < len(m.in) && len(m.out)-m.start < maxPattern {
		switch b := m.in[m.at]; {
		case classes[b]&inWord != 0:
			m.word()
			continue
		case classes[b]&space != 0:
			if len(m.out) > m.start && m.out[len(m.out)-1] != ' ' {
				m.out = append(m.out, ' ') // padding varies with the numbers beside it
			}
		default:
			if m.out = append(m.out, b); classes[b]&wide != 0 {
				m.masked = -1
			}
		}
		m.at++
	}
	return m.out[:m.start+len(bytes.TrimSuffix(m.out[m.start:min(len(m.out), m.start+maxPattern)], []byte(" ")))]
}

type masker struct {
	in       []byte
	at       int
	out      []byte
	start    int
	masked   int // where the last Mask ends in out, if no word has been kept since; else -1
	tokenEnd int // of the last run of words that was tried as one random token
	plain    int // in is known to hold no id or address that starts before this
}

// scan gives the end of the word at from, and the classes of its bytes.
func (m *masker) scan(from int) (end int, seen uint8) {
	for end = from; end < len(m.in) && classes[m.in[end]]&inWord != 0; end++ {
		seen |= classes[m.in[end]]
	}
	return end, seen
}

// joins reports whether one of the given bytes stands at i, with a word after it.
func (m *masker) joins(i int, with string) bool {
	if i+1 >= len(m.in) || classes[m.in[i+1]]&inWord == 0 {
		return false
	}
	for j := range len(with) {
		if m.in[i] == with[j] {
			return true
		}
	}
	return false
}

func (m *masker) word() {
	end, seen := m.scan(m.at)
	varies := seen&digit != 0 || m.continuesID(end, seen) || seen&upper != 0 && end-m.at == 3 && isDate(m.in[m.at:end])
	if m.at >= m.tokenEnd && (end-m.at >= shortestToken || m.joins(end, "-_")) && m.isToken() {
		end, varies = m.tokenEnd, true
	}
	if m.at >= m.plain && end < len(m.in) && classes[m.in[end]]&space == 0 {
		if compound := m.compound(end, seen); compound > 0 {
			end, varies = compound, true
		}
	}
	switch {
	case !varies:
		m.out, m.masked = append(m.out, m.in[m.at:end]...), -1
	case m.masked >= 0:
		m.out = m.out[:m.masked]
	default:
		if m.at > 0 && m.in[m.at-1] == '-' && (m.at == 1 || classes[m.in[m.at-2]]&inWord == 0) {
			m.out = m.out[:len(m.out)-1] // a sign
		}
		m.out = append(m.out, Mask...)
		m.masked = len(m.out)
	}
	m.at = end
}

func isDate(word []byte) bool {
	const names = "Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
	return strings.Contains(names, string(word))
}

const shortestToken = 16

// isToken reports whether the words from here, joined by - or _, are base64 or the like: those mix
// their cases far more than any name does.
func (m *masker) isToken() bool {
	uppers, lowers := 0, 0
	for m.tokenEnd = m.at; m.tokenEnd < len(m.in); m.tokenEnd++ {
		b := m.in[m.tokenEnd]
		if c := classes[b]; c&upper != 0 {
			uppers++
		} else if c&(inWord|digit) == inWord {
			lowers++
		} else if c&digit == 0 && b != '-' && b != '_' {
			break
		}
	}
	return m.tokenEnd-m.at >= shortestToken && 4*uppers > uppers+lowers && 5*lowers > uppers+lowers
}

// continuesID reports whether a word of letters is random: part of a hash or of a MAC or IPv6 address,
// or the suffix of a Kubernetes name, which has no vowels.
func (m *masker) continuesID(end int, seen uint8) bool {
	if seen&notHex == 0 && end-m.at >= 8 {
		return true
	}
	if m.at == 0 || m.in[m.at-1] != '-' && m.in[m.at-1] != ':' {
		return false
	}
	return seen&notHex == 0 && m.masked >= 0 || m.in[m.at-1] == '-' && seen&vowel == 0 && end-m.at == 5
}

// compound gives the end of an e-mail address, or of hex groups with a digit among them, that starts
// with the word which ends at first; or else 0.
func (m *masker) compound(first int, seen uint8) int {
	end, address := first, false
	for m.joins(end, ".-_+@") {
		address = address || m.in[end] == '@'
		end, _ = m.scan(end + 1)
	}
	if address && bytes.IndexByte(m.in[bytes.IndexByte(m.in[m.at:], '@')+m.at:end], '.') > 0 {
		return end
	}
	m.plain = end // so that a long name is not scanned again for each of its words
	for end = first; seen&(notHex|digit) == 0 && m.joins(end, "-:"); {
		var next uint8
		end, next = m.scan(end + 1)
		seen |= next
	}
	if m.plain = max(m.plain, end); seen&(notHex|digit) == digit {
		return end
	}
	return 0
}
