package main

// #include "px_bridge.h"
import "C"

import "github.com/libpraxo/libpraxo/core/paths"

func pxGrants(first *C.PxPathGrant, count C.size_t) (grants []paths.Grant) {
	for _, grant := range pxList(first, count) {
		grants = append(grants, paths.Grant{Root: pxText(grant.root), Access: pxText(grant.access)})
	}
	return grants
}

//export prx_px_normalize_path
func prx_px_normalize_path(arena *C.PxArena, path *C.prx_str, out **C.char) C.prx_address {
	return pxCode(func() error {
		normal, err := paths.Normalize(pxText(path))
		if err == nil {
			*out = pxString(arena, normal)
		}
		return err
	})
}

//export prx_px_path_checker
func prx_px_path_checker(arena *C.PxArena, first *C.PxPathGrant, count C.size_t, out *C.PxPathChecker) C.prx_address {
	return pxCode(func() error {
		grants := pxGrants(first, count)
		if _, err := paths.NewTextOnly(grants); err != nil {
			return err
		}
		out.grants, out.len = pxMap(arena, grants, func(grant paths.Grant) C.PxPathGrant {
			root, _ := paths.Normalize(grant.Root) // the checker has accepted it
			return C.PxPathGrant{root: pxString(arena, root), access: pxString(arena, grant.Access)}
		})
		return nil
	})
}

//export prx_px_path_check
func prx_px_path_check(first *C.PxPathGrant, count C.size_t, target, need *C.prx_str, out *C.PxDecision) C.prx_address {
	return pxCode(func() error {
		checker, err := paths.NewTextOnly(pxGrants(first, count))
		if err != nil {
			return err
		}
		decision, err := checker.Check(pxText(target), pxText(need))
		if err == nil {
			out.reason, out.allowed = pxStatic(decision.Reason), C.bool(decision.Allowed)
		}
		return err
	})
}
