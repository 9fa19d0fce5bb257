/* JSON and text helpers of the PRAXO-CORE Objective-C Core 0.1.1, on libpraxo.      SPDX-License-Identifier: MIT
 *
 * A JSON value is an NSDictionary with string keys, an NSArray, an NSString, a finite NSNumber or NSNull.
 */
#import <Foundation/Foundation.h>

NS_ASSUME_NONNULL_BEGIN

extern NSString *const PXRWireErrorDomain;

/* An error in PXRWireErrorDomain. */
NSError *PXRError(NSInteger code, NSString *message);

/* Read one value of any type. With a NULL `value` it only checks. A number with more digits than a double
 * or a 64-bit integer holds, up to 38, is an NSDecimalNumber. */
BOOL PXRParseJSONText(NSString *text, id _Nullable *_Nullable value, NSError **error);
/* Write a value compactly, with sorted keys. */
NSString *_Nullable PXRJSONText(id value, NSError **error);
/* 1 equals 1.0, but not true. */
BOOL PXRJSONEqual(id left, id right);
/* An NSNumber is one or the other. */
BOOL PXRIsBooleanValue(id value);
BOOL PXRIsNumberValue(id value);

/* Every text starts and ends with "". */
BOOL PXRStringHasPrefix(NSString *text, NSString *prefix);
BOOL PXRStringHasSuffix(NSString *text, NSString *suffix);
NSUInteger PXRCodePointCount(NSString *text);
/* Whether an NSRegularExpression pattern matches a part of the text, or all of it. A bad pattern matches nothing. */
BOOL PXRMatchesPattern(NSString *pattern, NSString *text);
BOOL PXRMatchesFull(NSString *pattern, NSString *text);
/* "base.key" and "base[index]", as PXRValidateSchema spells paths. */
NSString *PXRChildPath(NSString *base, NSString *key);
NSString *PXRIndexPath(NSString *base, NSUInteger index);

NS_ASSUME_NONNULL_END
