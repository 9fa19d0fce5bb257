package provider

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Call is a tool call as it arrives.
type Call struct {
	ID, Name string
	Extra    wire.JSON // as in a Part
	Cut      bool      // the server says that it is incomplete

	arguments Text
	object    Value // arguments that came as a value and not as text; any text replaces them

	// Where the text so far ends, in terms of JSON's brackets and quotes.
	depth                    int
	begun, inString, escaped bool
}

// add takes a piece of the arguments' text as a JSON string, or all of them as any other value.
func (c *Call) add(arguments Value) {
	if !arguments.IsString() {
		if arguments != "" {
			c.object = arguments
		}
		return
	}
	// Gateways send {} as a placeholder, before the arguments or after them.
	if arguments == `"{}"` && c.Finished() {
		return
	}
	if c.arguments.String() == "{}" && StartsObject(arguments) {
		c.arguments = Text{}
	}
	for _, b := range []byte(c.arguments.Add(arguments)) {
		switch {
		case c.escaped:
			c.escaped = false
		case c.inString:
			c.inString, c.escaped = b != '"', b == '\\'
		case b == '"':
			c.inString = true
		case b == '{' || b == '[':
			c.depth++
		case b == '}' || b == ']':
			c.depth--
		}
		c.begun = c.begun || b > ' '
	}
}

// StartsObject reports whether a piece of arguments could be the start of them.
func StartsObject(arguments Value) bool {
	return arguments.IsObject() || strings.HasPrefix(jsontext.Trim(arguments.Text()), "{")
}

// Unfinished reports whether the arguments' text stops inside a bracket or a string.
func (c *Call) Unfinished() bool { return c.Cut || c.depth > 0 || c.inString }

// Finished reports whether there are arguments, and they have come to an end.
func (c *Call) Finished() bool { return (c.begun || c.object != "") && !c.Unfinished() }

// Text gives the arguments' text so far.
func (c *Call) Text() string {
	if c.begun {
		return c.arguments.String()
	}
	return string(c.object)
}

// read gives the arguments as an object, or else {} and why not.
func (c *Call) read(limits jsontext.Limits) (arguments wire.JSON, invalid string) {
	if c.arguments.flush(); c.arguments.damaged {
		return "{}", "the arguments hold bad UTF-8 or a lone surrogate"
	}
	text := jsontext.Trim(c.Text())
	if Value(text).IsString() && wellFormed(text) { // encoded twice
		text = jsontext.Trim(jsontext.Unquote(text))
	}
	if text == "" || text == "null" {
		return "{}", ""
	}
	if err := limits.Check(text); err != nil {
		return "{}", "the arguments cannot be read: " + fault.From(err, fault.JSONInvalid).Message
	}
	if !Value(text).IsObject() {
		return "{}", "the arguments are not a JSON object"
	}
	return wire.JSON(text), ""
}
