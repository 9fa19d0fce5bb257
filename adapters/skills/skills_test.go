package skills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/libpraxo/libpraxo/adapters/skills"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// write makes files in a new folder. A text that begins with "-> " is a link.
func write(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); !isLink {
			must(0, os.WriteFile(path, []byte(text), 0o600))
		} else if err := os.Symlink(target, path); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
	return folder
}

func skill(front string) string { return "---\n" + front + "\n---\nDo it.\n" }

func TestASkillIsReadAsPeopleSaveAndTypeIt(t *testing.T) {
	const description = "Fill in forms."
	plain := skill("name: pdf\ndescription: " + description)
	for text, want := range map[string]string{
		plain:                                    description,
		"\uFEFF" + plain:                         description,
		"\n \n" + plain:                          description,
		strings.ReplaceAll(plain, "\n", "\r\n"):  description,
		strings.ReplaceAll(plain, "\n", "\r"):    description,
		strings.ReplaceAll(plain, "\n", " \t\n"): description,
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)):    description,
		skill("description: " + description):                                                    description,
		skill("Name: pdf\nDescription: " + description):                                         description,
		skill("name:pdf\ndescription:" + description):                                           description,
		skill("name:\u00a0pdf\ndescription:\u00a0" + description):                               description,
		skill("  name: pdf\n  description: " + description):                                     description,
		skill("name: 'pdf' # short\ndescription: \"Fill in forms.\"\nmetadata:\n  name: other"): description,
		skill("description: >-\n  Fill in\n  forms.\nallowed-tools: [a, b]"):                    description,
		skill("description: >\nFill in\nforms."):                                                description,
		skill("description: Fill in\n\tforms."):                                                 description,
		skill("argument-hint: [a] [b]\ndescription: 'Fill in forms.'\n# a comment"):             description,
		skill("description: Fill in forms. # a comment"):                                        description,
		skill("description: |\n  One.\n  ---\n  Two."):                                          "One.\n---\nTwo.",
		skill("description: Use when: a form comes,\n  or: a scan.\nlicense: MIT"):              "Use when: a form comes, or: a scan.",
		skill("description: Post in #releases for C#"):                                          "Post in #releases for C#",
		skill("description: Post in #releases\n  or #news"):                                     "Post in #releases or #news",
		skill(`description: "Fill" or "sign" forms`):                                            `"Fill" or "sign" forms`,
		skill("description: [beta] Forms"):                                                      "[beta] Forms",
		skill("description: [forms]"):                                                           "[forms]",
		skill("description: *Always* for forms"):                                                "*Always* for forms",
		skill("description: 1.10"):                                                              "1.10",
	} {
		found, err := skills.Open(write(t, map[string]string{"pdf/SKILL.md": text}))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if body := must(found.Load(t.Context(), "pdf", "")).Content; !slices.Equal(found.List(), []core.Skill{{Name: "pdf", Description: want}}) || body != `"Do it."` {
			t.Errorf("%q gives %q and %s", text, found.List(), body)
		}
	}
}

func TestSkillsAreFoundWhereverTheyAreInstalled(t *testing.T) {
	folder := write(t, map[string]string{
		"project/a/SKILL.md": skill("description: own"), "project/a/examples/x/SKILL.md": "an example", "project/group/b/skill.md": skill("description: b"),
		"project/c": "-> ../store/c", "project/group/up": "-> ..", "project/.git/SKILL.md": "", "project/README.md": "", "store/c/SKILL.md": skill("description: c"),
		"project/deploy/SKILL.md": skill("description: d\ndisable-model-invocation: true"),
		"user/a/SKILL.md":         skill("description: overridden"), "one/SKILL.md": skill("description: e"), "empty/.gitkeep": "",
	})
	t.Chdir(folder)
	found := must(skills.Open("project", "user", "one", "empty"))
	if got := fmt.Sprint(found.List()); got != "[{a own} {c c} {b b} {one e}]" {
		t.Error(got)
	}
	t.Chdir(t.TempDir())
	if result := must(found.Load(t.Context(), "c", "")); result.IsError {
		t.Error(result.Content)
	}
}

func TestAMistakeNamesItsFileAndCause(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"a/SKILL.md: it must begin with front matter":       {"s/a/SKILL.md": "# Title"},
		`a/SKILL.md: no line "---" ends`:                    {"s/a/SKILL.md": "---\ndescription: x\n"},
		`a/SKILL.md: its front matter needs a "description`: {"s/a/SKILL.md": skill("name: a\ndescription:")},
		"a/SKILL.md: line 2 is not UTF-8":                   {"s/a/SKILL.md": skill("description: caf\xe9")},
		"a/SKILL.md: it is larger than 8 MiB":               {"s/a/SKILL.md": strings.Repeat("x", 8<<20+1)},
		"a/SKILL.md: path escapes":                          {"s/a/SKILL.md": "-> ../../other.md", "other.md": skill("description: x")},
		"SKILL.md.txt must be named SKILL.md":               {"s/a/SKILL.md.txt": ""},
		`b/SKILL.md are both named "A"`:                     {"s/a/SKILL.md": skill("description: x"), "s/b/SKILL.md": skill("name: A\ndescription: x")},
		"s has no skill":                                    {"s/pdf.md": skill("description: x")},
		"s is a file":                                       {"s": ""},
		"no such file":                                      {},
	} {
		if _, err := skills.Open(filepath.Join(write(t, files), "s")); fault.Code(err) != fault.InvalidOptions || !strings.Contains(filepath.ToSlash(err.Error()), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyASkillsOwnFilesAreLoaded(t *testing.T) {
	folder := write(t, map[string]string{
		"a/SKILL.md": skill("description: x"), "a/docs/more.md": "\uFEFFMore.\r\n", "a/same": "-> docs/more.md", "a/logo": "\x89PNG\r\n\x1a\n...", "a/data.bin": "\x00\x01",
		"a/.env": "private", "a/out": "-> ../other.txt", "a/up": "-> ..", "other.txt": "private",
	})
	found := must(skills.Open(folder))
	for file, want := range map[string]string{
		"": `"Do it.\n\nThis skill's files, which load_skill reads: data.bin, docs/more.md, logo, out, same, up"`, "./SKILL.md": `"Do it.`,
		"docs/more.md": `"More.\n"`, `.\docs\more.md`: `"More.\n"`, "same": `"More.\n"`, "logo": "image/png",
		"more.md": "docs/more.md", "docs": "not a plain file", "data.bin": "not UTF-8", "a\x00b": "cannot load", "out": "escapes", "up/other.txt": "escapes",
		".env": "no hidden file", "../other.txt": "stays within", "docs/../../other.txt": "stays within", "/other.txt": "stays within",
	} {
		result := must(found.Load(t.Context(), "a", file))
		got := string(result.Content)
		for _, block := range result.Blocks {
			got += block.MimeType
		}
		if !strings.Contains(got, want) || strings.Contains(got, "private") || strings.Contains(got, folder) {
			t.Errorf("%q gives %s, want %s", file, got, want)
		}
	}
}
