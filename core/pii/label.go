package pii

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// longestLabel bounds how far back a label is looked for.
const longestLabel = 48

// labelBefore gives the label of the value at start, from the words before it, its column or its key.
func (s *scan) labelBefore(start int) kind {
	i := sort.Search(len(s.cells), func(i int) bool { return s.cells[i].end > start })
	if i < len(s.cells) && s.cells[i].start <= start && (s.cells[i].start == start || s.cells[i].kind != identifier) {
		return s.cells[i].kind
	}
	from := start
	for from > 0 && start-from < longestLabel && (isLetter(s.text[from-1]) || s.text[from-1] >= utf8.RuneSelf || isAnyOf(s.text[from-1], " \t_-.:=#\"'\\/*>(+")) {
		from--
	}
	if strings.HasSuffix(s.text[from:start], "wa.me/") {
		return phone
	}
	label := labelOf(s.text[from:start])
	if label == filler && from == 0 {
		return s.label
	}
	return label
}

// labelOfKey gives the label that a key or a column's heading puts on its values. A key such as "number" leaves it to the key above.
func labelOfKey(key string, above kind) kind {
	label := labelOf(key[max(0, len(key)-longestLabel):])
	switch {
	case label != filler:
		return label
	case above == credential && key != "value":
		return none
	}
	return above
}

// labelOf goes by the last word that says anything: phoneNumber is a phone, and phone_id an identifier.
func labelOf(words string) kind {
	skipped := false
	for {
		rest, word := cutLastWord(words)
		if word == "" {
			return filler
		}
		label := meaning(word)
		if label == token || label == identifier {
			label = qualified(rest, word, label)
		}
		if label == filler {
			words, skipped = rest, true
			continue
		}
		// A password_number or a "token on file" is not the secret itself.
		if skipped && (label == credential || label == token) {
			return none
		}
		return label
	}
}

// cutLastWord splits at anything but a letter, where camelCase does, and where CJK text turns to Latin.
func cutLastWord(words string) (rest, word string) {
	inWord := func(c byte) bool { return isLetter(c) || c >= utf8.RuneSelf }
	end := len(words)
	for end > 0 && !inWord(words[end-1]) {
		end--
	}
	start := end
	for start > 0 && inWord(words[start-1]) {
		start--
		if start > 0 && isLetter(words[start]) && end-start > 2 && endsInIdeograph(words[:start]) {
			break
		}
		if start > 0 && isUpper(words[start]) && (isLower(words[start-1]) || (start+1 < end && isLower(words[start+1]))) {
			break
		}
	}
	return words[:start], words[start:end]
}

func endsInIdeograph(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r >= '、'
}

// lowered gives a short word in lower case, without allocating.
func lowered(word string, buffer *[16]byte) []byte {
	if len(word) > len(buffer) {
		return nil
	}
	for i := range len(word) {
		if buffer[i] = word[i]; isUpper(word[i]) {
			buffer[i] |= 0x20
		}
	}
	return buffer[:len(word)]
}

func meaning(word string) kind {
	var buffer [16]byte
	switch string(lowered(word, &buffer)) {
	case "number", "numbers", "num", "no", "nr", "nummer", "numero", "is", "was", "on", "at", "file", "me", "us", "my", "value",
		"home", "work", "office", "primary", "e":
		return filler
	case "card", "cards", "cc", "ccn", "pan", "creditcard", "cardnumber", "ccnum", "visa", "mastercard", "amex", "maestro", "unionpay",
		"karte", "kreditkarte", "kartennummer", "carte", "tarjeta", "carta", "cartão":
		return card
	case "phone", "phones", "phonenumber", "telephone", "tel", "mobile", "cell", "cellphone", "fax", "msisdn", "whatsapp", "landline",
		"telefon", "telefono", "teléfono", "telefone", "téléphone", "tél", "handy", "celular", "móvil":
		return phone
	case "ssn", "security":
		return ssn
	case "iban":
		return iban
	case "password", "passwords", "passwd", "pwd", "passphrase", "pgpassword", "passwort", "contraseña", "secret", "apikey",
		"cvv", "cvc":
		return credential
	case "token", "key", "pass", "authorization":
		return token
	case "id", "ids", "uid", "order", "orders", "invoice", "ref", "reference", "tracking", "ticket", "serial", "sku", "isbn", "ean", "upc",
		"gtin", "imei", "snowflake", "timestamp", "ts", "time", "epoch", "created", "updated", "expires", "exp", "ms", "ns", "size", "bytes",
		"length", "count", "total", "offset", "seed", "nonce", "hash", "checksum", "crc", "commit", "version", "build", "run", "job":
		return identifier
	}
	if skipASCII(word, 0) == len(word) {
		return none
	}
	return meaningWithin(word)
}

