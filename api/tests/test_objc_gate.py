"""The gate, on a small Objective-C header that each test changes in one way."""

import unittest

import test_gate

HEADER = """\
#import <Foundation/Foundation.h>
typedef NS_ENUM(NSInteger, PXRKind) { PXRKindA = 1, PXRKindB = 2, };
typedef void (^PXRSink)(NSString *event); /* Takes events. */
NSString *_Nullable PXRName(NSInteger index);
"""


class ObjectiveCGateTest(unittest.TestCase):
    def setUp(self):
        self.tree = test_gate.GateTest()
        self.addCleanup(self.tree.doCleanups)
        self.tree.setUp()
        self.header = self.tree.root / "share/praxo/objc/PraxoCore.h"
        self.header.parent.mkdir(parents=True)
        self.header.write_text(HEADER)
        (self.tree.root / "api/UNRELEASED").write_text("1.0.0\n")
        self.tree.passes("record")

    def test_is_blind_to_comments_and_layout(self):
        self.header.write_text(HEADER.replace("Takes", "Gets;").replace(" *", "\n* ").replace("\n* /", " */"))
        self.tree.passes("check")

    def test_sees_each_change(self):
        for old, new in [("= 2", "= 3"), ("void (", "BOOL ("), ("_Nullable ", ""), ("NSInteger index", "int index")]:
            with self.subTest(old):
                self.header.write_text(HEADER.replace(old, new))
                self.tree.fails("check", "objc.txt")
