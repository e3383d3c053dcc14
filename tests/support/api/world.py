"""The objects that a program holds, and the steps that it takes with them."""

import contextlib
import contextvars
import copy
import gc
import pickle
import sys
import threading
import warnings
from random import Random

import pyir
from pyir import Attribute, Block, Edge, InsertionPoint, Op, Operation, Region, Type, Value, ir
from pyir._core import live_node_count
from pyir._storage._handles import AttributeMap, View
from pyir._storage._interrupts import copy_context
from pyir._storage._opinfo import op_info
from pyir.ir._dialect import _deferred_ops, _dialects, _offers
from pyir.ir._schema import Field
from pyir.ir.traits import _token_types
from pyir.rewrite._patterns import _canonicalizations
from support.api import catalogue, invariants, meddlers, samples
from support.api.arguments import Arguments

# These are never the caller's fault.
FAULTS = (SystemError, AssertionError, NameError, RecursionError)
# A call that ends in one of these has not got past its arguments.
MISMATCHES = (TypeError, AttributeError)
# These work in many edits, so an error may leave some of them made.
STEPWISE = (
    "pyir.passes",
    "pyir._rewriter._pass",
    "pyir._region_passes",
    "pyir.rewrite._driver",
    "pyir.frontend",
)
HOOK_ARGUMENTS = (pyir.text.OpPrinter, *pyir.text.OpParser.__mro__[:2])
MOST_HELD = 40

INTERNED = [*map(pyir.parse_type, samples.TYPES), *map(pyir.parse_attribute, samples.ATTRIBUTES)]
INTERNED += [ir.AffineExpr.dim(0), ir.AffineExpr.symbol(0) * 2, ir.AffineExpr.constant(3)]
EDITS = [
    entry
    for entry in catalogue.ENTRIES
    if entry.module in ("pyir._storage._handles", "pyir._rewriter._rewriter")
    and entry.action != "get"
]
HABITS = [repr, str, hash, bool, list, copy.copy, copy.deepcopy]
HABITS.append(lambda subject: pickle.loads(pickle.dumps(subject)))


