package checkpoint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/checkpoint"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv/vectors"
)

func allowing(t testing.TB, names ...string) *checkpoint.Allowlist {
	var list checkpoint.Allowlist
	for _, name := range names {
		if err := list.Register(name); err != nil {
			t.Fatal(err)
		}
	}
	return &list
}

func TestVectors(t *testing.T) {
	type shape struct {
		Operation, Type, ErrorCode string
		Registered                 []string
		Value                      wire.JSON
	}
	vectors.Run(t, "checkpoint", func(t *testing.T, input, expect shape) {
		list := allowing(t, input.Registered...)
		text := wire.JSON(fmt.Sprintf(`{"type":%q,"data":%s}`, input.Type, input.Value))
		var got checkpoint.Envelope
		var err error
		if input.Operation != "unmarshal" {
			text, err = list.Marshal(input.Type, input.Value)
		}
		if err == nil && input.Operation != "marshal" {
			got, err = list.Unmarshal(text)
		}
		if same, _ := jsontext.Equal(string(got.Data), string(expect.Value)); fault.Code(err) != expect.ErrorCode || err == nil && !same {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestRefusals(t *testing.T) {
	list := allowing(t, "a")
	for text, code := range map[wire.JSON]string{
		`[]`: fault.Checkpoint, ``: fault.Checkpoint, `{"type":"a"}`: fault.Checkpoint, `{"type":"a","data":1} 2`: fault.Checkpoint,
		`{"TYPE":"a","data":1}`: fault.CheckpointTypeNotAllowed, `{"type":"a","type":"b","data":1}`: fault.CheckpointTypeNotAllowed,
	} {
		if _, err := list.Unmarshal(text); fault.Code(err) != code {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if _, err := list.Marshal("a", `1,"type":"b"`); fault.Code(err) != fault.Checkpoint {
		t.Errorf("got %v", err)
	}
	if list.Register("") == nil || list.Register("\xff") == nil {
		t.Error("a bad name is registered")
	}
}

func FuzzWhatIsMarshalledCanBeRead(f *testing.F) {
	f.Add(` {"n": 9007199254740993, "s": "\u0000"} `)
	f.Add(`null`)
	for _, depth := range []int{255, 256} {
		f.Add(strings.Repeat("[", depth) + strings.Repeat("]", depth))
	}
	const name = "a \"type\"\x00"
	list := allowing(f, name)
	f.Fuzz(func(t *testing.T, value string) {
		text, err := list.Marshal(name, wire.JSON(value))
		if err != nil {
			return
		}
		got, err := list.Unmarshal(text)
		if want, _ := jsontext.Compact(value); err != nil || got.Type != name || string(got.Data) != want {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
