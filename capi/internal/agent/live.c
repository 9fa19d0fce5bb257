/* Wrappers for talking to a run in flight. */
#include "_cgo_export.h"

PRX_WRAP(run_send, (praxo_run *run, const char *text, size_t length), (H(run), text, length))
PRX_WRAP(run_partial, (praxo_run *run, praxo_text **json), (H(run), OUT(json)))
PRX_WRAP(run_growth, (praxo_run *run, int *levels, praxo_text **json), (H(run), levels, OUT(json)))
