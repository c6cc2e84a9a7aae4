"""Every public name has its types and its docstring. `make lint` checks their use in examples."""

import ast
import importlib
import inspect
from pathlib import Path

import pytest

import vecberg
from vecberg import _native

PACKAGE = Path(vecberg.__file__).parent
MODULES = ["vecberg", *(f"vecberg.{path.stem}" for path in sorted(PACKAGE.glob("[a-z]*.py")))]
STUB = ast.parse((PACKAGE / "_native.pyi").read_text()).body


def public(names):
    return {name for name in names if not name.startswith("_")}


def members(module):
    """Its public functions and classes, and what those have from this package."""
    for name in getattr(module, "__all__", public(vars(module))):
        value = getattr(module, name)
        if inspect.isfunction(value) or inspect.isclass(value):
            yield name, value
        for owner in getattr(value, "__mro__", []):
            if owner.__module__.startswith("vecberg"):
                for member in public(vars(owner)) - set(inspect.get_annotations(owner)):
                    yield f"{name}.{member}", getattr(owner, member)


@pytest.mark.parametrize("name", MODULES)
def test_every_public_name_has_a_docstring_and_types(name):
    module = importlib.import_module(name)
    assert module.__doc__
    for name, value in members(module):
        assert value.__doc__, name
        assert not value.__doc__.startswith(f"{name}("), f"{name} has only a generated docstring"
        function = getattr(value, "fget", value)
        if inspect.isfunction(function):
            parameters = inspect.signature(function).parameters.keys() - {"self"}
            assert function.__annotations__.keys() == parameters | {"return"}, name


def test_the_package_exports_all_that_it_imports():
    assert (PACKAGE / "py.typed").exists()
    names = {name for name in public(vars(vecberg)) if not inspect.ismodule(vars(vecberg)[name])}
    assert names == set(vecberg.__all__)


def test_the_stub_names_all_that_the_extension_has():
    named = {node.name for node in STUB if hasattr(node, "name")}
    named |= {node.target.id for node in STUB if isinstance(node, ast.AnnAssign)}
    assert named == public(vars(_native))


@pytest.mark.parametrize(
    "node", [n for n in STUB if isinstance(n, ast.ClassDef)], ids=lambda n: n.name
)
def test_the_stub_has_the_signatures_and_docstrings_of_the_extension(node):
    real = vars(getattr(_native, node.name))
    stubs = {method.name: method for method in node.body}
    assert public(stubs) == public(real)
    for name in public(real):
        assert ast.get_docstring(stubs[name]) == real[name].__doc__
        if callable(real[name]):
            arguments = stubs[name].args
            for argument in arguments.args + arguments.kwonlyargs:
                argument.annotation = None
            signature = str(inspect.signature(real[name])).replace(", /", "")
            assert f"({ast.unparse(arguments)})" == signature