class World:
    """Close it, and it checks that nothing went wrong unseen and that no node is left."""

    def __init__(self):
        self.random = Random(0)
        self.held, self.focus, self.faults = [], [], []
        self.reached = set()
        self.context = contextvars.Context()
        self.meddles_left = self.meddles_done = self.depth = 0
        self.op_classes = meddlers.define_ops(self.random)
        self._registries = [
            (registry, registry.copy())
            for registry in (_token_types, _canonicalizations, _dialects, _offers, _deferred_ops)
        ]
        gc.collect()
        self._node_count = live_node_count()
        self._unraisable_hook = sys.unraisablehook
        sys.unraisablehook = lambda event: self.faults.append(event.exc_value)
        meddlers.current.append(self)

    def close(self):
        meddlers.current.clear()
        self.held, self.focus, self.context = [], [], None
        for registry, contents in self._registries:
            registry.clear()
            registry.update(contents)
        gc.collect()
        sys.unraisablehook = self._unraisable_hook
        self._raise_faults()
        assert live_node_count() == self._node_count

    def _raise_faults(self):
        if self.faults:
            raise self.faults.pop(0)

    # Steps

    def step(self, seed, action, *details, meddles=0):
        """Take a step in which callbacks may meddle so many times, and check the IR."""
        self.random.seed(seed)
        with warnings.catch_warnings(action="ignore"):
            while not (ops := self._ops_of_some_tree()):
                contextvars.Context().run(self.add_module)
            self.focus = [self.random.choice(ops)]
            del ops
            self.meddles_left = meddles
            try:
                self.context.run(self.attempt, action, self, *details)
            finally:
                self.meddles_left, self.focus = 0, []
        self._raise_faults()
        for root in invariants.roots_of(self.held):
            invariants.check_links(root, checks_order=seed % 4 == 0)

    def _ops_of_some_tree(self):
        roots = invariants.roots_of(self.held)
        ops = list(self.random.choice(roots).walk()) if roots else []
        return ops if len(ops) > 3 or self.random.random() < 0.3 else []

    def add_module(self):
        self.attempt(pyir.parse, samples.module_text(self.random), verify=False)

    def use(self, entry, wrongness):
        """Use an entry of the catalogue, and check that a refusal has changed nothing.

        With `wrongness` None, first give each parameter in turn each kind of wrong argument.
        """
        if entry.owner in HOOK_ARGUMENTS and not any(
            isinstance(item, entry.owner) for item in self.focus
        ):
            return self._use_inside_hook(entry, wrongness)
        arguments = Arguments(self, entry.module, wrongness or 0, gives_all=wrongness is None)
        function, positional, keywords = self._prepare(entry, arguments)
        if wrongness is None:
            for spoiled in self._spoil_each(entry, positional, keywords):
                self._call(entry, arguments, function, *spoiled)
        if self._call(entry, arguments, function, positional, keywords) not in MISMATCHES:
            self.reached.add(entry)

    def _spoil_each(self, entry, positional, keywords):
        wrong = [
            *samples.junk(),
            *_stale_handles(),
            ir.i32,
            ir.UnitAttr(),
            meddlers.Shifty(self, []),
        ]
        wrong += [[item] for item in wrong[-8:]]
        for item in wrong:
            for at in range(2 if entry.action in ("get", "set") else 0, len(positional)):
                yield [*positional[:at], item, *positional[at + 1 :]], keywords
            for name in keywords:
                yield positional, {**keywords, name: item}

    def _call(self, entry, arguments, function, positional, keywords):
        watches = not self.depth and not entry.module.startswith(STEPWISE)
        before = self._pictures(arguments.made) if watches else None
        meddles = self.meddles_done
        error = self.attempt(function, *positional, **keywords)
        if error and watches and meddles == self.meddles_done:
            after = self._pictures(arguments.made)
            assert after == before or meddles != self.meddles_done, f"{entry} raised {error}"
        return error

    def _use_inside_hook(self, entry, wrongness):
        def use(lent):
            self.focus.append(lent)
            self.use(entry, wrongness)

        text = self.random.choice(samples.FRAGMENTS)
        self.attempt(meddlers.inside_hook, entry.owner is pyir.text.OpPrinter, text, use)

    def _pictures(self, more):
        left, self.meddles_left = self.meddles_left, 0
        try:
            return [*map(invariants.picture_of, invariants.roots_of([*self.held, *more]))]
        except Exception as error:
            raise AssertionError("IR cannot be printed in generic form") from error
        finally:
            self.meddles_left = left

    def _prepare(self, entry, arguments):
        if entry.action == "call" and isinstance(entry.target, type):
            return self._prepare_construction(entry.target, arguments)
        owner, name = entry.owner, entry.name
        if entry.action == "call":
            overloads = catalogue.signatures(entry.module, None, name)
            return entry.target, *arguments.for_overloads(overloads, False)
        is_static = isinstance(entry.target, staticmethod)
        subject = owner if is_static else self.instance(owner)
        arguments.made.append(subject)
        if entry.action == "get":
            return getattr, [subject, name], {}
        if isinstance(entry.target, Field):
            return setattr, [subject, name, arguments.for_field(entry.target)], {}
        if entry.action == "set":
            overloads = catalogue.signatures(entry.module, owner, name, "setter")
            return setattr, [subject, name, *arguments.for_overloads(overloads, True)[0]], {}
        overloads = catalogue.signatures(entry.module, owner, name)
        return getattr(subject, name), *arguments.for_overloads(overloads, not is_static)

    def _prepare_construction(self, cls, arguments):
        if not issubclass(cls, Op) or "__init__" in vars(cls) or cls._definition is None:
            arguments.module, overloads = catalogue.constructor_signatures(cls)
            positional, keywords = arguments.for_overloads(overloads, True)
        else:
            fields = [field for field in cls._definition[1].fields if arguments.includes(0.8)]
            positional, keywords = [], {field.name: arguments.for_field(field) for field in fields}
        if not issubclass(cls, Op):
            return cls, positional, keywords
        point = self.instance(InsertionPoint)

        def build(*positional, **keywords):
            with point:
                return cls(*positional, **keywords)

        return build, positional, keywords

    def attempt(self, function, /, *positional, **keywords):
        """Call a function and hold its result. Return the class of what it raised, or None."""
        try:
            self.hold(function(*positional, **keywords))
        except FAULTS as fault:
            self.faults.append(fault)
            return type(fault)
        except Exception as error:
            return type(error)
        return None

    def hold(self, result):
        for item in result[:3] if type(result) in (list, tuple) else [result]:
            if type(item).__module__.startswith(("pyir", "support")) and not _is_huge(item):
                self.held.append(item)
        while len(self.held) > MOST_HELD:
            self.drop()

    def drop(self):
        with contextlib.suppress(IndexError, ValueError):  # another thread may drop too
            del self.held[self.random.randrange(len(self.held))]

    def leave_contexts(self):
        self.context = contextvars.Context()

    def redefine_ops(self):
        self.op_classes = meddlers.define_ops(self.random)

    def indulge_habit(self):
        self.attempt(self.random.choice(HABITS), self.anything())

    def use_any(self, entries=EDITS, wrongness=0.05):
        self.use(self.random.choice(entries), wrongness)

    def transform(self):
        """Do something to a whole tree, with a listener and patterns that may meddle."""
        make = Arguments(self, "pyir", 0).make
        root = self.instance(Operation)
        while root.parent_op is not None and self.random.random() < 0.9:
            root = root.parent_op
        listener, patterns = make("Listener | None"), make("list[RewritePattern]")
        passes = pyir.passes
        ways = [
            lambda: passes.CSE().run(root, listener),
            lambda: passes.SimplifyRegions().run(root, listener),
            lambda: passes.Canonicalize(patterns, max_num_rewrites=50).run(root, listener),
            lambda: pyir.rewrite.apply_patterns_greedily(
                root, patterns, listener=listener, max_num_rewrites=50
            ),
            lambda: [self.meddle(item) for item in root.walk(post_order=make("bool"))],
            root.verify,
            root.to_text,
        ]
        self.attempt(self.random.choice(ways))

    def bypass_constructor(self, cls):
        """Get an instance in one of the ways that Python offers besides calling the class."""
        other = self.random.choice([type(self.anything()), *catalogue.CLASSES.values()])
        arguments = Arguments(self, "pyir", 0)
        arguments.module, overloads = catalogue.constructor_signatures(cls)

        def construct(function, *first):
            positional, keywords = arguments.for_overloads(overloads, True)
            return function(*first, *positional, **keywords)

        def derive(*bases):
            return type(cls)("Derived", bases, {"__slots__": (), "__module__": __name__})

        def recast():
            subject = self.instance(cls)
            subject.__class__ = other
            return subject

        ways = [
            lambda: cls.__new__(cls),
            lambda: construct(cls.__new__, other),
            lambda: construct(derive(cls)),
            lambda: construct(derive(cls, other)),
            lambda: construct(self.instance(cls).__init__),
            recast,
        ]
        self.attempt(self.random.choice(ways))
        subject = self.held[-1] if self.held else None
        self.focus.append(subject)
        members = catalogue.entries_of(type(subject))
        for entry in self.random.sample(members, min(len(members), 4)):
            self.attempt(self.use, entry, 0)
        self.attempt(self.random.choice(HABITS), subject)

    def among_finalizers(self, action, *details):
        """Take an action while nearly every allocation runs a finalizer that meddles."""

        def litter(phase, _):
            if phase == "stop" and self.random.random() < 0.1:
                meddlers.Garbage(self)

        thresholds = gc.get_threshold()
        self.depth += 1
        gc.callbacks.append(litter)
        gc.set_threshold(1, 10, 1 << 30)
        try:
            action(self, *details)
        finally:
            gc.set_threshold(*thresholds)
            gc.callbacks.remove(litter)
            self.depth -= 1

    def use_in_threads(self, entries):
        """Use each entry in a thread of its own, all at once."""
        interval = sys.getswitchinterval()
        self.depth += 1
        sys.setswitchinterval(1e-6)
        try:
            _run_threads(
                [lambda entry=entry: self.attempt(self.use, entry, 0) for entry in entries]
            )
        finally:
            sys.setswitchinterval(interval)
            self.depth -= 1

    # Callbacks

    def meddle(self, *details):
        """What a callback does with its arguments: nothing, or something unwelcome."""
        if self.meddles_left <= 0 or self.depth > 3 or self.random.random() < 0.6:
            return
        self.meddles_left -= 1
        self.meddles_done += 1
        if self.random.random() < 0.1:
            raise meddlers.MeddlerError
        focus, self.focus = self.focus, [*self.focus, *details]
        related = [entry for detail in details for entry in catalogue.entries_of(type(detail))]
        deeds = [
            *[self.use_any] * 3,
            *[self._erase_nearby] * 2,
            lambda: self.use_any(related or EDITS),
            lambda: self.use_any(related or catalogue.ENTRIES),
            self.transform,
            lambda: _run_threads([lambda: self.attempt(self.use_any)]),
            lambda: self.hold(details),
            self.held.clear,
            self.redefine_ops,
        ]
        self.depth += 1
        try:
            self.attempt(self.random.choice(deeds))
        finally:
            self.depth, self.focus = self.depth - 1, focus

    def _erase_nearby(self):
        victim = self.instance(Operation)
        for _ in range(self.random.randrange(3)):
            victim = victim.parent_op or victim
        victim.detach() if self.random.random() < 0.3 else victim.erase()

    def answer(self, annotation, *details, module="pyir"):
        """Meddle, and then give a callback's result. It is None once the meddling is used up."""
        self.meddle(*details)
        if self.meddles_left <= 0 or self.random.random() < 0.5:
            return None
        self.meddles_left -= 1
        self.meddles_done += 1
        return Arguments(self, module, 0.1).make(annotation)

    # Finding objects

    def anything(self):
        if self.held and self.random.random() < 0.6:
            return self.random.choice(self.held)
        return self.instance(self.random.choice([Operation, Value, Block, Region, Type, Attribute]))

    def instance(self, cls):
        """An object of a class: often one near the focus, else one that is held or a new one."""
        for pool, chance in ((self.focus[1:], 0.7), (self.held, 0.2 if cls in PARTS else 0.5)):
            known = [item for item in pool if isinstance(item, cls)]
            if known and (self.random.random() < chance or issubclass(cls, HOOK_ARGUMENTS)):
                return self.random.choice(known)
        found = [item for item in INTERNED if isinstance(item, cls)]
        found = found or [item for item in self._nearby(cls) if isinstance(item, cls)]
        return self.random.choice(found) if found else self._new(cls)

    def _nearby(self, cls):
        parts = next((parts for kind, parts in PARTS.items() if issubclass(cls, kind)), None)
        centre = self.random.choice(self.focus or [None])
        root = invariants.root_of(centre)
        if parts is None or root is None:
            return []
        if isinstance(centre, Operation) and self.random.random() < 0.6:
            root = centre.parent_op or root
        return [part for op in root.walk() for part in parts(op)]

    def _new(self, cls):
        if issubclass(cls, Operation):
            return self._malformed(cls)
        if cls in SOURCES:
            return SOURCES[cls](self)
        kinds = [kind for kind in catalogue.CLASSES.values() if issubclass(kind, cls)]
        kind = self.random.choice(kinds or [cls])
        function, *rest = self._prepare_construction(kind, Arguments(self, kind.__module__, 0))
        return function(*rest[0], **rest[1])

    def _malformed(self, cls):
        """An op of a class, with whatever operands, results and regions."""
        named = [member for _, member in catalogue.PUBLIC if hasattr(member, "op_name")]
        name = self.random.choice([kind for kind in named if issubclass(kind, cls)]).op_name
        count, make = self.random.randrange, Arguments(self, "pyir", 0).make
        return Operation.create(
            name,
            make("Sequence[Value]") if invariants.root_of(next(iter(self.focus), None)) else (),
            make("Sequence[Type]"),
            properties={key: make("Attribute") for key in op_info(name).schema.property_names},
            regions=count(3),
        )


