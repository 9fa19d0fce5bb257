/* Foundation's values as JSON text, and back. NSJSONSerialization will not do: GNUstep's reads every number as a
 * double, and older ones take no scalar. The library checks each text, so the reader here sees only valid JSON. */
#import "PraxoBridge.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

BOOL PXRIsBooleanValue(id value) {
    /* Each Foundation has one object for each truth value. */
    return value == [NSNumber numberWithBool:YES] || value == [NSNumber numberWithBool:NO];
}

BOOL PXRIsNumberValue(id value) { return [value isKindOfClass:[NSNumber class]] && !PXRIsBooleanValue(value); }

/* ---- Writing -------------------------------------------------------------------------------------- */

static void Append(NSMutableData *json, const char *text) { [json appendBytes:text length:strlen(text)]; }

static NSString *Spell(NSNumber *number) {
    if (PXRIsBooleanValue(number)) return [number boolValue] ? @"true" : @"false";
    double real = [number doubleValue], read = 0;
    if (!isfinite(real)) return nil;
    if ([number isKindOfClass:[NSDecimalNumber class]]) return [number description];
    char type = *[number objCType];
    if (strchr("LQ", type)) return [NSString stringWithFormat:@"%llu", [number unsignedLongLongValue]];
    if (!strchr("fd", type)) return [NSString stringWithFormat:@"%lld", [number longLongValue]];
    for (int digits = 15;; digits++) {
        NSString *text = [NSString stringWithFormat:@"%.*g", digits, real];
        if (digits == 17 || (!praxo_json_double([text UTF8String], "", &read) && read == real)) return text;
    }
}

/* Gives what is wrong with the value, or nil. */
static NSString *Write(NSMutableData *json, id value, int depth) {
    NSString *fault = nil;
    const char *comma = "";
    if (depth > PRXMaxDepth) return @"the value is nested too deeply";
    if (!value || value == [NSNull null]) {
        Append(json, "null");
    } else if ([value isKindOfClass:[NSString class]]) {
        PRX_SCOPED(text, quoted);
        PRXBytes text = PRXUTF8(value);
        if (praxo_json_quote(text.data, text.length, &quoted)) return @"a string cannot be written as JSON";
        Append(json, praxo_text_data(quoted, NULL));
    } else if ([value isKindOfClass:[NSNumber class]]) {
        NSString *text = Spell(value);
        if (!text) return @"a number is not finite";
        Append(json, [text UTF8String]);
    } else if ([value isKindOfClass:[NSArray class]]) {
        Append(json, "[");
        for (id item in value) {
            Append(json, comma);
            comma = ",";
            if ((fault = Write(json, item, depth + 1))) return fault;
        }
        Append(json, "]");
    } else if ([value isKindOfClass:[NSDictionary class]]) {
        for (id key in value)
            if (![key isKindOfClass:[NSString class]]) return @"a key is not a string";
        Append(json, "{");
        for (NSString *key in [[value allKeys] sortedArrayUsingSelector:@selector(compare:)]) {
            Append(json, comma);
            comma = ",";
            if ((fault = Write(json, key, depth))) return fault;
            Append(json, ":");
            if ((fault = Write(json, PRXGet(value, key), depth + 1))) return fault;
        }
        Append(json, "}");
    } else {
        return [NSString stringWithFormat:@"an object of class %@ is not JSON", NSStringFromClass([value class])];
    }
    return nil;
}

const char *PRXJSON(id value) {
    PRX_POOLED NSMutableData *json = [NSMutableData data];
    @autoreleasepool {
        if (Write(json, value, 0)) return "";
    }
    [json appendBytes:"" length:1];
    return [json bytes];
}

NSString *PXRJSONText(id value, NSError **error) {
    PRX_POOLED NSMutableData *json = [NSMutableData data];
    NSString *fault = Write(json, value, 0);
    if (!fault) return PRXFromUTF8([json bytes], [json length]);
    PRXFail(error, PXRError(PXRWireErrorInvalidJSON, fault));
    return nil;
}

