/* An agent on Foundation that calls praxo.h directly, with tool selection, redaction, structured output and
 * call limits. It runs offline: the model is an Objective-C object. With GNUstep:
 *
 *     cc $(gnustep-config --objc-flags) -std=gnu11 orders.m $(pkg-config --cflags --libs praxo) \
 *         $(gnustep-config --base-libs)
 *
 * It counts references by hand, because GCC has no ARC.
 */
#import <Foundation/Foundation.h>

#include <praxo.h>

/* ---- From Foundation to libpraxo and back --------------------------------------------------------- */

/* A model takes a wire request and gives a response. A tool takes its arguments and gives its result. */
@protocol Responder <NSObject>
- (NSDictionary *)respondTo:(NSDictionary *)input;
@end

static id FromJSON(const char *json) {
    return [NSJSONSerialization JSONObjectWithData:[NSData dataWithBytes:json length:strlen(json)] options:0 error:NULL];
}

static NSString *ToJSON(id object) {
    NSData *data = [NSJSONSerialization dataWithJSONObject:object options:0 error:NULL];
    return [[[NSString alloc] initWithData:data encoding:NSUTF8StringEncoding] autorelease];
}

/* No exception may leave a callback, so one becomes that callback's failure. */
static praxo_status Respond(id<Responder> responder, const char *json, praxo_reply *reply) {
    NSAutoreleasePool *pool = [NSAutoreleasePool new];
    praxo_status status;
    @try {
        status = praxo_reply_json(reply, [ToJSON([responder respondTo:FromJSON(json)]) UTF8String]);
    } @catch (NSException *exception) {
        status = praxo_reply_fail(reply, [[exception reason] UTF8String]);
    }
    [pool drain];
    return status;
}

static praxo_status Generate(void *model, const praxo_request *request, praxo_reply *reply) {
    return Respond(model, praxo_request_json(request, 0, NULL), reply);
}

static praxo_status Invoke(void *tool, const praxo_tool_call *call, praxo_reply *reply) {
    return Respond(tool, call->arguments, reply);
}

static void Release(void *object) { [(id)object release]; }

/* ---- The application ------------------------------------------------------------------------------ */

@interface FindOrder : NSObject <Responder>
@end

@implementation FindOrder
- (NSDictionary *)respondTo:(NSDictionary *)arguments {
    int order = [[arguments objectForKey:@"order"] intValue];
    if (order != 7) [NSException raise:NSRangeException format:@"there is no order %d", order];
    return [NSDictionary dictionaryWithObject:@"shipped, says bob@example.com" forKey:@"note"];
}
@end

@interface CancelOrder : NSObject <Responder>
@end

@implementation CancelOrder
- (NSDictionary *)respondTo:(NSDictionary *)arguments {
    printf("cancelled order %d\n", [[arguments objectForKey:@"order"] intValue]);
    return [NSDictionary dictionary];
}
@end

/* Stands in for a real model, and prints what it is sent. It takes the prompt's first two words for a tool and an
 * order, and its first answer is not the JSON that was asked for. */
@interface Clerk : NSObject <Responder>
@end

@implementation Clerk
- (NSDictionary *)respondTo:(NSDictionary *)request {
    NSArray *messages = [request objectForKey:@"messages"];
    NSString *last = [[messages lastObject] objectForKey:@"content"];
    NSArray *offered = [[request objectForKey:@"tools"] valueForKey:@"name"];
    printf("  model, offered %s: %s\n", [[offered componentsJoinedByString:@" "] UTF8String],
           [[[last componentsSeparatedByString:@"\n"] objectAtIndex:0] UTF8String]);
    if ([messages count] == 1) {
        NSArray *words = [last componentsSeparatedByString:@" "];
        NSNumber *order = [NSNumber numberWithInt:[[words objectAtIndex:1] intValue]];
        NSDictionary *call = [NSDictionary
            dictionaryWithObjectsAndKeys:[words objectAtIndex:0], @"name",
                                         [NSDictionary dictionaryWithObject:order forKey:@"order"], @"arguments", nil];
        return [NSDictionary dictionaryWithObject:[NSArray arrayWithObject:call] forKey:@"toolCalls"];
    }
    NSString *answer = [messages count] == 3 ? @"It has shipped." : @"{\"status\": \"shipped\"}";
    return [NSDictionary dictionaryWithObject:answer forKey:@"content"];
}
@end

static const char *const config =
    "{\"toolSelection\": [\"find\"], \"pii\": true, \"modelCallLimit\": 3, \"toolCallLimit\": 1,"
    " \"structuredOutput\": {\"schema\": {\"type\": \"object\", \"required\": [\"status\"]}}}";

#define SPEC(name) \
    "{\"name\": \"" name "\", \"parameters\": {\"required\": [\"order\"], \"properties\": {\"order\": {\"type\": \"integer\"}}}}"

static void Ask(praxo_agent *agent, NSString *prompt, const char *options) {
    praxo_result *result = NULL;
    praxo_error *error = NULL;
    printf("%s\n", [prompt UTF8String]);
    if (praxo_agent_run(agent, NULL, [prompt UTF8String], options, &result, &error))
        printf("  failed: %s\n", praxo_error_code(error));
    else
        printf("  status: %s\n", [[FromJSON(praxo_result_output(result, NULL)) objectForKey:@"status"] UTF8String]);
    praxo_result_free(result);
    praxo_error_free(error);
}

int main(void) {
    NSAutoreleasePool *pool = [NSAutoreleasePool new];
    praxo_agent *agent = NULL;
    praxo_error *error = NULL;
    /* The agent owns each object from here on, and releases it when it ends. */
    int failed = praxo_agent_new(config, &agent, &error) ||
                 praxo_agent_set_model(agent, Generate, [Clerk new], Release, &error) ||
                 praxo_agent_add_tool(agent, SPEC("find"), Invoke, [FindOrder new], Release, &error) ||
                 praxo_agent_add_tool(agent, SPEC("cancel"), Invoke, [CancelOrder new], Release, &error);
    if (failed) {
        fprintf(stderr, "%s: %s\n", praxo_error_code(error), praxo_error_message(error));
    } else {
        Ask(agent, @"find 7 for ann@example.com", NULL);
        Ask(agent, @"cancel 7", NULL);
        Ask(agent, @"find 8", NULL);
        Ask(agent, @"find 7 in one model call", "{\"modelCallLimit\": 1}");
    }
    praxo_error_free(error);
    praxo_agent_free(agent);
    [pool drain];
    return failed;
}
