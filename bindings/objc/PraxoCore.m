/* The contract's operations, each on its function in praxo_ops.h. */
#import "PraxoBridge.h"

#include <string.h>

/* Lets a dictionary own a handle. */
@interface PRXHandle : NSObject {
  @public
    praxo_memory *memory;
    praxo_call_limit *limit;
}
@end

@implementation PRXHandle
- (void)dealloc {
    praxo_memory_free(memory);
    praxo_call_limit_free(limit);
#if !__has_feature(objc_arc)
    [super dealloc];
#endif
}
@end

/* A dictionary that was not made here gets an empty handle, which the library refuses. */
static PRXHandle *Handle(id owner) { return PRXGet(owner, @"handle") ?: PRXAutorelease([PRXHandle new]); }

static id Failed(NSError **error, const praxo_error *failure) {
    PRXFail(error, PRXError(failure));
    return nil;
}

NSArray *PXRStreamKinds(void) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(text, kinds);
    if (praxo_stream_kinds(&kinds, &failure)) PRXRaise(failure);
    return PRXFromJSONText(kinds);
}

/* ---- Memory --------------------------------------------------------------------------------------- */

NSMutableDictionary *PXRMemoryStoreCreate(void) {
    PRX_SCOPED(error, failure);
    PRXHandle *handle = Handle(nil);
    if (praxo_memory_new(1, &handle->memory, &failure)) PRXRaise(failure);
    return PRXMutable(@{@"handle" : handle});
}

void PXRMemoryPut(NSMutableDictionary *store, NSString *sessionId, NSDictionary *record) {
    PRX_SCOPED(error, failure);
    /* The library keeps no keys of the caller's own, so they travel as its metadata. */
    NSMutableDictionary *others = PRXMutable(record), *wire = PRXMutable(@{@"content" : @""});
    for (NSString *key in @[ @"id", @"frame", @"content", @"createdAt" ]) {
        if ([PRXString(PRXGet(record, key)) length]) [wire setObject:PRXGet(record, key) forKey:key];
        [others removeObjectForKey:key];
    }
    if ([others count]) [wire setObject:others forKey:@"metadata"];
    if (praxo_memory_put(Handle(store)->memory, NULL, PRXCString(sessionId), PRXJSON(wire), NULL, &failure))
        PRXRaise(failure);
}

NSArray *PXRMemorySearch(NSMutableDictionary *store, NSString *sessionId, NSString *query, NSInteger limit) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(text, found);
    PRXBytes text = PRXUTF8(query);
    if (praxo_memory_search(Handle(store)->memory, NULL, PRXCString(sessionId), text.data, text.length, limit, &found,
                            &failure))
        PRXRaise(failure);
    return PRXMap(PRXFromJSONText(found), ^id(id wire) {
        NSMutableDictionary *record = PRXMutable(wire);
        [record removeObjectForKey:@"metadata"];
        [record addEntriesFromDictionary:PRXDictionary(PRXGet(wire, @"metadata"))];
        return record;
    });
}

/* ---- Checkpoints ---------------------------------------------------------------------------------- */

NSMutableSet *PXRCheckpointAllowlistCreate(void) { return [NSMutableSet set]; }

void PXRCheckpointRegister(NSMutableSet *allowlist, NSString *type) {
    if ([type length]) [allowlist addObject:PRXCopy(type)];
}

static praxo_status NewAllowlist(NSSet *types, praxo_allowlist **allowlist, praxo_error **failure) {
    praxo_status status = praxo_allowlist_new(allowlist, failure);
    for (NSString *type in types)
        if (!status) status = praxo_allowlist_register(*allowlist, PRXCString(type), failure);
    return status;
}

NSString *PXRCheckpointMarshal(NSMutableSet *allowlist, NSString *type, id value, NSError **error) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(allowlist, types);
    PRX_SCOPED(text, envelope);
    NSString *json = PXRJSONText(value, error);
    if (!json) return nil;
    if (NewAllowlist(allowlist, &types, &failure) ||
        praxo_checkpoint_marshal(types, PRXCString(type), PRXCString(json), &envelope, &failure))
        return Failed(error, failure);
    return PRXFromText(envelope);
}

id PXRCheckpointUnmarshal(NSMutableSet *allowlist, NSString *data, NSError **error) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(allowlist, types);
    PRX_SCOPED(text, value);
    if (NewAllowlist(allowlist, &types, &failure) ||
        praxo_checkpoint_unmarshal(types, PRXCString(data), NULL, &value, &failure))
        return Failed(error, failure);
    return PRXFromJSONText(value);
}

/* ---- Path grants ---------------------------------------------------------------------------------- */

