/* The arena and the values, through praxo.h alone. */
#include <float.h>
#include <locale.h>
#include <math.h>

#include "px_check.h"

static void test_arena(void) {
    PxArena arena = {NULL};
    for (int round = 0; round < 2; round++) { /* a freed arena can be used again */
        unsigned char *blocks[200];
        for (size_t i = 0; i < COUNT(blocks); i++) {
            blocks[i] = px_arena_alloc(&arena, i * i * 13);
            CHECK(blocks[i] && (uintptr_t)blocks[i] % 16 == 0);
            for (size_t at = 0; at < i * i * 13; at += 97) CHECK(blocks[i][at] == 0);
            memset(blocks[i], (int)i, i * i * 13);
        }
        for (size_t i = 1; i < COUNT(blocks); i++) CHECK(blocks[i][0] == i && blocks[i][i * i * 13 - 1] == i);
        CHECK(!px_arena_alloc(&arena, SIZE_MAX) && !px_arena_alloc(&arena, SIZE_MAX - 20));
        char text[] = "copied", *copy = px_arena_strdup(&arena, text);
        text[0] = 'X';
        CHECK_TEXT(copy, "copied");
        px_arena_free(&arena);
        CHECK(!arena.head);
    }
    px_arena_free(&arena);
}

static void test_making_and_reading(PxArena *a) {
    PxValue *object = px_obj(a), *list = px_arr(a);
    char key[] = "text";
    px_obj_set(a, object, key, px_str(a, "old"));
    key[0] = 'X';
    px_obj_set(a, object, "n", px_num(a, 2.5));
    px_obj_set(a, object, "yes", px_bool(a, true));
    px_obj_set(a, object, "list", list);
    px_obj_set(a, object, "text", px_str(a, "new"));
    px_arr_push(a, list, px_null(a));
    px_arr_push(a, list, px_bool(a, false));
    CHECK_JSON(a, object, "{\"text\":\"new\",\"n\":2.5,\"yes\":true,\"list\":[null,false]}");
    CHECK(object->type == PX_OBJ && object->as.object.len == 4 && object->as.object.pairs[3].value == list);
    CHECK(list->type == PX_ARR && list->as.array.len == 2 && list->as.array.items[0]->type == PX_NULL);

    CHECK(px_obj_get(object, "list") == list && !px_obj_get(object, "List") && !px_obj_get(list, "n"));
    CHECK_TEXT(px_get_str(object, "text"), "new");
    CHECK(!px_get_str(object, "n") && !px_get_str(object, "absent"));
    CHECK(px_get_num(object, "n", 7) == 2.5 && px_get_num(object, "text", 7) == 7);
    CHECK(px_get_bool(object, "yes", false) && px_get_bool(object, "n", true) && !px_get_bool(object, "absent", false));
}

static void test_null_arguments(PxArena *a) {
    px_arena_init(NULL);
    px_arena_free(NULL);
    CHECK(!px_arena_alloc(NULL, 1) && !px_arena_strdup(a, NULL) && !px_null(NULL) && !px_str(NULL, "x"));
    CHECK(!px_parse(a, NULL) && !px_parse(NULL, "1") && !px_stringify(NULL, px_null(a)) && !px_read_file(NULL));
    CHECK(!px_obj_get(NULL, "k") && !px_obj_get(px_obj(a), NULL) && px_get_num(NULL, "k", 3) == 3);
    CHECK(px_equals(NULL, NULL) && !px_equals(NULL, px_null(a)));
    PxValue *list = px_arr(a), *object = px_obj(a);
    px_arr_push(a, NULL, list);
    px_arr_push(NULL, list, object);
    px_arr_push(a, object, list);
    px_obj_set(a, list, "k", object);
    px_obj_set(a, object, NULL, list);
    px_arr_push(a, list, NULL);
    px_arr_push(a, list, px_str(a, NULL));
    px_arr_push(a, list, object);
    CHECK_JSON(a, list, "[null,\"\",{}]");
    CHECK_JSON(a, NULL, "null");
}

static void test_values_built_by_hand(PxArena *a) {
    PxValue one = {PX_NUM, {.number = 1}}, *items[12];
    PxPair pairs[12];
    char keys[12][2];
    for (size_t i = 0; i < COUNT(items); i++) {
        keys[i][0] = (char)('a' + i), keys[i][1] = '\0';
        items[i] = &one;
        pairs[i] = (PxPair){keys[i], &one};
    }
    for (size_t len = 0; len <= COUNT(items); len++) {
        PxValue list = {PX_ARR, {.array = {items, len}}}, object = {PX_OBJ, {.object = {pairs, len}}};
        px_arr_push(a, &list, px_null(a));
        px_obj_set(a, &object, "new", px_null(a));
        CHECK(list.as.array.len == len + 1 && list.as.array.items[len]->type == PX_NULL);
        CHECK(object.as.object.len == len + 1 && px_obj_get(&object, "new") && !len == !px_obj_get(&object, "a"));
        CHECK(px_equals(px_parse(a, px_stringify(a, &object)), &object));

        PxValue copy = list; /* the two share their items, and must not share their futures */
        px_arr_push(a, &list, px_num(a, 2));
        px_arr_push(a, &copy, px_num(a, 3));
        CHECK(list.as.array.items[len + 1]->as.number == 2 && copy.as.array.items[len + 1]->as.number == 3);
    }
    for (size_t i = 0; i < COUNT(items); i++) CHECK(items[i] == &one && pairs[i].key == keys[i]);
}

