"""User code that pyir calls back, and that does anything at all when it is called."""

import contextlib
import contextvars

import pyir
from pyir import Edge, Listener, Op, Type, Value, ir
from pyir._storage._interrupts import reset_context_variable, set_context_variable
from pyir.rewrite import RewritePattern


class MeddlerError(Exception):
    """What a callback raises."""


class Shifty:
    """Passes for a number, a sequence or a key, and meddles whenever it is asked."""

    def __init__(self, world, items):
        self._world, self._items = world, items

    def __index__(self):
        self._world.meddle()
        return self._world.random.choice([0, 1, -1, 2])

    def __iter__(self):
        for item in self._items:
            yield item
            self._world.meddle(item)

    def __len__(self):
        return abs(self.__index__())

    def __hash__(self):
        return self.__index__()

    def __eq__(self, other):
        return bool(self.__index__())

    def __repr__(self):
        return f"shifty {self.__index__()}"


class Garbage:
    """Meddles when the collector finds it."""

    def __init__(self, world):
        self._world, self._cycle = world, self

    def __del__(self):
        with contextlib.suppress(MeddlerError):
            self._world.meddle()


def new_listener(world):
    def notify(self, *details):
        world.meddle(*details)

    events = [name for name in vars(Listener) if name.startswith("notify_")]
    return type("Meddling", (Listener,), dict.fromkeys(events, notify))()


class MeddlingPattern(RewritePattern):
    def __init__(self, world, root):
        self._world, self.root = world, root

    def match_and_rewrite(self, op, rewriter):
        return self._world.answer("Value | Operation | Sequence[Value] | None", op, rewriter)


# The world that op classes call back into. They outlive it, in pyir's registry.
current = []


def _meddle(*details):
    for world in current:
        world.meddle(*details)


def _answer(annotation, *details):
    return current[0].answer(annotation, *details) if current else None


def _accepts(subject):
    _meddle(subject)
    return True


def _effects(op):
    _meddle(op)
    return ir.Effect.NONE


class Wrapper(ir.ParametrizedType, name="fuzz.wrapper"):
    content: Type

    def verify(self):
        _meddle()

    def print_parameters(self):
        _meddle()
        return [self.content]

    @classmethod
    def parse_parameters(cls, reader):
        _meddle(reader)
        return cls(reader.type())


class Probe(Op, name="fuzz.probe", traits=[ir.NoTerminator]):
    """Lends its parser or printer to whatever function is waiting for one."""

    x: Value | None = None
    value: int = 0
    body = ir.region()
    _waiting = contextvars.ContextVar("waiting")

    @classmethod
    def parse_syntax(cls, parser):
        cls._waiting.get(id)(parser)

    def print_syntax(self, printer):
        self._waiting.get(id)(printer)


def inside_hook(is_printer, text, function):
    """Call `function` with a printer, or with a parser that is about to read `text`."""
    calls = [function]  # once: a hook that rewinds the text would be reached for ever
    # A plain `set` among finalizers that use pyir would corrupt the heap of CPython 3.11.
    token = set_context_variable(Probe._waiting, lambda lent: calls.pop()(lent))
    try:
        if is_printer:
            return str(pyir.parse('"fuzz.probe"() ({}) : () -> ()'))
        return pyir.parse(f"fuzz.probe {text}")
    finally:
        reset_context_variable(Probe._waiting, token)


def define_ops(random):
    """Define the `fuzz` ops, again, and each time with other traits and fields."""
    chosen = [
        ir.Commutative,
        ir.IsolatedFromAbove,
        ir.GraphRegion,
        ir.NoTerminator,
        ir.RecursiveEffects,
        ir.EffectsFrom(_effects),
        ir.SpeculatableIf(_accepts),
    ]

    class Hooked(Op, name="fuzz.hooked", traits=random.sample(chosen, random.randrange(5))):
        x: Value = ir.operand(_accepts)
        result = ir.result(like="x", transform=lambda type: _accepts(type) and type)
        body = ir.region(lambda op: _accepts(op) and [])

        def verify_op(self):
            _meddle(self)

        def fold(self):
            return _answer("Value | int | None", self)

        def interpret(self, *arguments):
            return _answer("int", self, *arguments) or 0

        def result_names(self):
            return _answer("str | None", self)

        @classmethod
        def parse_syntax(cls, parser):
            _meddle(parser)
            parser.set("x", parser.value(), ir.i32)
            yield parser.region("body")
            _meddle(parser)

        def print_syntax(self, printer):
            _meddle(self, printer)
            printer.write(" ", self.x, " ")
            yield printer.region(self.body)
            _meddle(self, printer)

    class Branch(Op, name="fuzz.branch", traits=[ir.Terminator, ir.ForwardsOnly(_accepts)]):
        if random.random() < 0.3:
            flag: Value
        first: Edge = ir.edge(produced=random.choice([0, 0, 1]))
        if random.random() < 0.7:
            second: Edge

    return Hooked, Branch
