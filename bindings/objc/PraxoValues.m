/* Errors, and the dictionaries of the wire format. */
#import "PraxoBridge.h"

NSString *const PXRWireErrorDomain = @"io.axisvela.praxo.wire";
NSString *const PXRCoreErrorDomain = @"io.axisvela.praxo.core";
NSString *const PXRCodeKey = @"io.axisvela.praxo.code";

NSError *PXRError(NSInteger code, NSString *message) {
    return [NSError errorWithDomain:PXRWireErrorDomain
                               code:code
                           userInfo:@{NSLocalizedDescriptionKey : PRXString(message)}];
}

NSError *PXRCoreError(NSString *code, NSString *message) {
    NSDictionary *details = @{PXRCodeKey : PRXString(code), NSLocalizedDescriptionKey : PRXString(message)};
    return [NSError errorWithDomain:PXRCoreErrorDomain code:1 userInfo:details];
}

NSString *PXRCodeFromError(NSError *error) { return PRXString(PRXGet([error userInfo], PXRCodeKey)); }

/* A copy with one more member, unless `value` is nil. */
static NSDictionary *With(NSDictionary *dictionary, NSString *key, id value) {
    NSMutableDictionary *copy = PRXMutable(dictionary);
    if (value) [copy setObject:value forKey:key];
    return copy;
}

static NSArray *UnlessEmpty(NSArray *items) { return [PRXArray(items) count] ? items : nil; }

/* Those of `keys` that hold strings. */
static NSDictionary *Strings(id dictionary, NSArray *keys) {
    NSMutableDictionary *found = [NSMutableDictionary dictionary];
    for (NSString *key in keys) {
        id value = PRXGet(dictionary, key);
        if ([value isKindOfClass:[NSString class]]) [found setObject:value forKey:key];
    }
    return found;
}

NSDictionary *PXRMessageCreate(NSString *role, NSString *content) {
    return With(@{@"role" : PRXString(role)}, @"content", PRXString(content));
}

NSDictionary *PXRMessageAssistant(NSString *content, NSArray *toolCalls) {
    return With(PXRMessageCreate(@"assistant", content), @"toolCalls", UnlessEmpty(toolCalls));
}

NSDictionary *PXRMessageTool(NSString *content, NSString *toolId) {
    return With(PXRMessageCreate(@"tool", content), @"toolId", toolId);
}

NSDictionary *PXRMessageWire(NSDictionary *message) {
    NSArray *blocks = PRXMap(PRXGet(message, @"contentBlocks"), ^id(id block) {
        return With(Strings(block, @[ @"text", @"image_url", @"data" ]), @"type", PRXString(PRXGet(block, @"type")));
    });
    NSArray *calls = PRXMap(PRXGet(message, @"toolCalls"), ^id(id call) {
        return PXRToolCallCreate(PRXGet(call, @"id"), PRXGet(call, @"name"), PRXGet(call, @"arguments"));
    });
    NSDictionary *wire = With(Strings(message, @[ @"toolId" ]), @"contentBlocks", UnlessEmpty(blocks));
    wire = With(wire, @"toolCalls", UnlessEmpty(calls));
    NSString *content = PRXString(PRXGet(message, @"content"));
    if ([content length] || ![wire count]) wire = With(wire, @"content", content);
    return With(wire, @"role", PRXString(PRXGet(message, @"role")));
}

NSDictionary *PRXFromWire(id message) { return With(message, @"content", PRXString(PRXGet(message, @"content"))); }

NSDictionary *PXRToolCallCreate(NSString *identifier, NSString *name, NSDictionary *arguments) {
    return @{@"id" : PRXString(identifier), @"name" : PRXString(name), @"arguments" : arguments ?: @{}};
}

NSDictionary *PXRToolSpecCreate(NSString *name, NSString *description) {
    return @{@"name" : PRXString(name), @"description" : PRXString(description)};
}

NSDictionary *PXRToolCreate(NSString *name, NSString *description, PXRToolInvoke invoke) {
    return With(PXRToolSpecCreate(name, description), @"invoke", PRXCopy(invoke));
}

NSDictionary *PXRStructuredOutputCreate(NSDictionary *schema, NSInteger maxRepairs, PXRRepairer repairer) {
    return With(
        @{@"schema" : schema ?: @{},
          @"maxRepairs" : @(maxRepairs)},
        @"repairer", PRXCopy(repairer));
}

NSMutableDictionary *PXRAgentOptionsCreate(PXRModelGenerate model) {
    NSDictionary *defaults =
        @{@"sessionId" : @"s1",
          @"systemPrompt" : @"",
          @"tools" : @[],
          @"maxSteps" : @8,
          @"maxTokens" : @0};
    return PRXMutable(With(defaults, @"model", PRXCopy(model)));
}

NSDictionary *PXRUsageCreate(NSInteger inputTokens, NSInteger outputTokens) {
    return @{@"inputTokens" : @(inputTokens), @"outputTokens" : @(outputTokens)};
}

/* A sum that wrapped round would pass any budget. */
static NSInteger Sum(id left, id right, NSString *key) {
    NSInteger first = PRXInteger(PRXGet(left, key)), sum;
    if (!__builtin_add_overflow(first, PRXInteger(PRXGet(right, key)), &sum)) return sum;
    return first < 0 ? NSIntegerMin : NSIntegerMax;
}

NSDictionary *PXRUsageAdd(NSDictionary *left, NSDictionary *right) {
    return PXRUsageCreate(Sum(left, right, @"inputTokens"), Sum(left, right, @"outputTokens"));
}

NSDictionary *PXRRequestCreate(NSArray *messages, NSArray *tools) {
    return @{@"messages" : PRXArray(messages), @"tools" : PRXArray(tools)};
}

NSDictionary *PXRResponseCreate(NSDictionary *message, NSDictionary *usage) {
    return @{@"message" : PRXDictionary(message), @"usage" : usage ?: PXRUsageCreate(0, 0)};
}

NSDictionary *PXRSessionCreate(NSString *identifier, NSArray *messages) {
    return @{@"id" : PRXString(identifier), @"messages" : PRXArray(messages)};
}

NSDictionary *PXRRunResultCreate(NSString *runId, NSString *output, NSInteger steps, NSDictionary *usage) {
    return With(
        @{@"runId" : PRXString(runId),
          @"output" : PRXString(output),
          @"steps" : @(steps)},
        @"usage", usage ?: PXRUsageCreate(0, 0));
}

NSDictionary *PXRMemoryRecordCreate(NSString *identifier, NSString *frame, NSString *content, NSString *createdAt) {
    return With(@{@"id" : PRXString(identifier), @"frame" : PRXString(frame), @"content" : PRXString(content)},
                @"createdAt", PRXString(createdAt));
}

NSDictionary *PXRPathGrantCreate(NSString *root, NSString *access) {
    return @{@"root" : PRXString(root), @"access" : access ?: @"read"};
}

NSDictionary *PXRDecisionCreate(BOOL allowed, NSString *reason) {
    return @{@"allowed" : [NSNumber numberWithBool:allowed], @"reason" : PRXString(reason)};
}

NSDictionary *PXREventCreate(NSString *type, NSString *sessionId, NSString *runId, id data) {
    return With(With(@{@"type" : PRXString(type), @"sessionId" : PRXString(sessionId)}, @"runId", runId), @"data",
                data);
}

NSDictionary *PXRContextBudgetCreate(NSInteger maxTokens, NSInteger keepRecent) {
    return @{@"maxTokens" : @(maxTokens), @"keepRecent" : @(keepRecent)};
}