static praxo_status NewGrants(NSArray *list, praxo_grants **grants, praxo_error **failure) {
    NSArray *wire = PRXMap(list, ^id(id grant) {
        return PXRPathGrantCreate(PRXGet(grant, @"root"), PRXString(PRXGet(grant, @"access")));
    });
    return praxo_grants_new(PRXJSON(wire), PRAXO_PATHS_TEXT_ONLY, grants, failure);
}

NSArray *PXRPathCheckerCreate(NSArray *grants, NSError **error) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(grants, valid);
    if (NewGrants(grants, &valid, &failure)) return Failed(error, failure);
    NSMutableArray *checker = [NSMutableArray array];
    for (id grant in PRXArray(grants)) {
        PRX_SCOPED(text, root);
        if (praxo_path_normalize(PRXCString(PRXGet(grant, @"root")), &root, &failure)) return Failed(error, failure);
        [checker addObject:PXRPathGrantCreate(PRXFromText(root), PRXGet(grant, @"access"))];
    }
    return checker;
}

NSDictionary *PXRPathCheck(NSArray *checker, NSString *target, NSString *need, NSError **error) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(grants, grants);
    PRX_SCOPED(text, reason);
    int allowed = 0;
    if (NewGrants(checker, &grants, &failure) ||
        praxo_grants_check(grants, PRXCString(target), PRXCString(need), &allowed, &reason, &failure))
        return Failed(error, failure);
    return PXRDecisionCreate(allowed != 0, PRXFromText(reason));
}

BOOL PXRPathAllowed(NSArray *checker, NSString *target, NSString *need) {
    return [PRXGet(PXRPathCheck(checker, target, need, NULL), @"allowed") boolValue];
}

/* ---- Context -------------------------------------------------------------------------------------- */

/* The library knows the contract's four roles. Any other is counted, kept and dropped as a user's message is. */
static NSDictionary *Counted(id message) {
    NSMutableDictionary *wire = PRXMutable(PXRMessageWire(message));
    if (![@[ @"system", @"assistant", @"tool" ] containsObject:PRXGet(wire, @"role")])
        [wire setObject:@"user" forKey:@"role"];
    return wire;
}

static const char *CountedJSON(NSArray *messages) {
    return PRXJSON(PRXMap(messages, ^id(id message) { return Counted(message); }));
}

NSInteger PXREstimateTokens(NSArray *messages) {
    PRX_SCOPED(error, failure);
    int64_t tokens = 0;
    if (praxo_context_estimate(CountedJSON(messages), &tokens, &failure)) PRXRaise(failure);
    return (NSInteger)tokens;
}

NSArray *PXRCompactContext(NSDictionary *budget, NSArray *messages, BOOL *ok) {
    PRX_SCOPED(text, json);
    BOOL fits = !praxo_context_compact(CountedJSON(messages), PRXInteger(PRXGet(budget, @"maxTokens")),
                                       PRXInteger(PRXGet(budget, @"keepRecent")), &json, NULL);
    if (ok) *ok = fits;
    if (!fits) return @[];
    /* What is kept goes back as the caller's own objects, with all their keys. Of equal ones, the last are kept. */
    NSMutableDictionary *own = [NSMutableDictionary dictionary];
    for (id message in PRXArray(messages)) {
        NSString *key = PXRJSONText(Counted(message), NULL);
        if (!PRXGet(own, key)) [own setObject:[NSMutableArray array] forKey:key];
        [PRXGet(own, key) addObject:message];
    }
    NSMutableArray *kept = PRXFromJSONText(json);
    for (NSUInteger i = [kept count]; i--;) {
        id message = [kept objectAtIndex:i];
        NSMutableArray *equal = PRXGet(own, PXRJSONText(Counted(message), NULL));
        [kept replaceObjectAtIndex:i withObject:[equal lastObject] ?: PRXFromWire(message)];
        if ([equal count]) [equal removeLastObject];
    }
    return kept;
}

/* ---- Middleware ----------------------------------------------------------------------------------- */

static id Redact(const praxo_redactor *redactor, id value, int depth) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(text, redacted);
    if ([value isKindOfClass:[NSString class]]) {
        PRXBytes text = PRXUTF8(value);
        if (praxo_redact_text(redactor, text.data, text.length, &redacted, &failure)) PRXRaise(failure);
        return PRXFromText(redacted);
    }
    const char *json = PRXJSON(value);
    if (*json || depth > PRXMaxDepth) {
        if (praxo_redact_json(redactor, json, strlen(json), &redacted, &failure)) PRXRaise(failure);
        return PRXFromJSONText(redacted);
    }
    /* It holds something that is not JSON, such as a date, which stays as it is. */
    if ([value isKindOfClass:[NSArray class]])
        return PRXMap(value, ^(id item) { return Redact(redactor, item, depth + 1); });
    if (![value isKindOfClass:[NSDictionary class]]) return value;
    NSMutableDictionary *copy = [NSMutableDictionary dictionary];
    for (id key in value)
        [copy setObject:Redact(redactor, [value objectForKey:key], depth + 1) forKey:Redact(redactor, key, depth + 1)];
    return copy;
}

