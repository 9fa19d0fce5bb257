/* Lets GCC's runtime header be read under ARC: one of its inline functions takes an id for a struct. */
#include <objc/objc.h>
#define id struct objc_object *
#include <objc/runtime.h>
#undef id
