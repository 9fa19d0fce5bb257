/* An agent on the PXR functions, with tool selection, redaction and structured output. It runs offline: the model
 * is a block. It is right with or without ARC. On macOS, with libpraxo installed under PREFIX:
 *
 *     clang -fobjc-arc -I$PREFIX/share/praxo/objc orders.m $(find $PREFIX/share/praxo/objc -name '*.m') \
 *         $(pkg-config --cflags --libs praxo) -framework Foundation
 */
#import "PraxoCore.h"

/* Stands in for a real model. It takes the prompt's first two words for a tool and an order, and then answers with
 * the tool's result. */
static const PXRModelGenerate Clerk = ^BOOL(NSDictionary *request, NSDictionary **response, NSError **error) {
    (void)error;
    NSDictionary *last = [[request objectForKey:@"messages"] lastObject];
    NSString *content = [last objectForKey:@"content"];
    NSArray *calls = @[];
    if ([[last objectForKey:@"role"] isEqual:@"user"]) {
        NSArray *words = [content componentsSeparatedByString:@" "];
        calls = @[ PXRToolCallCreate(@"call-1", [words firstObject], @{@"order" : [words objectAtIndex:1]}) ];
        content = @"";
    }
    *response = PXRResponseCreate(PXRMessageAssistant(content, calls), PXRUsageCreate(0, 0));
    return YES;
};

static const PXRToolInvoke Find = ^id(NSDictionary *arguments, NSError **error) {
    if ([[arguments objectForKey:@"order"] intValue] == 7)
        return PXRRedactValue(@{@"status" : @"shipped, says bob@example.com"});
    *error = PXRCoreError(@"NO_SUCH_ORDER", @"there is no such order");
    return nil;
};

static const PXRToolInvoke Cancel = ^id(NSDictionary *arguments, NSError **error) {
    (void)error;
    return @{@"status" : @"cancelled", @"order" : [arguments objectForKey:@"order"]};
};

static const PXREventSink Log = ^(NSDictionary *event) {
    printf("  calls %s\n", [[[event objectForKey:@"data"] objectForKey:@"name"] UTF8String]);
};

static void Ask(NSMutableDictionary *options, NSString *question) {
    NSDictionary *shape = PXRStructuredOutputCreate(
        @{@"type" : @"object",
          @"required" : @[ @"status" ]},
        0, nil);
    NSString *prompt = PXRPIIRedact(question);
    NSError *error = nil;
    id answer = nil;
    printf("%s\n", [prompt UTF8String]);
    NSDictionary *result = PXRAgentRun(options, PXRSessionCreate(@"s1", @[]), prompt, &error);
    NSString *json = result ? PXRStructuredApply(shape, [result objectForKey:@"output"], &error) : nil;
    if (json && PXRParseJSONText(json, &answer, &error))
        printf("  status: %s\n", [[answer objectForKey:@"status"] UTF8String]);
    else
        printf("  failed: %s\n", [PXRCodeFromError(error) UTF8String]);
}

int main(void) {
    @autoreleasepool {
        NSArray *tools =
            @[ PXRToolCreate(@"find", @"Find an order", Find), PXRToolCreate(@"cancel", @"Cancel one", Cancel) ];
        NSMutableDictionary *options = PXRAgentOptionsCreate(Clerk);
        [options setObject:PXRSelectTools(PXRToolSelectionCreate(@[ @"find" ]), tools) forKey:@"tools"];
        [options setObject:PXRFilterSink(Log, @[ @"tool.call" ]) forKey:@"events"];
        Ask(options, @"find 7 for ann@example.com");
        Ask(options, @"cancel 7");
        Ask(options, @"find 8");
    }
    return 0;
}
