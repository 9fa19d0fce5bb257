package lines_test

import (
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/libpraxo/libpraxo/internal/lines"
)

func TestLinesDoNotDependOnHowTheInputArrives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for loneCR, ends := range map[bool]*regexp.Regexp{false: regexp.MustCompile(`\r?\n`), true: regexp.MustCompile(`\r\n|\r|\n`)} {
		for range 2000 {
			text := make([]byte, random.IntN(40))
			for i := range text {
				text[i] = "abc\r\n"[random.IntN(5)]
			}
			source := iotest.DataErrReader(strings.NewReader(string(text)))
			reader := lines.Reader{Source: source, Buffer: make([]byte, 1+random.IntN(12)), Limit: 40, LoneCR: loneCR}
			var got []string
			var err error
			for err == nil {
				var line string
				line, err = reader.NextString()
				got = append(got, line)
			}
			if err != io.EOF || !slices.Equal(got, ends.Split(string(text), -1)) {
				t.Fatalf("%q gave %q, %v", text, got, err)
			}
		}
	}
}

func TestALongLineIsRefusedBeforeItsEnd(t *testing.T) {
	source := strings.NewReader("12345\n" + strings.Repeat("x", 100))
	reader := lines.Reader{Source: source, Buffer: make([]byte, 4), Limit: 5}
	if line, err := reader.Next(); string(line) != "12345" || err != nil {
		t.Errorf("got %q, %v", line, err)
	}
	if _, err := reader.Next(); err != lines.TooLong(5) || source.Len() < 90 {
		t.Errorf("got %v with %d bytes left", err, source.Len())
	}
}
