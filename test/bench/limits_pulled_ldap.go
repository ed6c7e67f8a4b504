package main

import (
	"bufio"
	"fmt"
	"net"
	"strconv"

	ber "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"
)

var ldapErrands = []errand{
	{name: "LDAP: 2,000,000 entries, of which a quarter have a name", play: func(s *stage) error { return s.govern(fleet{ldap: s.serveLDAP(2_000_000, 4)}) }},
	{name: "LDAP: more entries", refusal: "more than 2000000 entries", play: func(s *stage) error { return s.govern(fleet{ldap: s.serveLDAP(2_001_000, 4)}) }},
}

// serveLDAP stands in for a server that gives pages of 500. Only one entry in so many has a name.
func (s *stage) serveLDAP(entries, named int) (setting string) {
	return fmt.Sprintf("ldap: {url: 'ldap://%s', tls: {insecure: true}, base_dn: 'dc=example'}", s.listen(func(conn net.Conn) {
		out := bufio.NewWriter(conn)
		for sent := 0; ; {
			request, err := ber.ReadPacket(conn)
			if err != nil {
				return
			}
			id := request.Children[0]
			for end := min(entries, sent+500); sent < end; sent++ {
				attributes := sequence()
				if sent%named == 0 {
					attributes = sequence(sequence(octets("uid"), constructed(ber.ClassUniversal, ber.TagSet, octets("first.last"+strconv.Itoa(sent)))))
				}
				entry := constructed(ber.ClassApplication, ldap.ApplicationSearchResultEntry, octets("uid="+strconv.Itoa(sent)), attributes)
				_, _ = out.Write(sequence(id, entry).Bytes()) // Flush has the error
			}
			paging := ldap.NewControlPaging(0)
			if sent < entries {
				paging.SetCookie([]byte("more"))
			}
			success := ber.NewInteger(ber.ClassUniversal, ber.TypePrimitive, ber.TagEnumerated, 0, "")
			done := constructed(ber.ClassApplication, ldap.ApplicationSearchResultDone, success, octets(""), octets(""))
			_, _ = out.Write(sequence(id, done, constructed(ber.ClassContext, 0, paging.Encode())).Bytes())
			if out.Flush() != nil {
				return
			}
		}
	}))
}

func octets(text string) *ber.Packet {
	return ber.NewString(ber.ClassUniversal, ber.TypePrimitive, ber.TagOctetString, text, "")
}

func sequence(parts ...*ber.Packet) *ber.Packet {
	return constructed(ber.ClassUniversal, ber.TagSequence, parts...)
}

func constructed(class ber.Class, tag ber.Tag, parts ...*ber.Packet) *ber.Packet {
	packet := ber.Encode(class, ber.TypeConstructed, tag, nil, "")
	for _, part := range parts {
		packet.AppendChild(part)
	}
	return packet
}
