package port

// NonePending is the Pending of a run that waits only for a process: a paused one whose calls are all decided, or a
// running one that was submitted.
const NonePending = "[]"

// Submitted reports whether the run was stored without being started, and has not been started since.
func (i RunInfo) Submitted() bool { return i.Status == Running && i.Pending == NonePending }
