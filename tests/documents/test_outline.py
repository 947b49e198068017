import pytest

from filesystem_mcp.documents.outline import find_symbol, source_outline
from tests.documents.samples import refusal

PYTHON = """\
LIMIT = 1  # not about Cart
class Cart:
    # Attached.
    @property
    async def total(self):
        def add(): pass

def total(): pass
RATES = {
}
"""
TYPESCRIPT = """\
/** Attached. */
@sealed
export class Cart<T> {
  @logged()
  total(): number { return 1 }
  clear = () => {}
}
interface Item { price(): number }
export const View = () =>
  <div />
namespace Shop { enum Size {} }
"""
JAVASCRIPT = """\
export default function () {}
const api = {
  get() {}, put: () => <a />,
}
Cart.prototype.add = function () {}
describe("the cart", () => { it("adds", () => {}) })
class Cart { #clear = () => {} }
"""
GO = """\
package shop
// Cart is attached.
type Cart[T any] struct{}

// Total too.
func (c *Cart[T]) Total() int {
}
type Priced interface { Price() int }
"""
RUST = """\
/// Attached.
#[derive(Debug)]
struct Cart<T>(T);
impl<T> Display for Cart<T> {
    fn fmt(&self) {}
}
impl Cart<u8> { fn new() {} }
mod tests { macro_rules! check { () => {} } }
"""
JAVA = """\
class Cart {
  /** Attached. */
  @Override
  int total() { return 1; }
  Cart() {}
  record Item(int price) {}
}
"""
C = """\
/* Attached. */
static char *
name(int id) { int local(void); }
struct cart { int (*total)(void); };
int *count(void), size;
int (*handler)(void);
typedef int (*callback)(int);
#define TWICE(x) (2 * (x))
"""
C_PLUS_PLUS = """\
namespace shop {
template <class T>
class Cart {
  int &total() const;
  ~Cart() {}
  int size;
};
template <class T>
int &Cart<T>::total() const {}
bool operator<(A a, B b) {}
}
"""
C_SHARP = """\
namespace Acme.Shop;
/// <summary>Attached.</summary>
[Serializable]
class Cart {
  public int Total { get; }
  void Add<T>(T item) {}
}
"""
MARKDOWN = """\
---
title: x
---
# Guide 1.0
```sh
# a comment
```
Setting `up`
---
# End
"""

EXPECTED = {
    "a.py": (
        PYTHON,
        "class Cart 2-6; >method total 3-6; >>function add 6-6; function total 8-8; variable RATES 9-10",
    ),
    "a.tsx": (
        TYPESCRIPT,
        "class Cart 1-7; >method total 4-5; >method clear 6-6; interface Item 8-8; >method price 8-8; "
        "function View 9-10; namespace Shop 11-11; >enum Size 11-11",
    ),
    "a.ts": ("type Id = string\nconst id = <T>(x: T) => x\n", "type Id 1-1; function id 2-2"),
    "a.JSX": (
        JAVASCRIPT,
        "function default 1-1; variable api 2-4; >method get 3-3; >method put 3-3; "
        "function Cart.prototype.add 5-5; test the cart 6-6; >test adds 6-6; "
        "class Cart 7-7; >method #clear 7-7",
    ),
    "a.go": (GO, "struct Cart 2-3; method Cart.Total 5-7; interface Priced 8-8; >method Price 8-8"),
    "a.rs": (
        RUST,
        "struct Cart 1-3; impl Display for Cart 4-6; >method fmt 5-5; impl Cart 7-7; >method new 7-7; "
        "module tests 8-8; >macro check 8-8",
    ),
    "a.java": (JAVA, "class Cart 1-7; >method total 2-4; >constructor Cart 5-5; >record Item 6-6"),
    "a.c": (
        C,
        "function name 1-3; struct cart 4-4; declaration count 5-5; type callback 7-7; macro TWICE 8-8",
    ),
    "a.h": (
        C_PLUS_PLUS,
        "namespace shop 1-11; >class Cart 2-7; >>declaration total 4-4; >>method ~Cart 5-5; "
        ">function Cart::total 8-9; >function operator< 10-10",
    ),
    "a.cs": (C_SHARP, "namespace Acme.Shop 1-7; >class Cart 2-7; >>property Total 5-5; >>method Add 6-6"),
    "a.md": (MARKDOWN, "heading Guide 1.0 4-9; >heading Setting `up` 8-9; heading End 10-10"),
}


