import ast
import inspect
from pathlib import Path
from typing import Any

from cairn import _native


def compare(stub: ast.Module | ast.ClassDef, real: Any) -> None:
    declared = {node.name: node for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    public = {name for name in dir(real) if not name.startswith("_")} - {"version"}
    assert public == {name for name in declared if not name.startswith("_")}
    for name in public:
        node, member = declared[name], getattr(real, name)
        if isinstance(node, ast.ClassDef):
            compare(node, member)
        elif getattr(member, "__text_signature__", None):
            assert list(inspect.signature(member).parameters) == [argument.arg for argument in node.args.args]


def test_the_stubs_describe_the_module() -> None:
    compare(ast.parse(Path(_native.__file__).with_name("_native.pyi").read_text()), _native)
