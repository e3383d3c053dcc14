"""Builders for front ends: assign and read variables, and get SSA form."""

from pyir.frontend.builder import FunctionBuilder, SSABuilder, Variable

__all__ = ["FunctionBuilder", "SSABuilder", "Variable"]