def summary(outline):
    return "; ".join(f"{'>' * d.depth}{d.kind} {d.name} {d.start_line}-{d.end_line}" for d in outline)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", EXPECTED)
def test_definitions_and_their_lines(name, line_end):
    text, expected = EXPECTED[name]
    assert summary(source_outline(name, text.replace("\n", line_end))) == expected


@pytest.mark.parametrize(
    ("name", "symbol", "lines"),
    [
        ("a.py", "total", [3, 8]),
        ("a.py", "Cart.total", [3]),
        ("a.py", "cart::TOTAL()", [3]),
        ("a.go", "Total", [5]),
        ("a.rs", "Cart::fmt", [5]),
        ("a.h", "Cart.total", [4, 8]),
        ("a.cs", "Shop.Cart.Add", [6]),
        ("a.JSX", "Cart.add", [5]),
        ("a.JSX", "Cart.#clear", [7]),
        ("a.md", "## setting UP", [8]),
        ("a.md", "guide 1.0", [4]),
    ],
)
def test_symbols_are_found(name, symbol, lines):
    found = find_symbol(source_outline(name, EXPECTED[name][0]), symbol)
    assert [definition.start_line for definition in found] == lines


@pytest.mark.parametrize("symbol", ["totl", "Basket.total"])
def test_a_missing_symbol_suggests_the_nearest(symbol):
    assert "nearest names are 'total'" in refusal(find_symbol, source_outline("a.py", PYTHON), symbol)


def test_other_languages_are_refused():
    assert "only for Python" in refusal(source_outline, "a.rb", "def x; end")


def test_a_syntax_error_or_a_stray_byte_costs_only_its_own_lines():
    outline = source_outline("a.py", "x = '\udcff'\ny = = 1\n\ndef after():\n    pass\n")
    assert summary(outline) == "function after 4-5"


def test_deep_nesting_is_no_obstacle():
    text = f"x = {'[' * 3000}{']' * 3000}\nfunction after() {{}}\n"
    assert summary(source_outline("a.js", text)) == "function after 2-2"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.c",
            "SYSCALL(open, int, fd)\n{\n\tfor_each(item) {\n\t}\n}\n\n"
            "/* Attached. */\n"
            "static __printf(1, 2) void __init say(char __user *text)\n\t__holds(lock)\n{\n}\n",
            "function SYSCALL(open, int, fd) 1-5; function say 7-11",
        ),
        (
            "a.hpp",
            "namespace shop SHOP_VISIBILITY(default)\n{\n  int size() { = }\n}\n",
            "namespace shop 1-4; >function size 3-3",
        ),
        (
            "a.cpp",
            "class SHOP_API Cart : public Base {\n  Q_OBJECT\npublic slots:\n  void add();\n};\n"
            "TEST(Cart, Adds) {}\n",
            "class Cart 1-5; >declaration add 4-4; function TEST(Cart, Adds) 6-6",
        ),
    ],
)
def test_macros_neither_hide_definitions_nor_pose_as_them(name, text, expected):
    assert summary(source_outline(name, text)) == expected


def test_a_comment_belongs_to_one_definition():
    text = "def a():\n    pass\n    # Of a.\n# Of b.\ndef b(): pass\n"
    assert summary(source_outline("a.py", text)) == "function a 1-3; function b 4-5"


def test_an_arrow_does_not_close_type_arguments():
    text = "impl Job for Box<dyn Fn() -> Vec<u8>> {}\n"
    assert summary(source_outline("a.rs", text)) == "impl Job for Box 1-1"
