/* Between Foundation and praxo.h. Private to this folder. */
#import "PraxoCore.h"

#include <praxo.h>

#if __has_feature(objc_arc)
#define PRX_POOLED __autoreleasing /* lives as long as the pool, as a pointer into it must */
#define PRXAutorelease(object) (object)
#define PRXPointer(object) ((__bridge void *)(object))
#define PRXObject(pointer) ((__bridge id)(pointer))
#else
#define PRX_POOLED
#define PRXAutorelease(object) [(object) autorelease]
#define PRXPointer(object) ((void *)(object))
#define PRXObject(pointer) ((id)(pointer))
#endif
#define PRXCopy(...) PRXAutorelease([(id)(__VA_ARGS__) copy])

/* Declares a handle that is freed when its scope ends. */
#define PRX_SCOPED(type, name) praxo_##type *name __attribute__((cleanup(PRXFree_##type))) = NULL
#define PRX_FREE(type) \
    static inline void PRXFree_##type(praxo_##type **handle) { \
        if (*handle) praxo_##type##_free(*handle); \
    }
PRX_FREE(agent)
PRX_FREE(allowlist)
PRX_FREE(error)
PRX_FREE(grants)
PRX_FREE(redactor)
PRX_FREE(result)
PRX_FREE(schema)
PRX_FREE(session)
PRX_FREE(text)

enum { PRXMaxDepth = 1024 }; /* stops at a container that holds itself */

#pragma GCC visibility push(hidden)

/* The value if it is of that class, and otherwise an empty one. */
NSString *PRXString(id value);
NSArray *PRXArray(id value);
NSDictionary *PRXDictionary(id value);
NSInteger PRXInteger(id value);
/* A dictionary's value, or nil for anything else. The GCC runtime has no subscripts. */
id PRXGet(id dictionary, NSString *key);
NSMutableDictionary *PRXMutable(id dictionary);
NSArray *PRXMap(id array, id (^change)(id item));

/* UTF-8 that lives as long as the autorelease pool. Half of a surrogate pair becomes U+FFFD. */
typedef struct {
    const char *data;
    size_t length;
} PRXBytes;
PRXBytes PRXUTF8(NSString *text);
/* NULL, which the library refuses, for a text that holds a NUL: C would see only its start. */
const char *PRXCString(NSString *text);
NSString *PRXFromUTF8(const char *data, size_t length);
NSString *PRXFromText(const praxo_text *text);

/* For what is not a JSON value this gives "", which the library refuses. */
const char *PRXJSON(id value);
/* `json` must come from the library. NULL gives nil. */
id PRXFromJSON(const char *json);
id PRXFromJSONText(const praxo_text *text);

/* Gives NO, having set `error` if the caller wants it. */
BOOL PRXFail(NSError **error, NSError *cause);
NSError *PRXError(const praxo_error *failure);
/* For a function that has no way to give an error, and no answer that is safe. */
void PRXRaise(const praxo_error *failure);

/* A message as a block expects it, which always has a content. */
NSDictionary *PRXFromWire(id message);

/* Runs the body of a callback in a pool of its own. No exception may unwind through the library, so one fails the
 * callback and waits in `kept` for PRXRethrow. */
praxo_status PRXGuard(NSMutableDictionary *kept, praxo_reply *reply, praxo_status (^body)(void));
void PRXRethrow(NSDictionary *kept);

#pragma GCC visibility pop