/* ---- Reading -------------------------------------------------------------------------------------- */

static const char *const Separators = " \t\r\n,:";

static const char *Token(const char *start, const char *end) {
    PRX_POOLED NSMutableData *token = [NSMutableData dataWithBytes:start length:(NSUInteger)(end - start)];
    [token appendBytes:"" length:1];
    return [token bytes];
}

static NSString *ReadString(const char **at) {
    const char *start = *at, *end = start + 1;
    while (*end != '"') end += *end == '\\' ? 2 : 1;
    *at = end + 1;
    if (!memchr(start, '\\', (size_t)(end - start))) return PRXFromUTF8(start + 1, (size_t)(end - start - 1));
    PRX_SCOPED(text, decoded);
    praxo_json_string(Token(start, *at), "", &decoded);
    return PRXFromText(decoded);
}

static NSNumber *ReadNumber(const char **at) {
    const char *start = *at;
    char *end = NULL;
    *at += strspn(start, "+-.0123456789Ee");
    errno = 0;
    long long whole = strtoll(start, &end, 10);
    if (!errno && end == *at) return [NSNumber numberWithLongLong:whole];
    errno = 0;
    unsigned long long large = strtoull(start, &end, 10);
    if (!errno && end == *at && *start != '-') return [NSNumber numberWithUnsignedLongLong:large];
    const char *token = Token(start, *at), *digits = token + strspn(token, "-0.");
    double real = 0;
    if (praxo_json_double(token, "", &real)) real = *start == '-' ? -HUGE_VAL : HUGE_VAL;
    /* A double holds 17 digits. An NSDecimalNumber holds 38, in a smaller range. */
    size_t length = strcspn(digits, "Ee"), count = length - !!memchr(digits, '.', length);
    if (count > 17 && count <= 38 && fabs(real) > 1e-80 && fabs(real) < 1e80)
        return [NSDecimalNumber decimalNumberWithString:@(token) locale:@{NSLocaleDecimalSeparator : @"."}];
    return [NSNumber numberWithDouble:real];
}

/* Gives the next value, or nil at the end of a container. */
static id Read(const char **at) {
    *at += strspn(*at, Separators);
    char first = **at;
    if (first == '"') return ReadString(at);
    if (first == '-' || (first >= '0' && first <= '9')) return ReadNumber(at);
    *at += first == 'f' ? 5 : first == 't' || first == 'n' ? 4 : 1;
    if (first == '[') {
        NSMutableArray *items = [NSMutableArray array];
        for (id item; (item = Read(at));) [items addObject:item];
        return items;
    }
    if (first == '{') {
        NSMutableDictionary *members = [NSMutableDictionary dictionary];
        for (id key; (key = Read(at));) [members setObject:Read(at) forKey:key];
        return members;
    }
    if (first == 'n') return [NSNull null];
    return first == 't' || first == 'f' ? [NSNumber numberWithBool:first == 't'] : nil;
}

id PRXFromJSON(const char *json) { return json ? Read(&json) : nil; }
id PRXFromJSONText(const praxo_text *text) { return PRXFromJSON(praxo_text_data(text, NULL)); }

BOOL PXRParseJSONText(NSString *text, id *value, NSError **error) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(text, compact);
    PRXBytes json = PRXUTF8(text);
    if (praxo_json_compact(json.data, json.length, &compact, &failure))
        return PRXFail(error, PXRError(PXRWireErrorInvalidJSON, [PRXError(failure) localizedDescription]));
    if (value) *value = PRXFromJSONText(compact);
    return YES;
}

BOOL PXRJSONEqual(id left, id right) {
    if (!left || !right || left == right) return left == right;
    const char *a = PRXJSON(left), *b = PRXJSON(right);
    int equal = 0;
    return !praxo_json_equal(a, strlen(a), b, strlen(b), &equal, NULL) && equal;
}
