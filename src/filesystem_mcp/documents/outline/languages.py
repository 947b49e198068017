"""What counts as a definition in each language, as tree-sitter queries.

A pattern captures the whole definition under its kind, and its `@name`. Where a name belongs to a type
that is defined elsewhere, that is the `@owner`; a Rust impl has a `@trait_name`. A `@lead` is a comment or
attribute, which joins the definition right below it. If two patterns match a name, the earlier wins.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

LANGUAGE_NAMES = "Python, JavaScript, TypeScript, Go, Rust, Java, C, C++, C#"


@dataclass(frozen=True, slots=True)
class Language:
    module: str
    query: str
    entry_point: str = "language"
    has_preprocessor: bool = False


_PYTHON = """
(class_definition name: (_) @name) @class
(function_definition name: (_) @name) @function
(type_alias_statement left: (_) @name) @type
(module (expression_statement (assignment left: (identifier) @name) @variable))
(comment) @lead
"""

_FUNCTION_VALUE = "[(arrow_function) (function_expression) (generator_function)]"
_ECMASCRIPT = f"""
(class_declaration name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @method
(variable_declarator name: (identifier) @name value: (class)) @class
(variable_declarator name: (identifier) @name value: {_FUNCTION_VALUE}) @function
(assignment_expression left: (_) @name right: (class)) @class
(assignment_expression left: (_) @name right: {_FUNCTION_VALUE}) @function
(pair key: (_) @name value: {_FUNCTION_VALUE}) @method
(export_statement "default" @name value: (class)) @class
(export_statement "default" @name value: {_FUNCTION_VALUE}) @function
(arguments (function_expression name: (_) @name) @function)
(program (_ (variable_declarator name: (identifier) @name) @variable))
(export_statement (_ (variable_declarator name: (identifier) @name) @variable))
(call_expression
  function: (identifier) @_runner (#any-of? @_runner "describe" "it" "test")
  arguments: (arguments . (string) @name {_FUNCTION_VALUE})) @test
[(comment) (decorator)] @lead
"""
_JAVASCRIPT = f"{_ECMASCRIPT} (field_definition property: (_) @name value: {_FUNCTION_VALUE}) @method"
_TYPESCRIPT = f"""{_ECMASCRIPT}
(public_field_definition name: (_) @name value: {_FUNCTION_VALUE}) @method
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @enum
(internal_module name: (_) @name) @namespace
(module name: (_) @name) @module
(function_signature name: (_) @name) @declaration
(method_signature name: (_) @name) @method
(abstract_method_signature name: (_) @name) @method
"""

_GO = """
(function_declaration name: (_) @name) @function
(method_declaration receiver: (_ (parameter_declaration type: (_) @owner)) name: (_) @name) @method
(method_elem name: (_) @name) @method
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(var_spec name: (_) @name) @variable
(const_spec name: (identifier) @name) @variable
(comment) @lead
"""

_RUST = """
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @declaration
(struct_item name: (_) @name) @struct
(enum_item name: (_) @name) @enum
(union_item name: (_) @name) @union
(trait_item name: (_) @name) @trait
(impl_item trait: (_)? @trait_name type: (_) @name) @impl
(mod_item name: (_) @name body: (_)) @module
(type_item name: (_) @name) @type
(macro_definition name: (_) @name) @macro
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
[(line_comment) (block_comment) (attribute_item)] @lead
"""

_JAVA_AND_C_SHARP = """
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(record_declaration name: (_) @name) @record
(method_declaration name: (_) @name) @method
(constructor_declaration name: (_) @name) @constructor
"""
_JAVA = f"""{_JAVA_AND_C_SHARP}
(compact_constructor_declaration name: (_) @name) @constructor
(annotation_type_declaration name: (_) @name) @annotation
(annotation_type_element_declaration name: (_) @name) @method
(field_declaration declarator: (_ name: (_) @name)) @variable
[(line_comment) (block_comment)] @lead
"""
_C_SHARP = f"""{_JAVA_AND_C_SHARP}
(namespace_declaration name: (_) @name) @namespace
(file_scoped_namespace_declaration name: (_) @name) @namespace
(struct_declaration name: (_) @name) @struct
(delegate_declaration name: (_) @name) @delegate
(property_declaration name: (_) @name) @property
(indexer_declaration "this" @name) @property
(event_declaration name: (_) @name) @event
(destructor_declaration name: (_) @name) @destructor
(operator_declaration operator: _ @name) @operator
(conversion_operator_declaration type: (_) @name) @operator
(local_function_statement name: (_) @name) @function
(field_declaration (_ (variable_declarator name: (_) @name))) @variable
[(comment) (documentation_comment)] @lead
"""

_C = """
(function_definition declarator: (_) @name) @function
(struct_specifier name: (_) @name body: (_)) @struct
(union_specifier name: (_) @name body: (_)) @union
(enum_specifier name: (_) @name body: (_)) @enum
(type_definition declarator: (_) @name) @type
(declaration declarator: (init_declarator) @name) @variable
(declaration declarator: (_) @name) @declaration
(preproc_function_def name: (_) @name) @macro
(comment) @lead
"""
_C_PLUS_PLUS = f"""{_C}
(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @namespace
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @concept
(field_declaration declarator: (_) @name) @declaration
"""

_BY_EXTENSION = {
    extension: language
    for extensions, language in {
        "py pyi pyw": Language("tree_sitter_python", _PYTHON),
        "js jsx mjs cjs": Language("tree_sitter_javascript", _JAVASCRIPT),
        "ts mts cts": Language("tree_sitter_typescript", _TYPESCRIPT, "language_typescript"),
        "tsx": Language("tree_sitter_typescript", _TYPESCRIPT, "language_tsx"),
        "go": Language("tree_sitter_go", _GO),
        "rs": Language("tree_sitter_rust", _RUST),
        "java": Language("tree_sitter_java", _JAVA),
        "cs csx": Language("tree_sitter_c_sharp", _C_SHARP),
        "c h": Language("tree_sitter_c", _C, has_preprocessor=True),
        "cc cpp cxx c++ hh hpp hxx h++ inl ipp tpp": Language(
            "tree_sitter_cpp", _C_PLUS_PLUS, has_preprocessor=True
        ),
    }.items()
    for extension in extensions.split()
}

_ONLY_IN_C_PLUS_PLUS = r"(?m)^[ \t]*(?:class \w|namespace\b[\w: ]*(?:\{|\r?$)|template ?<|public:)|\bstd::"


def language_of(extension: str, text: str) -> Language | None:
    if extension == "h" and re.search(_ONLY_IN_C_PLUS_PLUS, text):
        extension = "hpp"
    return _BY_EXTENSION.get(extension)
