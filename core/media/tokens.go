package media

import (
	"encoding/base64"
	"image"
	_ "image/gif" // these three register their headers with package image
	_ "image/jpeg"
	_ "image/png"
	"io"
	"strings"

	"github.com/libpraxo/libpraxo/core/compact"
)

// Vendors count an image by its area, after scaling a large one down, a PDF by its pages and audio by its length.
const (
	pixelsPerToken     = 750
	leastImageTokens   = 85
	mostImageTokens    = 1600
	pageTokens         = 2000
	pageBytes          = 64 << 10
	audioBytesPerToken = 500
)

// Tokens estimates what a model is charged for the content.
func (c Content) Tokens() int {
	size, text := c.Size(), len(c.Text)/compact.BytesPerToken
	switch c.Kind {
	case Image:
		header, _, err := image.DecodeConfig(io.MultiReader(strings.NewReader(c.Bytes), base64.NewDecoder(base64.StdEncoding, strings.NewReader(c.Data))))
		if err != nil {
			return text + mostImageTokens
		}
		return text + min(max(header.Width*header.Height/pixelsPerToken, leastImageTokens), mostImageTokens)
	case PDF:
		return text + pageTokens*(1+size/pageBytes)
	case Audio:
		return text + size/audioBytesPerToken
	case Unknown:
		return text + len(c.Note())/compact.BytesPerToken
	}
	return text
}
