#import "PraxoBridge.h"

#include <string.h>

NSString *const PXRSpecVersion = @PRAXO_SPEC_VERSION;
NSString *const PXRSDKVersion = @"0.1.1";

NSDictionary *PXRParseToolCall(NSString *content, NSError **error) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(text, json);
    PRXBytes text = PRXUTF8(content);
    NSMutableDictionary *call = nil;
    if (!praxo_toolcall_parse(text.data, text.length, &json, &failure)) call = PRXMutable(PRXFromJSONText(json));
    [call removeObjectForKey:@"id"];
    if ([call count]) return call;
    NSString *why = failure ? [PRXError(failure) localizedDescription] : @"the text holds no tool call";
    PRXFail(error, PXRError(PXRWireErrorInvalidToolCall, why));
    return nil;
}

NSDictionary *PXRParseInputJSON(NSString *raw) {
    id value = nil;
    if (PXRParseJSONText(raw, &value, NULL)) return [value isKindOfClass:[NSDictionary class]] ? value : nil;
    const char *text = PRXUTF8(raw).data;
    /* The library mends a body only inside a call. A text that could end that call, or make another, is no body. */
    if (text[strspn(text, " \t\r\n")] != '{' || strstr(text, "tool_call")) return nil;
    NSString *wrapped = [NSString stringWithFormat:@"<tool_call name=\"input\">%@</tool_call>", raw];
    NSDictionary *call = PXRParseToolCall(wrapped, NULL);
    return [PRXGet(call, @"name") isEqual:@"input"] ? PRXGet(call, @"input") : nil;
}

NSString *PXRStripToolCallMarkup(NSString *content) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(text, stripped);
    PRXBytes text = PRXUTF8(content);
    if (praxo_toolcall_strip(text.data, text.length, &stripped, &failure)) PRXRaise(failure);
    return PRXFromText(stripped);
}

NSArray *PXRValidateSchema(NSDictionary *schema, id data) {
    PRX_SCOPED(schema, compiled);
    PRX_SCOPED(text, faults);
    const char *json = PRXJSON(data);
    if (praxo_schema_new(PRXJSON(schema ?: @{}), "contract", NULL, &compiled, NULL) ||
        praxo_schema_validate(compiled, json, strlen(json), &faults, NULL))
        return @[ @"$" ];
    return PRXMap(PRXFromJSONText(faults), ^(id fault) { return PRXGet(fault, @"path"); });
}

NSDictionary *PXRParseManifest(NSString *raw, NSError **error) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(text, json);
    PRXBytes text = PRXUTF8(raw);
    if (praxo_plugin_validate(text.data, text.length, NULL, &json, &failure)) {
        BOOL unreadable = text.data[strspn(text.data, " \t\r\n")] && !PXRParseJSONText(raw, NULL, NULL);
        PRXFail(error, PXRError(unreadable ? PXRWireErrorInvalidJSON : PXRWireErrorInvalidManifest,
                                [PRXError(failure) localizedDescription]));
        return nil;
    }
    NSMutableDictionary *manifest = PRXMutable(
        @{@"capabilities" : @[],
          @"permissions" : @{},
          @"limits" : @{},
          @"health" : @{}});
    [manifest addEntriesFromDictionary:PRXFromJSONText(json)];
    return manifest;
}