static const char *key_of(size_t number) {
    static char key[32];
    snprintf(key, sizeof key, "key%lu", (unsigned long)number);
    return key;
}

static int by_key(const void *a, const void *b) { return strcmp(((const PxPair *)b)->key, ((const PxPair *)a)->key); }

static void check_members(const PxValue *object, size_t count, double value) {
    CHECK(object->as.object.len == count);
    for (size_t i = 0; i < count; i++) CHECK(px_get_num(object, key_of(i), -1) == value);
}

static void test_objects_changed_by_hand(PxArena *a, size_t size) {
    PxValue *object = px_obj(a);
    for (size_t i = 0; i < size; i++) px_obj_set(a, object, key_of(i), px_num(a, 0));
    qsort(object->as.object.pairs, size, sizeof(PxPair), by_key);
    check_members(object, size, 0);
    for (size_t i = 0; i < size; i++) px_obj_set(a, object, key_of(i), px_num(a, 1));
    check_members(object, size, 1);
    object->as.object.len = size / 2;
    CHECK(!px_obj_get(object, object->as.object.pairs[size - 1].key));
    for (size_t i = 0; i < size; i++) px_obj_set(a, object, key_of(i), px_num(a, 2));
    check_members(object, size, 2);

    PxPair *pairs = object->as.object.pairs;
    const char *old_key = pairs[3].key;
    pairs[3].key = px_arena_strdup(a, "renamed");
    pairs[4].key[0] = 'K';
    CHECK(px_obj_get(object, "renamed") == pairs[3].value && !px_obj_get(object, old_key));
    CHECK(px_obj_get(object, pairs[4].key) == pairs[4].value);
}

/* A member that is replaced needs no memory, so the object outlives the arena that was named for it. */
static void test_replacing_through_another_arena(PxArena *a, size_t size) {
    PxArena other = {NULL};
    PxValue *object = px_obj(a), *one = px_num(a, 1);
    for (size_t i = 0; i < size; i++) px_obj_set(a, object, key_of(i), px_num(a, 0));
    for (size_t i = 0; i < size; i++) px_obj_set(&other, object, key_of(i), one);
    CHECK(!other.head);
    check_members(object, size, 1);
}

/* More large objects than can be indexed at once, at addresses that freed ones had. */
static void test_many_large_objects(PxArena *a) {
    PxValue *first = px_obj(a);
    for (size_t i = 0; i < 130; i++) px_obj_set(a, first, key_of(i), px_num(a, (double)i));
    const char *text = px_stringify(a, first);
    for (int round = 0; round < 2; round++) {
        PxArena other = {NULL};
        for (size_t i = 0; i < 5000; i++)
            CHECK(px_get_num(px_parse(&other, text), key_of(i % 130), -1) == (double)(i % 130));
        px_arena_free(&other);
    }
}

/* At this size, anything quadratic runs out of memory or of the suite's time. */
static void test_large_documents(PxArena *a) {
    const size_t size = 200000;
    PxValue *list = px_arr(a), *forward = px_obj(a), *backward = px_obj(a);
    for (size_t i = 0; i < size; i++) {
        px_arr_push(a, list, px_num(a, (double)i));
        px_obj_set(a, forward, key_of(i), px_num(a, (double)i));
        px_obj_set(a, backward, key_of(size - 1 - i), px_num(a, (double)(size - 1 - i)));
    }
    CHECK(list->as.array.len == size && list->as.array.items[size - 1]->as.number == size - 1);
    CHECK(px_equals(px_parse(a, px_stringify(a, list)), list));
    PxValue *parsed = px_parse(a, px_stringify(a, forward));
    CHECK(px_equals(parsed, backward));
    for (size_t i = 0; i < size; i++)
        CHECK(px_get_num(parsed, key_of(i), -1) == (double)i && px_get_num(backward, key_of(i), -1) == (double)i);
    for (size_t i = 0; i < size; i++) px_obj_set(a, parsed, key_of(i), list->as.array.items[i ? i : 1]);
    CHECK(parsed->as.object.len == size && !px_equals(parsed, backward));
}

static char *nested(PxArena *a, size_t depth) {
    char *text = repeated(a, ']', 2 * depth);
    return memset(text, '[', depth);
}

