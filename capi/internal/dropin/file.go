package dropin

// #include "dropin.h"
import "C"

import (
	"os"
	"path/filepath"
	"syscall"
)

//export prx_px_repo_root
func prx_px_repo_root() address {
	return giveMemory(func() (*C.char, error) {
		folder, err := syscall.Getwd() // os.Getwd would go by $PWD, whose parents may be other folders
		for below := ""; err == nil && folder != below; below, folder = folder, filepath.Dir(folder) {
			if _, missing := os.Stat(filepath.Join(folder, "spec", "SPEC_VERSION")); missing == nil {
				return C.CString(folder), nil
			}
		}
		return nil, err
	})
}
