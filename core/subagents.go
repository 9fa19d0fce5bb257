package core

// Subagents gives the agent's subagents by the names of their tools. The agent keeps them open.
func (a *Agent) Subagents() map[string]*Agent {
	a.mu.Lock()
	defer a.mu.Unlock()
	children := make(map[string]*Agent, len(a.subagents))
	for place, child := range a.subagents {
		children[a.tools[place].Name] = child
	}
	return children
}
