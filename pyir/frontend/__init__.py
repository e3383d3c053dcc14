"""Builders for front ends: assign and read variables, and get SSA form."""

from pyir.frontend._builder import FunctionBuilder, SSABuilder, Variable

__all__ = ["FunctionBuilder", "SSABuilder", "Variable"]
