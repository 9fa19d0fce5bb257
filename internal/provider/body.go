package provider

// Body is a request's JSON: a few small fields, and the conversation as pieces that were encoded before.
type Body struct {
	Fields Object
	pieces []string
	role   string // of the message that Join has left open
}

// Add appends elements to the conversation. Empty ones are left out.
func (b *Body) Add(elements ...string) {
	for _, element := range elements {
		if element == "" {
			continue
		}
		b.EndMessage()
		if len(b.pieces) > 0 {
			b.pieces = append(b.pieces, ",")
		}
		b.pieces = append(b.pieces, element)
	}
}

// Join appends blocks to the open message if it has the same role, and else to a new one.
// role is the start of a message's JSON, up to the bracket of its list of blocks.
func (b *Body) Join(role, blocks string) {
	switch {
	case blocks == "":
	case role == b.role:
		b.pieces = append(b.pieces, ",", blocks)
	default:
		b.Add(role)
		b.pieces, b.role = append(b.pieces, blocks), role
	}
}

// EndMessage closes the message that Join has left open, if any.
func (b *Body) EndMessage() {
	if b.role != "" {
		b.pieces, b.role = append(b.pieces, "]}"), ""
	}
}

// Empty reports whether the conversation has nothing yet.
func (b *Body) Empty() bool { return len(b.pieces) == 0 }

// bytes gives the whole, with the conversation under key, in one allocation.
func (b *Body) bytes(key string) []byte {
	b.EndMessage()
	b.Fields.Set(key, "[")
	size := b.Fields.size() + len("]")
	for _, piece := range b.pieces {
		size += len(piece)
	}
	text := b.Fields.appendOpen(make([]byte, 0, size))
	for _, piece := range b.pieces {
		text = append(text, piece...)
	}
	return append(text, "]}"...)
}
