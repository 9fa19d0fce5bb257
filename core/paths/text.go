package paths

import (
	"path"
	"strings"
)

// Normalize tidies a path without asking the file system, the same way on every system: backslashes
// become slashes, a drive prefix stays, and . and .. are folded.
func Normalize(text string) (string, error) {
	if err := checkText(text); err != nil {
		return "", err
	}
	drive, rest := cutDrive(strings.ReplaceAll(text, `\`, "/"))
	rest = path.Clean(rest)
	if inner, _ := cutDrive(rest); drive == "" && inner != "" {
		return "./" + rest, nil // ./c: is a file's name, and must not turn into a drive
	}
	if drive != "" && rest == "." {
		return drive, nil
	}
	return drive + rest, nil
}

// IsAbsText reports whether text begins at a root or a drive on any system.
func IsAbsText(text string) bool {
	drive, _ := cutDrive(text)
	return drive != "" || strings.HasPrefix(text, "/") || strings.HasPrefix(text, `\`)
}

func cutDrive(text string) (drive, rest string) {
	if len(text) >= 2 && text[1] == ':' && (text[0]|0x20)-'a' < 26 {
		return text[:2], text[2:]
	}
	return "", text
}

// withinText reports whether one normalized path is at or below another.
func withinText(root, target string) bool {
	below, found := strings.CutPrefix(target, strings.TrimSuffix(root, "/")+"/")
	if root == "." {
		below, found = target, !IsAbsText(target)
	}
	return root == target || found && below != ".." && !strings.HasPrefix(below, "../")
}