static void test_depth(PxArena *a) {
    PxValue *deepest = px_parse(a, nested(a, 10000)), *deeper = px_arr(a), *cycle = px_arr(a);
    CHECK_JSON(a, deepest, nested(a, 10000));
    CHECK(px_equals(deepest, px_parse(a, nested(a, 10000))) && !px_equals(deepest, px_parse(a, nested(a, 9999))));
    px_arr_push(a, deeper, deepest);
    CHECK(!px_stringify(a, deeper) && !px_parse(a, nested(a, 10001)) && !px_parse(a, nested(a, 1000000)));
    px_arr_push(a, cycle, cycle);
    px_arr_push(a, cycle, cycle);
    CHECK(!px_stringify(a, cycle) && !px_equals(cycle, cycle));
}

static void test_equality(PxArena *a) {
    const char *distinct[] = {"null",    "false",   "true",      "0",         "1",         "\"\"",
                              "\"1\"",   "[]",      "{}",        "[1,2]",     "[2,1]",     "[1,2,3]",
                              "[[1],2]", "[[1],3]", "{\"a\":1}", "{\"b\":1}", "{\"a\":2}", "{\"a\":1,\"b\":1}"};
    for (size_t i = 0; i < COUNT(distinct); i++)
        for (size_t j = 0; j < COUNT(distinct); j++)
            CHECK(px_equals(px_parse(a, distinct[i]), px_parse(a, distinct[j])) == (i == j));
    CHECK(px_equals(px_parse(a, "{\"a\":1.0,\"b\":{\"x\":[],\"y\":0}}"), px_parse(a, "{\"b\":{\"y\":0,\"x\":[]},\"a\":1}")));
}

static void test_parsing(PxArena *a) {
    const char *invalid[] = {"",      " ",     "{",     "[1,]",       "01",       "1 2",     "nul",    "{\"a\"}",
                             "'a'",   "NaN",   "1e999", "\"\\ud800\"", "\"\xff\"", "\"\n\"", "[1] x", "\"\xc0\x80\""};
    for (size_t i = 0; i < COUNT(invalid); i++) CHECK(!px_parse(a, invalid[i]));
    CHECK_JSON(a, px_parse(a, " { \"a\" : [ 1 , true , { } , [ ] ] ,\n\"b\\\\\" : null } "), "{\"a\":[1,true,{},[]],\"b\\\\\":null}");
    CHECK_JSON(a, px_parse(a, "{\"a\":1,\"a\":2}"), "{\"a\":2}");
    CHECK_TEXT(px_parse(a, "\"\\u00e9\\ud83d\\ude00\\/\\\"\"")->as.string, "\xc3\xa9\xf0\x9f\x98\x80/\"");
    CHECK_JSON(a, px_str(a, "<\"\\\n\x01\xff>"), "\"<\\\"\\\\\\n\\u0001\xef\xbf\xbd>\"");

    const char *with_nuls = "{\"k\\u0000x\":\"a\\u0000b\",\"k\":1}";
    CHECK_JSON(a, px_parse(a, with_nuls), with_nuls);
    CHECK(px_get_num(px_parse(a, with_nuls), "k", 0) == 1);
}

static void test_numbers(PxArena *a) {
    const char *same = "[0,-0,-7,1000000,1234567890123,9007199254740992,18446744073709551616,0.1,-2.5,0.000001,1e+21,5e-324]";
    CHECK_JSON(a, px_parse(a, same), same);
    CHECK_JSON(a, px_parse(a, "[1.0,1E2,25e-1]"), "[1,100,2.5]");
    CHECK_JSON(a, px_num(a, NAN), "null");
    CHECK_JSON(a, px_num(a, -INFINITY), "null");
    uint64_t bits = 1;
    for (int i = 0; i < 5000; i++) {
        double number;
        bits = bits * UINT64_C(6364136223846793005) + 1442695040888963407;
        memcpy(&number, &bits, sizeof number);
        if (number >= -DBL_MAX && number <= DBL_MAX)
            CHECK(px_parse(a, px_stringify(a, px_num(a, number)))->as.number == number);
    }
}

int main(void) {
    PxArena arena;
    setlocale(LC_ALL, "");
    px_arena_init(&arena);
    CHECK_TEXT(PRAXO_SDK_VERSION, "0.2.0");
    CHECK_TEXT(PRAXO_SPEC_VERSION, "0.2.0");
    CHECK_TEXT(PRAXO_CORE_VERSION, "0.2.0");
    test_arena();
    test_making_and_reading(&arena);
    test_null_arguments(&arena);
    test_values_built_by_hand(&arena);
    const size_t sizes[] = {10, 127, 128, 129, 1000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        test_objects_changed_by_hand(&arena, sizes[i]);
        test_replacing_through_another_arena(&arena, sizes[i]);
    }
    test_many_large_objects(&arena);
    test_large_documents(&arena);
    test_depth(&arena);
    test_equality(&arena);
    test_parsing(&arena);
    test_numbers(&arena);
    px_arena_free(&arena);
    return 0;
}
