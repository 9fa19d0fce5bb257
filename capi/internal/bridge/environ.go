package bridge

// #include <stdlib.h>
// #ifdef __APPLE__
// #include <crt_externs.h>
// #define environ (*_NSGetEnviron())
// #elif !defined _WIN32
// extern char **environ;
// #endif
// static char **prx_environ(void) { return environ; }
import "C"

import (
	"os"
	"runtime"
	"unsafe"

	"github.com/libpraxo/libpraxo/config"
)

// Environment gives the host's environment as it is now. On POSIX systems, Go's copy is from the load.
func Environment() map[string]string {
	if runtime.GOOS == "windows" {
		return config.Environ(os.Environ())
	}
	var entries []string
	for p := C.prx_environ(); p != nil && *p != nil; p = (**C.char)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(p))) {
		entries = append(entries, C.GoString(*p))
	}
	return config.Environ(entries)
}
