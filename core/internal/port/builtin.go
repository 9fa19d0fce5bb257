package port

import "context"

// ToolSearch has a model find its tools with search_tools, so that a request holds only those that it has found.
type ToolSearch struct {
	// Pinned names more tools to offer from the start, such as a source's, with the wildcards * and ?.
	Pinned []string `json:"pinned"`
}

// Skill is what a model knows of a skill before it loads it.
type Skill struct{ Name, Description string }

// Skills holds instructions that a model loads when it needs them.
type Skills interface {
	// List is called once, when an agent is made.
	List() []Skill
	// Load gives the instructions of a listed skill, or one of its files unless file is empty. The model chose the file.
	Load(ctx context.Context, name, file string) (ToolResult, error)
}
