"""Each thing is said once. The layers are checked by import-linter."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import diagnostat
from diagnostat.families import known

SOURCE = Path(diagnostat.__file__).parent
NODES = {
    path.relative_to(SOURCE): list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    for path in SOURCE.rglob("*.py")
}
FAMILY_CONSTANTS = {name for name, each in vars(known).items() if isinstance(each, known.Facts)}


def names_a_family(node):
    match node:
        case ast.Constant(value=str(text)):
            return text in known.FAMILIES
        case ast.Name(id=name):
            return name in FAMILY_CONSTANTS
        case ast.Subscript(value=ast.Name(id="FAMILIES")):
            return True
    return False


def test_few_places_outside_the_families_name_one():
    places = {
        f"{path}:{node.lineno}"
        for path, nodes in NODES.items()
        if path.parts[0] != "families"
        for node in filter(names_a_family, nodes)
    }
    assert len(places) <= 25, sorted(places)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those only for types, count too."""
    graph = grimp.build_graph("diagnostat", cache_dir=None)
    imported = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imported).static_order())) == len(imported) > 100


def test_no_two_classes_have_one_name():
    classes = (node for nodes in NODES.values() for node in nodes if isinstance(node, ast.ClassDef))
    assert [
        name for name, count in Counter(each.name for each in classes).items() if count > 1
    ] == []
