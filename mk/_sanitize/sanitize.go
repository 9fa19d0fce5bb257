// `make test-sanitizers` lays this file over capi.

package main

// #cgo CFLAGS: -fsanitize=address,undefined -fno-omit-frame-pointer
// #cgo LDFLAGS: -fsanitize=address,undefined
import "C"
