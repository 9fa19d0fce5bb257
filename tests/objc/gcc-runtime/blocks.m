/* Makes blocks objects on GCC's Objective-C runtime, the only one in Debian, as they are on Apple's and GNUstep's. */
#import <Foundation/Foundation.h>

#include <string.h>

extern void *_NSConcreteStackBlock[32], *_NSConcreteMallocBlock[32], *_NSConcreteGlobalBlock[32];

@interface TestBlock : NSObject
@end

/* As on those runtimes, retaining a block does not move it off the stack. */
@implementation TestBlock
- (id)copy {
    return _Block_copy(self);
}
- (id)retain {
    return *(void **)self == _NSConcreteStackBlock ? self : _Block_copy(self);
}
- (oneway void)release {
    if (*(void **)self != _NSConcreteStackBlock) _Block_release(self);
}
@end

/* A block retains the objects that it captures. The linker's --wrap sends these calls here, and main's. */
enum { CapturedObject = 3 };
void __real__Block_object_assign(void *to, const void *object, int kind);
void __real__Block_object_dispose(const void *object, int kind);

void __wrap__Block_object_assign(void *to, const void *object, int kind) {
    if (kind == CapturedObject) [(id)object retain];
    __real__Block_object_assign(to, object, kind);
}

void __wrap__Block_object_dispose(const void *object, int kind) {
    if (kind == CapturedObject) [(id)object release];
    __real__Block_object_dispose(object, kind);
}

static void MakeBlocksObjects(void) {
    [[TestBlock alloc] dealloc]; /* the first message to an instance fills the class's dispatch table */
    void *classes[] = {_NSConcreteStackBlock, _NSConcreteMallocBlock, _NSConcreteGlobalBlock};
    for (int i = 0; i < 3; i++)
        memcpy(classes[i], (void *)[TestBlock class], 13 * sizeof(void *)); /* struct objc_class */
}

int __real_main(int count, char **arguments);

int __wrap_main(int count, char **arguments) {
    MakeBlocksObjects();
    return __real_main(count, arguments);
}