def _stale_handles():
    """Handles to what is erased, and a value and an op of another tree."""
    gone = Operation.create("fuzz.end", [], [ir.i32], regions=1)
    handles = [gone, gone.result, gone.regions[0], gone.regions[0].add_block()]
    gone.erase()
    return [*handles, Block([ir.i32]).arguments[0], Operation.create("fuzz.end")]


def _is_huge(item):
    """Whether a type has a size that, asked for in full, would fill the machine's memory."""
    shape = getattr(item, "_parameters", ())[:1] if isinstance(item, Type) else ()
    return any(type(size) is int and size > 99 for part in shape for size in _flat(part))


def _flat(part):
    return part if type(part) is tuple else [part]


_has_threads = threading.Lock()


def _run_threads(tasks):
    """Not from within: a finalizer that started a thread inside `threading` could deadlock it."""
    if not _has_threads.acquire(blocking=False):
        return
    try:
        threads = [threading.Thread(target=copy_context().run, args=[task]) for task in tasks]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        _has_threads.release()


def _blocks(op):
    return [block for region in op.regions for block in region.blocks]


def _values(op):
    return [*op.results, *(argument for block in _blocks(op) for argument in block.arguments)]


def _views(op):
    lists = [op.operands, op.results, op.successors, op.edges, op.regions]
    lists += [region.blocks for region in op.regions]
    return lists + [view for block in _blocks(op) for view in (block.operations, block.arguments)]