id PXRRedactValue(id value) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(redactor, redactor);
    if (praxo_redactor_new(1, "{\"dialect\": \"contract\"}", &redactor, &failure)) PRXRaise(failure);
    return value ? Redact(redactor, value, 0) : value;
}

NSString *PXRPIIRedact(NSString *text) { return PXRRedactValue(PRXString(text)); }

static praxo_status Repair(void *user, const praxo_repair *repair, praxo_reply *reply) {
    NSMutableDictionary *kept = PRXObject(user);
    return PRXGuard(kept, reply, ^{
        PXRRepairer repairer = PRXGet(kept, @"repairer");
        return praxo_reply_text(reply, PRXCString(repairer(PRXFromUTF8(repair->output, repair->output_length))));
    });
}

NSString *PXRStructuredApply(NSDictionary *config, NSString *text, NSError **error) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(schema, schema);
    PRX_SCOPED(text, valid);
    NSMutableDictionary *kept = PRXMutable(config);
    PRXBytes answer = PRXUTF8(text);
    if (!praxo_schema_new(PRXJSON(PRXGet(config, @"schema") ?: @{}), "contract", NULL, &schema, &failure))
        praxo_structured_apply(schema, answer.data, answer.length, PRXInteger(PRXGet(config, @"maxRepairs")),
                               PRXGet(config, @"repairer") ? Repair : NULL, PRXPointer(kept), &valid, &failure);
    PRXRethrow(kept);
    return valid ? PRXFromText(valid) : Failed(error, failure);
}

NSMutableDictionary *PXRCallLimitCreate(NSInteger modelLimit, NSInteger toolLimit) {
    PRX_SCOPED(error, failure);
    PRXHandle *handle = Handle(nil);
    if (praxo_call_limit_new(modelLimit, toolLimit, &handle->limit, &failure)) PRXRaise(failure);
    return PRXMutable(@{
        @"handle" : handle,
        @"modelLimit" : @(modelLimit),
        @"toolLimit" : @(toolLimit),
        @"models" : @0,
        @"tools" : @0
    });
}

static BOOL Count(NSMutableDictionary *limit, praxo_status (*count)(praxo_call_limit *, praxo_error **),
                  NSError **error) {
    PRX_SCOPED(error, failure);
    int64_t models = 0, tools = 0;
    if (count(Handle(limit)->limit, &failure) || praxo_call_limit_used(Handle(limit)->limit, &models, &tools, &failure))
        return PRXFail(error, PRXError(failure));
    [limit addEntriesFromDictionary:@{@"models" : @(models), @"tools" : @(tools)}];
    return YES;
}

BOOL PXRCallLimitModel(NSMutableDictionary *limit, NSError **error) {
    return Count(limit, praxo_call_limit_model, error);
}
BOOL PXRCallLimitTool(NSMutableDictionary *limit, NSError **error) {
    return Count(limit, praxo_call_limit_tool, error);
}

NSMutableSet *PXRToolSelectionCreate(NSArray *selected) { return [NSMutableSet setWithArray:PRXArray(selected)]; }

NSArray *PXRSelectTools(NSMutableSet *selection, NSArray *tools) {
    PRX_SCOPED(error, failure);
    PRX_SCOPED(text, json);
    NSArray *names = PRXMap(tools, ^id(id tool) { return PRXString(PRXGet(tool, @"name")); });
    if (praxo_selection_filter(PRXJSON(PRXArray([selection allObjects])), PRXJSON(names), &json, &failure))
        PRXRaise(failure);
    NSSet *advertised = [NSSet setWithArray:PRXFromJSONText(json)];
    NSMutableArray *selected = [NSMutableArray array];
    for (id tool in PRXArray(tools))
        if ([advertised containsObject:PRXString(PRXGet(tool, @"name"))]) [selected addObject:tool];
    return selected;
}

BOOL PXRCheckToolSelected(NSMutableSet *selection, NSString *name, NSError **error) {
    PRX_SCOPED(error, failure);
    return !praxo_selection_check(PRXJSON(PRXArray([selection allObjects])), PRXCString(name), &failure) ||
           PRXFail(error, PRXError(failure));
}
