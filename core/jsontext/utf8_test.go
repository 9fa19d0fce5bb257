//go:build unix

package jsontext_test

import (
	"math/rand/v2"
	"os"
	"testing"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// The check reads the host's memory with vector instructions. So each text lies against a page that may not be read.
func TestIsUTF8AgreesWithGoAndStaysInsideTheText(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(pages) }()
	page := pages[size : 2*size]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	good := []string{"a", "plain words, long enough for a block", "\x00", "é", "東", "\uD7FF", "\uFFFD", "😀", "\U0010FFFF"}
	bad := []string{"\x80", "\xC0\x80", "\xC3", "\xE0\x80\x80", "\xE6\x9D", "\xED\xA0\x80", "\xF0\x9F\x98", "\xF4\x90\x80\x80", "\xFF"}
	dice := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		var text []byte
		pieces := dice.IntN(40)
		spoiled := dice.IntN(2*pieces + 1)
		for i := range pieces {
			if i == spoiled {
				text = append(text, bad[dice.IntN(len(bad))]...)
			} else {
				text = append(text, good[dice.IntN(len(good))]...)
			}
		}
		for _, place := range [][]byte{page[:len(text)], page[size-len(text):]} {
			copy(place, text)
			if got := jsontext.IsUTF8(unsafe.String(unsafe.SliceData(place), len(place))); got != utf8.Valid(text) {
				t.Fatalf("%q: %v", text, got)
			}
		}
	}
}
