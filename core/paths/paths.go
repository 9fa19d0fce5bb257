// Package paths checks file paths against grants.
package paths

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
)

// The kinds of access, for a grant and for a need.
const (
	Read      = "read"
	Write     = "write"
	ReadWrite = "readwrite"
)

// The reasons for a decision.
const (
	Allowed      = "allowed"
	Insufficient = "insufficient grant"
	Outside      = "outside roots"
	NoRoots      = "no allowed roots"
)

// Grant gives access to a root and all below it.
type Grant struct {
	Root   string `json:"root"`
	Access string `json:"access"`
}

// Decision is the outcome of a check.
type Decision struct {
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason"`
}

// Checker checks paths against grants. It is safe for concurrent use, and all its errors are POLICY_ERROR.
type Checker struct {
	grants []Grant
	locate func(path string) (string, error)
	within func(root, path string) bool
}

// New makes a checker that follows symbolic links as the system would. The roots are resolved now, so
// replacing one with a link later does not move its grant. A relative path starts at the working directory.
func New(grants []Grant) (*Checker, error) { return newChecker(grants, resolve, withinResolved) }

// NewTextOnly makes a checker that compares normalized text, as other Cores do. A symbolic link escapes it.
func NewTextOnly(grants []Grant) (*Checker, error) { return newChecker(grants, Normalize, withinText) }

func newChecker(grants []Grant, locate func(string) (string, error), within func(root, path string) bool) (*Checker, error) {
	checker := &Checker{locate: locate, within: within}
	for i, grant := range grants {
		err := CheckAccess(grant.Access)
		if err == nil {
			grant.Root, err = locate(grant.Root)
		}
		if err != nil {
			return nil, fault.Wrap(err, fault.Policy, "grants[%d]", i)
		}
		checker.grants = append(checker.grants, grant)
	}
	return checker, nil
}

// Check decides whether one grant holds the target and covers the need. The target need not exist.
func (c *Checker) Check(target, need string) (Decision, error) {
	if err := CheckAccess(need); err != nil {
		return Decision{}, err
	}
	if len(c.grants) == 0 {
		return Decision{Reason: NoRoots}, nil
	}
	target, err := c.locate(target)
	if err != nil {
		return Decision{}, err
	}
	reason := Outside
	for _, grant := range c.grants {
		if !c.within(grant.Root, target) {
			continue
		}
		if grant.Access == need || grant.Access == ReadWrite {
			return Decision{Allowed: true, Reason: Allowed}, nil
		}
		reason = Insufficient
	}
	return Decision{Reason: reason}, nil
}

// CheckAccess fails unless word is read, write or readwrite.
func CheckAccess(word string) error {
	if word != Read && word != Write && word != ReadWrite {
		return fault.New(fault.Policy, "access %.40q is not read, write or readwrite", word)
	}
	return nil
}

func checkText(path string) error {
	if path == "" {
		return fault.New(fault.Policy, "the path is empty")
	}
	if strings.Contains(path, "\x00") {
		return fault.New(fault.Policy, "the path holds a NUL")
	}
	return nil
}
