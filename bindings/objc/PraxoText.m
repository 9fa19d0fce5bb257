/* The text helpers of PraxoJSON.h. They are Foundation's work, and nothing in the library depends on them. */
#import "PraxoBridge.h"

BOOL PXRStringHasPrefix(NSString *text, NSString *prefix) { return ![prefix length] || [text hasPrefix:prefix]; }
BOOL PXRStringHasSuffix(NSString *text, NSString *suffix) { return ![suffix length] || [text hasSuffix:suffix]; }

NSUInteger PXRCodePointCount(NSString *text) {
    PRXBytes bytes = PRXUTF8(text);
    NSUInteger count = 0;
    for (size_t i = 0; i < bytes.length; i++) count += (bytes.data[i] & 0xC0) != 0x80;
    return count;
}

BOOL PXRMatchesPattern(NSString *pattern, NSString *text) {
    if (![pattern length]) return YES;
    NSRegularExpression *compiled = [NSRegularExpression regularExpressionWithPattern:pattern options:0 error:NULL];
    return [compiled firstMatchInString:PRXString(text) options:0 range:NSMakeRange(0, [text length])] != nil;
}

BOOL PXRMatchesFull(NSString *pattern, NSString *text) {
    return PXRMatchesPattern([NSString stringWithFormat:@"\\A(?:%@)\\z", pattern], text);
}

NSString *PXRChildPath(NSString *base, NSString *key) {
    return [@[ PRXString(base), PRXString(key) ] componentsJoinedByString:@"."];
}

NSString *PXRIndexPath(NSString *base, NSUInteger index) {
    return [PRXString(base) stringByAppendingFormat:@"[%lu]", (unsigned long)index];
}
