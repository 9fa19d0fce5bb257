#import "PraxoBridge.h"

#include <string.h>

NSString *PRXString(id value) { return [value isKindOfClass:[NSString class]] ? value : @""; }
NSArray *PRXArray(id value) { return [value isKindOfClass:[NSArray class]] ? value : @[]; }
NSDictionary *PRXDictionary(id value) { return [value isKindOfClass:[NSDictionary class]] ? value : @{}; }
NSInteger PRXInteger(id value) { return [value isKindOfClass:[NSNumber class]] ? [value integerValue] : 0; }
id PRXGet(id dictionary, NSString *key) { return [PRXDictionary(dictionary) objectForKey:key]; }

NSMutableDictionary *PRXMutable(id dictionary) {
    return [NSMutableDictionary dictionaryWithDictionary:PRXDictionary(dictionary)];
}

NSArray *PRXMap(id array, id (^change)(id item)) {
    NSMutableArray *changed = [NSMutableArray array];
    for (id item in PRXArray(array)) [changed addObject:change(item)];
    return changed;
}

/* Foundation's own conversions refuse half of a surrogate pair, and may drop a leading U+FEFF. */
PRXBytes PRXUTF8(NSString *text) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    NSUInteger count = [PRXString(text) length];
    PRX_POOLED NSMutableData *wide = [NSMutableData dataWithLength:(count + 1) * 2];
    PRX_POOLED NSMutableData *narrow = [NSMutableData dataWithLength:count * 3 + 1];
    unichar *units = [wide mutableBytes];
    unsigned char *bytes = [narrow mutableBytes];
    size_t length = 0;
    [PRXString(text) getCharacters:units range:NSMakeRange(0, count)];
    for (NSUInteger i = 0; i < count; i++) {
        uint32_t point = units[i];
        if ((point & 0xFC00) == 0xD800 && (units[i + 1] & 0xFC00) == 0xDC00)
            point = 0x10000 + ((point & 0x3FF) << 10) + (units[++i] & 0x3FF);
        else if ((point & 0xF800) == 0xD800)
            point = 0xFFFD;
        int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        bytes[length++] = (unsigned char)(leads[more] | point >> 6 * more);
        while (more--) bytes[length++] = 0x80 | (point >> 6 * more & 0x3F);
    }
    return (PRXBytes){(const char *)bytes, length};
}

const char *PRXCString(NSString *text) {
    PRXBytes bytes = PRXUTF8(text);
    return strlen(bytes.data) == bytes.length ? bytes.data : NULL;
}

NSString *PRXFromUTF8(const char *data, size_t length) {
    if (!length) return @"";
    if ((unsigned char)*data != 0xEF)
        return PRXAutorelease([[NSString alloc] initWithBytes:data length:length encoding:NSUTF8StringEncoding]);
    /* Behind a space, U+FEFF is not taken for a byte order mark. */
    NSMutableData *padded = [NSMutableData dataWithBytes:" " length:1];
    [padded appendBytes:data length:length];
    return [PRXAutorelease([[NSString alloc] initWithData:padded encoding:NSUTF8StringEncoding]) substringFromIndex:1];
}

NSString *PRXFromText(const praxo_text *text) {
    size_t length = 0;
    const char *data = praxo_text_data(text, &length);
    return PRXFromUTF8(data, length);
}

BOOL PRXFail(NSError **error, NSError *cause) {
    if (error) *error = cause;
    return NO;
}

NSError *PRXError(const praxo_error *failure) {
    const char *code = praxo_error_code(failure), *message = praxo_error_message(failure);
    return PXRCoreError(PRXFromUTF8(code, strlen(code)), PRXFromUTF8(message, strlen(message)));
}

void PRXRaise(const praxo_error *failure) {
    NSError *error = PRXError(failure);
    [NSException raise:NSInvalidArgumentException
                format:@"%@: %@", PXRCodeFromError(error), [error localizedDescription]];
}

praxo_status PRXGuard(NSMutableDictionary *kept, praxo_reply *reply, praxo_status (^body)(void)) {
    @autoreleasepool {
        @try {
            return body();
        } @catch (id exception) {
            if (!PRXGet(kept, @"exception")) [kept setObject:exception forKey:@"exception"];
            return praxo_reply_fail(reply, "a block raised an exception");
        }
    }
}

void PRXRethrow(NSDictionary *kept) {
    id exception = PRXGet(kept, @"exception");
    if (exception) @throw exception;
}
