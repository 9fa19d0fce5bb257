package dropin

// #include "dropin.h"
import "C"

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/libpraxo/libpraxo/core/paths"
)

func readGrants(first *C.PxPathGrant, count C.size_t) (grants []paths.Grant) {
	for _, grant := range borrowList(first, count) {
		grants = append(grants, paths.Grant{Root: copyText(grant.root), Access: copyText(grant.access)})
	}
	return grants
}

//export prx_px_normalize_path
func prx_px_normalize_path(arena *C.PxArena, path *C.prx_str, out **C.char) address {
	return giveCode(func() error {
		normal, err := paths.Normalize(copyText(path))
		if err == nil {
			*out = arenaText(arena, normal)
		}
		return err
	})
}

//export prx_px_path_checker
func prx_px_path_checker(arena *C.PxArena, first *C.PxPathGrant, count C.size_t, out *C.PxPathChecker) address {
	return giveCode(func() error {
		grants := readGrants(first, count)
		if _, err := paths.NewTextOnly(grants); err != nil {
			return err
		}
		out.grants, out.len = arenaList(arena, grants, func(grant paths.Grant) C.PxPathGrant {
			root, _ := paths.Normalize(grant.Root) // the checker has accepted it
			return C.PxPathGrant{root: arenaText(arena, root), access: arenaText(arena, grant.Access)}
		})
		return nil
	})
}

//export prx_px_path_check
func prx_px_path_check(first *C.PxPathGrant, count C.size_t, target, need *C.prx_str, out *C.PxDecision) address {
	return giveCode(func() error {
		checker, err := paths.NewTextOnly(readGrants(first, count))
		if err != nil {
			return err
		}
		decision, err := checker.Check(copyText(target), copyText(need))
		if err == nil {
			out.reason, out.allowed = staticText(decision.Reason), C.bool(decision.Allowed)
		}
		return err
	})
}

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
