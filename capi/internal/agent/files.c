/* Wrappers for files. */
#include "_cgo_export.h"

PRX_WRAP(file_new, (const void *data, size_t length, const char *name, const char *media_type, praxo_file **file),
         ((const char *)data, length, name, media_type, OUT(file)))
PRX_WRAP_GETTER(const char *, file_id, (const praxo_file *file), (H(file)))
PRX_WRAP_FREE(file)
PRX_WRAP(run_attach, (praxo_run *run, uint64_t task_id, const praxo_file *file), (H(run), task_id, H(file)))
