"""Finds, by static analysis, the module-level names that are compiled into kernels."""

import ast
from collections import defaultdict

KERNEL_DECORATORS = {"kernel", "inline_kernel", "intrinsic"}


def parse_modules(package):
    """Return the path relative to `package` and the syntax tree of each module, by dotted name."""
    modules = {}
    for path in package.rglob("*.py"):
        relative_path = path.relative_to(package)
        name = ".".join([package.name, *relative_path.with_suffix("").parts])
        tree = ast.parse(path.read_bytes())
        modules[name.removesuffix(".__init__")] = relative_path.as_posix(), tree
    return modules


def find_bindings(tree):
    """Return each top-level name's defining statement or, if it is imported, its dotted name."""
    bindings = {}
    for statement in tree.body:
        match statement:
            case ast.ImportFrom(module=module, names=aliases):
                for alias in aliases:
                    bindings[alias.asname or alias.name] = f"{module}.{alias.name}"
            case ast.Import(names=aliases):
                for alias in aliases:
                    bindings[alias.asname or alias.name] = alias.name
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                bindings[name] = statement
            case _:
                bindings |= dict.fromkeys(find_assigned_names(statement), statement)
    return bindings


def find_assigned_names(statement):
    names = set()
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
    return names


def iter_references(roots, local_names):
    """Yield each global name in `roots`, and each `name.attribute`, as (name, attribute)."""
    for root in roots:
        for node in ast.walk(root):
            match node:
                case ast.Attribute(value=ast.Name(id=name)) if name not in local_names:
                    yield name, node.attr
                case ast.Name(id=name) if name not in local_names:
                    yield name, None


def iter_value_references(statement):
    """Yield the references that determine the value of a definition. Annotations do not."""
    match statement:
        case ast.FunctionDef():
            roots = [*statement.body, *statement.args.defaults]
        case ast.ClassDef():
            roots = []
        case ast.AnnAssign():
            roots = [statement.value] if statement.value else []
        case _:
            roots = [statement]
    return iter_references(roots, find_assigned_names(statement))


def is_kernel(statement):
    return isinstance(statement, ast.FunctionDef) and any(
        ast.unparse(decorator).rpartition(".")[2] in KERNEL_DECORATORS
        for decorator in statement.decorator_list
    )


def find_kernel_dependencies(package):
    """Return the names that kernels use directly or indirectly, by the path of their module.

    Parameter classes are included, because the field order of a `NamedTuple` is compiled in.
    """
    modules = parse_modules(package)
    bindings = {module: find_bindings(tree) for module, (_, tree) in modules.items()}
    dependencies = defaultdict(set)

    def visit(module, name, attribute=None, *, classes_only=False):
        binding = bindings.get(module, {}).get(name)
        if isinstance(binding, str):
            if binding in modules:
                visit(binding, attribute, classes_only=classes_only)
            else:
                source_module, _, source_name = binding.rpartition(".")
                visit(source_module, source_name, classes_only=classes_only)
            return
        if binding is None or (classes_only and not isinstance(binding, ast.ClassDef)):
            return
        path, _ = modules[module]
        if name not in dependencies[path]:
            dependencies[path].add(name)
            for reference in iter_value_references(binding):
                visit(module, *reference)

    for module, (_, tree) in modules.items():
        for function in filter(is_kernel, tree.body):
            visit(module, function.name)
            for reference in iter_references([function.args], local_names=()):
                visit(module, *reference, classes_only=True)
    return dict(dependencies)