# The objects of each class that belong to an op.
PARTS = {
    Operation: lambda op: [op],
    Value: _values,
    Block: _blocks,
    Region: lambda op: op.regions,
    Edge: lambda op: [*op.edges, *(block(*block.arguments) for block in _blocks(op))],
    ir.OpOperand: lambda op: [use for value in op.results for use in value.uses],
    View: _views,
    AttributeMap: lambda op: [op.properties, op.attributes],
    InsertionPoint: lambda op: map(InsertionPoint, _blocks(op) + [op] * bool(op.parent_block)),
}


def _entered_builder(world):
    return pyir.frontend.SSABuilder(world.instance(Region)).__enter__()


def _buffer(world):
    return pyir.interpreter.Interpreter(pyir.parse(samples.ALLOCATING)).call("f")


# Where to get the objects that no constructor makes.
SOURCES = {
    pyir.interpreter.Buffer: _buffer,
    pyir.passes.PassTiming: lambda world: pyir.passes.PassTiming("cse", 1, 0.5, 2, 1),
    pyir.analysis.Walk: lambda world: world.instance(Operation).walk(),
    pyir.frontend.SSABuilder: _entered_builder,
    pyir.frontend.Variable: lambda world: _entered_builder(world).variable(ir.i32),
    pyir.interpreter.Interpreter: lambda world: pyir.interpreter.Interpreter(
        invariants.root_of(world.instance(Operation)), step_limit=200
    ),
}
