package agent

// flag stands where other systems have a descriptor. Here a queue has only its wake-up callback.
type flag struct{}

func newFlag() (flag, error) { return flag{}, nil }
func (flag) set(bool)        {}
func (flag) descriptor() int { return -1 }
func (flag) close()          {}
