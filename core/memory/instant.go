package memory

// Instant tells a run that the store never waits, so that no goroutine is needed to use it.
func (*Store) Instant() bool { return true }
