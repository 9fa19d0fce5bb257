package pii

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// In these texts «rule|value» marks what must go.
var marked = regexp.MustCompile(`(?s)«(\w+)\|(.*?)»`)

const pemBody = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\nVJTUt9Us8cKjMzEfYyjiWA4R4/M2bS1GB4t7NXp98C3SC6dVMvDu"

// The keys are put together here, so that no secret scanner takes this file for a leak.
var (
	random36 = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	pemOpen  = "-----BEGIN RSA " + "PRIVATE KEY-----"
	pemClose = "-----END RSA " + "PRIVATE KEY-----"
)

var hidden = []string{
	"«credit_card|4111111111111111», «credit_card|4222222222222», «credit_card|378282246310005» or «credit_card|6200000000000000000».",
	"«credit_card|3782 822463 10005»; «credit_card|3056-930902-5904»; «credit_card|6200 0000 0000 0000 000»; «credit_card|4222 2222 2222 2»",
	"«credit_card|4111.1111.1111.1111», «credit_card|4111 - 1111 - 1111 - 1111», «credit_card|41111111 11111111», «credit_card|4111 1111\n1111 1111»",
	"«credit_card|4111 1111 1111 1111» 12/27 123, «credit_card|5555555555554444» 1227 737, «credit_card|4242-4242-4242-4242»-12/27",
	"«credit_card|4111 1111 1111 1111» 123 and «credit_card|4111 1111 1111 1111» «credit_card|5555 5555 5555 4444»",
	"01/05/2026 «credit_card|4111 1111 1111 1111» 12.50\n7,«credit_card|4111111111111111»,12.5\n8,«credit_card|4111111111111111».0",
	"from «credit_card|7310 4111 1111 1111 1111»",
	"use «credit_card|1234 5678 9012 3456», «credit_card|4111-1111-1111-1112» or card no. «credit_card|4111111111111112»",
	"请用«credit_card|4111111111111111»付款，カードは«credit_card|４１１１ー１１１１ー１１１１ー１１１１»です",
	"«credit_card|٤١١١ ١١١١ ١١١١ ١١١١» «credit_card|४१११–११११–११११–११११», \u200e«credit_card|4111\u00a01111\u20091111\u200b1111»\u200e—thanks",
	`{"a":"x\n«credit_card|4111111111111111»"} ?q=pay%20«credit_card|4111111111111111»`,
	"«phone|+447700900123», «phone|+44 (0)20 7946 0958», «phone|(+49) 30 901820», «phone|+33 1 23 45 67 89» and «phone|+7 (495) 123-45-67»",
	"«phone|0044 20 7946 0958», «phone|00 33 1 23 45 67 89», «phone|00447700900123», «phone|011 44 20 7946 0958», «phone|+49 (0) 89/1234-567»",
	"(«phone|+61 491 570 156») «phone|+44 20 7946 0958» 24 hours, «phone|+33.1.23.45.67.89», to=«phone|%2B447700900123»",
	"電話は«phone|＋８１ ９０－１２３４－５６７８»です。手机«phone|13812345678»，«phone|090-1234-5678» «phone|020 7946 0958»",
	"«phone|(555) 123-4567», «phone|555.123.4567», «phone|5551234567», «phone|1-800-555-0199», «phone|+1 555 123 4567», «phone|123-456-7890»x12",
	"12:«phone|555-123-4567»/«phone|555-765-4321», Tel: «phone|+1.4155550132», mobile «phone|98765 43210»",
	"«ssn|078-05-1120», SSN: «ssn|078051120», social security number «ssn|078 05 1120»",
	"«iban|DE89 3704 0044 0532 0130 00» EUR, «iban|gb82west12345698765432», «iban|NO93 8601 1117 947» 100, 账号«iban|BE68539007547034»。",
	"«iban|fr14 2004 1010 0505 0001 3m02 606» and «iban|DE00 3704 0044 0532 0130 00» and IBAN: «iban|DE8937040044053201300»",
	"«email|a.b+c@mail.example.org». «email|josé@münchen.de»,请联系«email|1234567890@163.com» «email|bo@x.org»:hunter2 «email|bo@x.org».pdf",
	"mailto:«email|bo@x.org» https://x.org/u/«email|bo@x.org»?cc=«email|al%40x.org» http://x.org:80/«email|bo@x.org» see—«email|bo＠x.org»",
	"KEY=«credential|sk-ant-api03-" + random36 + "» «credential|ghp_" + random36 + "». 密钥«credential|sk-" + random36 + "»です",
	"«credential|AKIA" + "IOSFODNN7EXAMPLE», «credential|xoxb-" + "2048-5551234567-" + random36 + "», «credential|eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln».",
	"curl -H 'Authorization: Bearer «credential|abc.DEF-123»' -H \"Authorization: Basic «credential|dXNlcjpwYXNz»\"",
	"postgres://app:«credential|hunter2»@db.example.com:5432/x redis://:«credential|p@ss/w#rd»@cache amqp://u:«credential|a/b?c»@mq/v",
	"smtp://«email|bo@x.org»:«credential|pw»@mail.x.org https://«credential|" + random36 + "»@git.example/a.git",
	"DB_PASSWORD=«credential|swordfish»\npassword: «credential|swordfish»\n{'api_key': '«credential|a b»'} Pwd=«credential|x1!»;Server=db ?access_token=«credential|abc»&page=2",
	"a\n«credential|" + pemOpen + "\n" + pemBody + "\nAB==\n" + pemClose + "»\nb",
	`"«credential|` + pemOpen + `\n` + strings.ReplaceAll(pemBody, "\n", `\n`) + `»... (cut)`,
	"the end:\n«credential|" + pemBody + "\n" + pemClose + "»",
	"my password is «credential|hunter2». --password «credential|x1!y» <password>«credential|a b»</password> curl -u bo:«credential|pw» x",
	"%B«credit_card|4111111111111111»^LI/BO «credit_card|41 11 11 11 11 11 11 11», wa.me/«phone|447700900123» «phone|(11) 91234-5678», «phone|8 (916) 123-45-67»",
	"«email|иван@example.com»，«email|王伟@example.cn»",
	"?n=«credit_card|4111+1111+1111+1111»&m=«credit_card|4111%201111%201111%201111» «iban|DE 89 3704 0044 0532 0130 00»",
	"Authorization: Bearer «credential|abcdefghijklmnopqrstuvwxyz»\npassword = «credential|swordfish»\nhttps://hooks.slack.com/services/«credential|T0/B0/" + random36 + "»",
	"name,phone,order_id,password\n\"Li, Bo\",«phone|13812345678»,4155550132,«credential|swordfish»\n",
}

