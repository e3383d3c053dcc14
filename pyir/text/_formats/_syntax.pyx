"""Reads what an op class says about its text: format, hooks, names and implicit terminator."""

cimport cython

from pyir._storage._interned cimport Type
from pyir._storage._opinfo cimport SINGLE, VARIADIC, OpInfo
from pyir.ir._schema cimport (
    ATTRIBUTE, EDGE, OPERAND, REGION, RESULT, SUCCESSOR, Field, Schema,
)

import warnings

from pyir.errors import DefinitionError
from pyir.ir._enums import KeywordFlag, members_by_keyword
from pyir.ir._shapes import is_self_contained
from pyir.ir.attributes import StringAttr, TypeAttr, UnitAttr
from pyir.ir.dense import DenseArrayAttr
from pyir.ir.ops import Op
from pyir.ir.parametrized import ParametrizedAttr
from pyir.text._formats._tokens import (
    Tokens, field_name, hook_name, hooks_of, is_bare_name, mistake, wants_arguments,
)

cdef dict BRACKETS = {pair: pair.encode() for pair in ("", "()", "[]", "<>", "{}")}

include "_syntax_format.pxi"


@cython.final
cdef class Step:
    """One element of a format."""


@cython.final
cdef class Syntax:
    """The text form of an op class. Making one raises DefinitionError for any mistake in it."""

    def __cinit__(self, cls, Schema schema not None):
        cdef Field field
        self.schema, self.shown = schema, frozenset()
        self.declared = dict.fromkeys(schema.property_names, True)
        for field in schema.fields:
            if field.kind == ATTRIBUTE:
                self.declared[field.property_name] = field.default
        self.typed_fields = fields_of_kind(schema, OPERAND, RESULT)
        dialect, dot, rest = schema.op_name.partition(".")
        self.dialect, self.short_name = dialect + dot, None if "." in rest else rest.encode()
        self.verify_op = None if cls.verify_op is Op.verify_op else cls.verify_op
        read_conventions(self, cls)
        read_syntax(self, cls)
        checks = self.verify_op if self.has_hooks else None, self.fits_syntax
        self.suits_by_shape = all([each is None or is_self_contained(each) for each in checks])
        self.is_self_contained = True
        for step in self.steps or ():
            if (<Step>step).kind == HOOK and not is_self_contained((<Step>step).print_hook):
                self.is_self_contained = False


cdef object setting(Syntax syntax, object cls, str name):
    return None if name in syntax.schema.by_name else getattr(cls, name, None)


cdef int read_conventions(Syntax syntax, object cls) except -1:
    dialect = setting(syntax, cls, "default_dialect")
    if dialect is not None:
        if not isinstance(dialect, str) or not dialect.isidentifier():
            raise DefinitionError(f"`default_dialect` is a dialect's name, unlike {dialect!r}")
        syntax.default_dialect = f"{dialect}."
    terminator = setting(syntax, cls, "implicit_terminator")
    if terminator is not None:
        name = getattr(terminator, "op_name", terminator)
        if type(name) is not str or "." not in name:
            raise DefinitionError(
                f"`implicit_terminator` is an op class or an op's name, unlike {terminator!r}"
            )
        syntax.terminator = name
    names = syntax.result_names = setting(syntax, cls, "result_names")
    if not (names is None or callable(names) or isinstance(names, (str, tuple, list))):
        raise DefinitionError("`result_names` is a str, a sequence of them, or a method")
    names = syntax.argument_names = setting(syntax, cls, "argument_names")
    if not (names is None or callable(names)):
        raise DefinitionError("`argument_names` is a method that takes a region")
    syntax.fits_syntax = setting(syntax, cls, "fits_syntax")
    syntax.finish_parsing = setting(syntax, cls, "finish_parsing")
    return 0


cdef int read_syntax(Syntax syntax, object cls) except -1:
    """Use the format or the hooks, whichever the most derived class has."""
    cdef FormatReader reader
    for base in cls.__mro__:
        own = base.__dict__
        has_hooks = "parse_syntax" in own or "print_syntax" in own
        text = own.get("syntax")
        if has_hooks and text is not None:
            raise DefinitionError("it has both `syntax` and hooks for its whole syntax: keep one")
        if has_hooks:
            syntax.steps, syntax.has_hooks = [hook_step(cls, "syntax", ())], True
            break
        if text is not None:
            reader = FormatReader.__new__(FormatReader)
            reader.read(syntax, cls, Tokens(text))
        if "syntax" in own:
            break
    if syntax.steps is not None and not is_bare_name(syntax.schema.op_name):
        raise DefinitionError("its name needs quotes, so it can have only the generic form")
    return 0


cdef Step hook_step(object cls, str name, tuple arguments):
    cdef Step step = new_step(HOOK, ())
    step.parse_hook, step.print_hook = hooks_of(cls, name, "parser", "self, printer")
    step.parse_arguments = arguments if wants_arguments(step.parse_hook, 2) else ()
    step.print_arguments = arguments if wants_arguments(step.print_hook, 2) else ()
    return step


cdef tuple fields_of_kind(Schema schema, int kind, int other):
    cdef Field field
    return tuple([field for field in schema.fields if field.kind == kind or field.kind == other])


cdef Syntax syntax_of(OpInfo info):
    if info.text_cache is not None or info.schema is None:
        return <Syntax?>info.text_cache if info.text_cache is not None else None
    schema = info.schema
    cdef Syntax syntax = Syntax(info.op_class, schema)
    if info.schema is schema:
        info.text_cache = syntax
    return syntax


cdef Field field_named(Syntax syntax, object name):
    field = syntax.schema.by_name.get(name)
    if field is None:
        known = ", ".join(syntax.schema.by_name)
        raise DefinitionError(f"'{syntax.schema.op_name}' has no field {name!r}: it has {known}")
    return <Field>field


cdef bytes checked_brackets(str brackets):
    if brackets not in BRACKETS:
        raise DefinitionError(f"brackets are '()', '[]', '<>', '{{}}' or '', unlike {brackets!r}")
    return BRACKETS[brackets]
