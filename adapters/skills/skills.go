// Package skills reads Agent Skills: folders that hold a SKILL.md, and the files that it refers to.
package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

const (
	skillFile = "SKILL.md"

	deepest     = 4 // folders between a given one and a skill, which also ends a circle of links
	mostFolders = 10_000
)

// Folders is the skills that were found in some folders.
type Folders struct {
	listed []core.Skill
	places map[string]place // by name, in lower case
}

// place is where a skill is.
type place struct {
	folder string // absolute, since the host may change its working directory
	file   string // SKILL.md, as it is spelled there
}

// Open finds the skills in folders, each of which is a skill or has skills below it. Of two skills with one name,
// that of the earlier folder counts. A skill that cannot be read is AGENT_INVALID_OPTIONS.
func Open(folders ...string) (*Folders, error) {
	all := &Folders{places: map[string]place{}}
	for _, folder := range folders {
		s := scan{Folders: all, names: map[string]string{}}
		err := s.visit(folder, 0)
		if err == nil && s.sawAny && s.skills == 0 {
			err = fmt.Errorf("%s has no skill: each is a folder with a file named %s", folder, skillFile)
		}
		if err != nil {
			return nil, fault.New(fault.InvalidOptions, "skills: %v", err)
		}
	}
	return all, nil
}

// List gives the skills in the order of their folders.
func (f *Folders) List() []core.Skill { return slices.Clone(f.listed) }

// scan is the search of one given folder.
type scan struct {
	*Folders
	names           map[string]string // the file of each skill, by its name in lower case
	folders, skills int
	sawAny          bool // a folder with nothing in it yet is no mistake
}

func (s *scan) visit(folder string, depth int) error {
	if s.folders++; s.folders > mostFolders {
		return fmt.Errorf("%s is among more than %d folders: name those that hold the skills", folder, mostFolders)
	}
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file: name its folder", folder)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && strings.EqualFold(e.Name(), skillFile) }); i >= 0 {
		return s.add(folder, entries[i].Name())
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if isClutter(entry.Name()) {
			continue
		}
		s.sawAny = true
		switch info, err := os.Stat(path); { // installers link skills into place
		case err != nil:
			return err
		case strings.EqualFold(entry.Name(), skillFile+".txt"), strings.EqualFold(entry.Name(), skillFile+".md"): // where endings are hidden
			return fmt.Errorf("%s must be named %s", path, skillFile)
		case info.IsDir() && depth < deepest:
			if err := s.visit(path, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// isClutter reports whether a file or folder is hidden, or was left by some program.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "__pycache__" || name == "__MACOSX"
}

func (s *scan) add(folder, file string) error {
	path := filepath.Join(folder, file)
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	at := place{folder, file}
	doc, err := at.document()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	key := strings.ToLower(doc.Name)
	if other := s.names[key]; other != "" && !sameFile(other, path) {
		return fmt.Errorf("%s and %s are both named %q", other, path, doc.Name)
	}
	s.names[key], s.skills = path, s.skills+1
	if _, taken := s.places[key]; !taken {
		if s.places[key] = at; !doc.manual {
			s.listed = append(s.listed, doc.Skill)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errors.Join(errA, errB) == nil && os.SameFile(first, second)
}