var kept = []string{
	"0.7310585786300049 3.1415926536 -0.4111111111111111 .5551234567 555.1234567 555123.4567 4111111111111111.25 +12.3456789 1.5e+1234567890",
	"31850274-6619-4027-a3fe-5be0c1d97a42 7fc0a9be-d21c-4e5a-4111-111111111111 41111111-1111-1111-1111-111111111111",
	"1767225600 1767225600123 1767225600123456 1767225600123456789 20270102132236 2027-01-02T13:22:36.123456789+05:30",
	"1234567890123456789, 175928847299117063, order 4111111111111111, 112-1234567-1234567, INV-4155550132, /runs/4155550132, #4155550132",
	"da39a3ee5e6b4b0d4111111111111111afd80709 a5551234567f 2147483647 4294967296 0000012345 978-0-306-40615-7",
	"1.2.3+20130313144700 v10.0.19045.3803 192.168.100.200:8080 +192.168.10.100 2001:db8::1 01.05.2026 10:30 +2026-01-05 12 2021 2022 2023 2024",
	"git@code.example:team/app.git ssh://git@code.example:22/a https://bo@code.example/a.git deploy@host.example:/srv bo@host.example:team/app git@github.com",
	"logo@2x.png icon@1.5x.webp pkg@1.2.3 pkg@1.2.3-beta.rc lodash@4.17.21.tgz getty@tty1.service +@app.route",
	"password: str\npassword = user_input\npassword = os.environ['X']\nf(password=password, api_key=self.key)\nPassword: must be long\nPWD=/home/bo\ninput('Password: ')",
	"postgres://app:${PASSWORD}@db next_page_token=" + random36 + " max_tokens: 100 the bearer of news, Bearer authentication",
	"digits = '0123456789'; f(passwd=None): case password: // x\nAuthorization=%q secret = base64.decode(x) the password is case-sensitive",
	"请看order 4111111111111111, parcel 9400 1118 9922 3197 4284 90, Authorization: Bearer ${TOKEN}",
	"sk-learn-is-a-fine-library npm_config_registry_url hf_hub_download_with_retry task-" + random36,
	"-----BEGIN PUBLIC KEY-----\n" + pemBody + "\n-----END PUBLIC KEY-----",
	"password=[REDACTED:credential] [REDACTED:credit_card] x078-05-1120y",
}

