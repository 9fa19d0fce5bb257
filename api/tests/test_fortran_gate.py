"""The gate, on a small Fortran module that each test changes in one way."""

import unittest

import test_gate

MODULE = """\
!> Shapes.
module praxo_shapes
    implicit none
    private
    public :: box, area, names
    character(4), parameter :: names(2) = ['a, b', 'c ! ']
    type :: box
        integer :: width = 0, height = 0
        integer, private :: uses = 0
    contains
        procedure :: grow => grow_box
    end type
contains
    subroutine grow_box(self, by)
        class(box), intent(inout) :: self
        integer, intent(in) :: by
    end subroutine
    pure integer function area(item)
        type(box), intent(in) :: item
        integer :: local
    end function
end module
"""


class FortranGateTest(unittest.TestCase):
    def setUp(self):
        self.tree = test_gate.GateTest()
        self.addCleanup(self.tree.doCleanups)
        self.tree.setUp()
        self.folder = self.tree.root / "share/praxo/fortran"
        self.folder.mkdir(parents=True)
        self.install()
        (self.tree.root / "api/UNRELEASED").write_text("1.0.0\n")
        self.tree.passes("record")

    def install(self, *changes):
        source = MODULE
        for old, new in changes:
            self.assertIn(old, source)
            source = source.replace(old, new)
        (self.folder / "shapes.f90").write_text(source)

    def test_is_blind_to_comments_layout_and_what_is_private(self):
        self.install(
            ("width = 0, height", "WIDTH=0, & ! why\n height"),
            ("grow_box", "widen"),
            ("uses", "reads"),
            ("integer :: local", "real :: other"),
        )
        (self.folder / "inner.f90").write_text("!> Internal: a helper.\nmodule inner\nend module\n")
        self.tree.passes("check")

    def test_follows_a_name_to_an_internal_module(self):
        self.install(("!> Shapes.", "!> Internal: shapes."), ("module praxo_shapes", "module praxo_inner"))
        (self.folder / "face.f90").write_text(
            "module praxo_shapes\nuse praxo_inner\nprivate\npublic :: box, area, names\n"
            "character(4), parameter :: names(2) = ['a, b', 'c ! ']\nend module\n"
        )
        self.tree.passes("check")

    def test_sees_each_change(self):
        for change in [
            ("width = 0, height = 0", "height = 0, width = 0"),
            ("width = 0", "width = 1"),
            ("by", "amount"),
            ("integer, intent(in) :: by", "real, intent(in) :: by"),
            ("pure ", ""),
            ("'c ! '", "'c ? '"),
            ("box, area", "box"),
        ]:
            with self.subTest(change):
                self.install(change)
                self.tree.fails("check", "fortran.txt")

    def test_a_minor_version_may_add_but_not_break(self):
        self.tree.build(test_gate.NEXT_VERSION)
        self.install(("by", "amount"))
        self.tree.fails("record", "more than additions since 1.0.0")
        self.install(("height = 0", "height = 0, depth = 0"), ("box, area", "box, grow_box, area"))
        self.tree.passes("record")
        self.tree.passes("check")