// meaningWithin is for scripts that put no space between words, or inflect them.
func meaningWithin(phrase string) (label kind) {
	last := -1
	for _, stem := range [...]struct {
		text  string
		label kind
	}{
		{"カード", card}, {"卡", card}, {"카드", card}, {"карт", card}, {"Карт", card},
		{"電話", phone}, {"电话", phone}, {"携帯", phone}, {"手机", phone}, {"手機", phone}, {"전화", phone}, {"елефон", phone},
		{"パスワード", credential}, {"密码", credential}, {"密碼", credential}, {"비밀번호", credential}, {"ароль", credential},
		{"注文", identifier}, {"订单", identifier}, {"訂單", identifier}, {"주문", identifier},
	} {
		if at := strings.LastIndex(phrase, stem.text); at > last {
			last, label = at, stem.label
		}
	}
	return label
}

// qualified gives the label of a word whose meaning depends on the one before it: an api_key is a credential, but an
// agent must be able to pass on a page_token.
func qualified(rest, word string, label kind) kind {
	_, before := cutLastWord(rest)
	if label == identifier {
		if meaning(before) == card || strings.EqualFold(before, "caller") {
			return none // a card_id may be the card's number
		}
		return identifier
	}
	var buffer [16]byte
	switch string(lowered(before, &buffer)) {
	case "api", "access", "secret", "private", "auth", "refresh", "bearer", "signing", "encryption":
		return credential
	case "account", "db", "smtp", "mail", "admin", "user":
		if strings.EqualFold(word, "pass") {
			return credential
		}
		return token
	case "page", "next", "continuation", "pagination", "cursor", "sync":
		return none
	}
	if strings.EqualFold(word, "key") || strings.EqualFold(word, "pass") {
		return none
	}
	return token
}

// named takes the whole of a value that its key or column names.
func (s *scan) named(start, end int, label kind) {
	value := strings.TrimSpace(s.text[start:end])
	if !isNamed(label, value) {
		return
	}
	if label == token {
		label = credential
	}
	value = withoutScheme(value)
	start += strings.LastIndex(s.text[start:end], value)
	s.add(start, start+len(value), label)
}

// isNamed reports whether a whole value can be what its label says. Phone numbers and the like in text are found
// with the other numbers, so here they are bare digits.
func isNamed(label kind, value string) bool {
	switch label {
	case card:
		return len(value) >= shortestCard && len(value) <= longestCard && allDigits(value) && (value[0] != '1' || passesLuhn(value))
	case phone:
		return len(value) >= shortestLocalPhone && len(value) <= longestPhone && allDigits(value)
	case ssn:
		return len(value) == ssnDigits && allDigits(value)
	case iban:
		return len(value) >= shortestIBAN && len(value) <= 2*longestIBAN && isLetter(value[0]) && isLetter(value[1]) && isDigit(value[2]) &&
			count(value, isDigit) > len(value)/2
	case credential:
		return !isPlaceholder(value)
	case token:
		if rest := withoutScheme(value); rest != value {
			return len(rest) >= 8 && count(rest, inBearerToken) == len(rest) && (len(rest) >= 16 || count(rest, isLower) < len(rest)) && !isPlaceholder(rest)
		}
		return len(value) >= 16 && count(value, inBearerToken) == len(value) && count(value, isDigit) > 0 && count(value, isLetter) > 0 &&
			!strings.HasPrefix(value, "0x")
	}
	return false
}
