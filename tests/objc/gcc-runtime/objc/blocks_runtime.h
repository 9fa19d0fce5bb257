/* GNUstep includes this when the compiler has blocks. GCC's runtime lacks it. */
#include <Block.h>
