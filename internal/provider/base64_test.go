package provider_test

import (
	"encoding/base64"
	"math/rand/v2"
	"testing"

	"github.com/libpraxo/libpraxo/internal/provider"
)

func TestAFileIsEncodedWholeAcrossTheEdgesOfItsParts(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{1, 2, 3, 3071, 3072, 3073, 6144, 10_000} {
		data := make([]byte, size)
		_, _ = random.Read(data) // it never fails
		coded := base64.StdEncoding.EncodeToString(data)
		for _, file := range []provider.Content{{MimeType: `a/"`, Bytes: string(data)}, {MimeType: `a/"`, Data: coded}} {
			if provider.Inline("[", file, "]") != `["`+coded+`"]` || provider.URL(file) != `"data:a/\";base64,`+coded+`"` {
				t.Errorf("a file of %d bytes is encoded wrongly", size)
			}
		}
	}
}
