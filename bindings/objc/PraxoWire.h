/* The wire formats of the PRAXO-CORE Objective-C Core 0.1.1, on libpraxo.           SPDX-License-Identifier: MIT */
#import <Foundation/Foundation.h>

NS_ASSUME_NONNULL_BEGIN

extern NSString *const PXRSpecVersion; /* of the contract */
extern NSString *const PXRSDKVersion;  /* of the Core that this stands in for */
extern NSString *const PXRWireErrorDomain;

typedef NS_ENUM(NSInteger, PXRWireErrorCode) {
    PXRWireErrorInvalidJSON = 1,
    PXRWireErrorInvalidToolCall = 2,
    PXRWireErrorInvalidSchema = 3,
    PXRWireErrorInvalidManifest = 4,
};

/* The call in a model's text: {name, input, operation?, resource?, risk?, reason?, idempotency_key?}. */
NSDictionary<NSString *, id> *_Nullable PXRParseToolCall(NSString *content, NSError **error);
/* The object in the body of a call, read as leniently as PXRParseToolCall reads it. */
NSDictionary<NSString *, id> *_Nullable PXRParseInputJSON(NSString *raw);
NSString *PXRStripToolCallMarkup(NSString *content);
/* The paths at which `data` breaks a schema in the contract's dialect. A bad schema, or data that is no JSON, is "$".
 */
NSArray<NSString *> *PXRValidateSchema(NSDictionary<NSString *, id> *schema, id data);
/* A valid plugin manifest, which always has capabilities, permissions, limits and health. Nothing is executed. */
NSDictionary<NSString *, id> *_Nullable PXRParseManifest(NSString *raw, NSError **error);

NS_ASSUME_NONNULL_END
