package pii

import "strings"

const (
	shortestIBAN = 15
	longestIBAN  = 34
)

// ibanLengths has each country of the IBAN registry, and the length of its numbers.
const ibanLengths = "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18 DO28 EE20 EG29 ES24 " +
	"FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 " +
	"LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 " +
	"SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30 " +
	"AO25 BF28 BJ28 CI28 CM27 CV25 DZ26 IR26 MA28 MG27 ML28 MZ25 SN28" // used, though not registered

// iban takes the IBAN whose check digits are at check, and gives its end, or 0.
func (s *scan) iban(check int) int {
	start := check - 2
	if s.at(check-1) == ' ' && isUpper(s.at(start)) {
		start--
	}
	if !isLetter(s.at(start)) || !isLetter(s.at(start+1)) || !isDigit(s.at(check+1)) ||
		(!s.startsWord(start) && !strings.EqualFold(s.text[max(0, start-4):start], "iban")) {
		return 0
	}
	entry := strings.Index(ibanLengths, string([]byte{s.text[start] &^ 0x20, s.text[start+1] &^ 0x20}))
	if entry < 0 {
		return 0
	}
	length := int(ibanLengths[entry+2]-'0')*10 + int(ibanLengths[entry+3]-'0')
	var buffer [longestIBAN]byte
	compact, end := buffer[:0], start
	for gap := 0; len(compact) < length && gap <= 2; end++ {
		if c := s.at(end); isAlphanumeric(c) {
			compact, gap = append(compact, c), 0
		} else if gap++; !isAnyOf(c, " -.\t\r\n") {
			break
		}
	}
	if len(compact) == length && hasIBANChecksum(compact) && (!isAlphanumeric(s.at(end)) || s.text[start+4] == ' ') {
		s.add(start, end, iban)
		return end
	}
	return s.mistypedIBAN(start, length)
}

// mistypedIBAN takes what is called an IBAN or printed as one, and is about as long as it should be.
func (s *scan) mistypedIBAN(start, length int) (end int) {
	printed := isUpper(s.text[start]) && s.at(start+4) == ' ' && s.at(start+9) == ' ' && s.at(start+14) == ' '
	if !printed && s.labelBefore(start) != iban {
		return 0
	}
	size := 0
	for at := start; size < length; at = end + 1 {
		part := s.text[at:s.over(at, isAlphanumeric)]
		if count(part, isDigit) == 0 && (size != 4 || len(part) != 4) { // only a bank's code is all letters
			break
		}
		if size, end = size+len(part), at+len(part); s.at(end) != ' ' {
			break
		}
	}
	if size < length-2 || size > length+2 || count(s.text[start:end], isDigit) < size/2 {
		return 0
	}
	s.add(start, end, iban)
	return end
}

// hasIBANChecksum applies ISO 7064's MOD 97-10, with the first four characters moved to the end.
func hasIBANChecksum(compact []byte) bool {
	remainder := 0
	for i := range compact {
		if c := compact[(i+4)%len(compact)]; isDigit(c) {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c|0x20-'a') + 10) % 97
		}
	}
	return remainder == 1 && count(string(compact), isDigit) >= len(compact)/2
}
