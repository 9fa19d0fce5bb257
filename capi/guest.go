package main

import _ "github.com/libpraxo/libpraxo/capi/internal/guest" // quiets and tunes the runtime