func TestRules(t *testing.T) {
	for _, example := range append(hidden, kept...) {
		text, want := marked.ReplaceAllString(example, "$2"), marked.ReplaceAllString(example, "[REDACTED:$1]")
		if got := Default().Text(text); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
		if again := Default().Text(want); again != want {
			t.Errorf("a second pass gave %q", again)
		}
	}
}

func TestKeysNameTheirValues(t *testing.T) {
	for _, example := range []string{
		`{"phoneNumber":«phone|4155550132»,"phones":[«phone|"98765 43210"»,{"number":«phone|13812345678»,"since":1767225600}],"n":4155550132}`,
		`{"card":{"number":«credit_card|"4111111111111112"»,"created":1767225600123,"cvc":«credential|123»},"x":«credit_card|4.111111111111111e15»}`,
		`{"password":«credential|"a b"»,"apiKey":«credential|"k"»,"ssn":«ssn|123456789»,"secret":{"name":"db"},"authorization":"approved","passwordHint":"pet","pwd":""}`,
		`{"token":«credential|"` + random36 + `"»,"nextPageToken":"` + random36 + `","order_id":4111111111111111,"id":"4155550132"}`,
		`[1767225600123456,0.4111111111111111,1234567890123456,{"phone":"none","token":"the"}]`,
		`[«credential|"` + pemOpen + `"»,«credential|"` + pemBody[:40] + `"»,«credential|"AB=="»,«credential|"` + pemClose + `"»,"` + random36 + `"]`,
	} {
		want := marked.ReplaceAllString(example, `"[REDACTED:$1]"`)
		if got, err := Default().JSON(marked.ReplaceAllString(example, "$2")); got != want || err != nil {
			t.Errorf("\n got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestOnlyTheNamedRulesApply(t *testing.T) {
	const text = "bo@x.org BE68539007547034 password=x1 +447700900123"
	if got := Default().Only([]string{"iban", "phone"}).Text(text); got != "bo@x.org [REDACTED:iban] password=x1 [REDACTED:phone]" {
		t.Errorf("got %q", got)
	}
}

// Pieces of the examples, cut anywhere and joined, reach the edges of every rule.
func TestSplicedTextStaysValid(t *testing.T) {
	all := []rune(marked.ReplaceAllString(strings.Join(append(hidden, kept...), "\n"), "$2"))
	random := rand.New(rand.NewPCG(7, 8))
	for range 50_000 {
		var text string
		for range 1 + random.IntN(4) {
			start := random.IntN(len(all))
			text += string(all[start:min(len(all), start+random.IntN(50))])
		}
		if got := Default().Text(text); !utf8.ValidString(got) || (got != text && !strings.Contains(got, markerWord)) {
			t.Fatalf("%q became %q", text, got)
		}
	}
}

func FuzzRules(f *testing.F) {
	for _, example := range append(hidden, kept...) {
		f.Add(marked.ReplaceAllString(example, "$2"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Default().Text(text); utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
	})
}

// BenchmarkHostile repeats each rule's anchor. The bytes a second should not fall as the text grows.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{"1 ", "1", "4111 ", "+1", "DE89 ", "DE89-", "a@", "a.b@", "a%40", "sk-", "eyJ-", "eyJ.", "a://b:", "://a:1", "password=", "pwd:'",
		"pwd=a&", "Bearer ", "１", "\u200b", pemOpen, pemClose + "\n", "id,pwd\n", "password is ", "<password>", "curl -u ", "://hooks.slack.com/services/"} {
		for name, size := range map[string]int{"100KB": 1e5, "1MB": 1e6} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(unit[:min(len(unit), 10)]+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Default().Text(text)
				}
			})
		}
	}
}
