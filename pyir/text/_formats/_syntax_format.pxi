# Part of _syntax.pyx: from a format string to checked steps.

cdef frozenset PUNCTUATION = frozenset("-> : , = < > ( ) { } [ ] ? + - * | ...".split())
cdef dict FAMILIES = {
    "operands": (OPERAND, OPERAND),
    "results": (RESULT, RESULT),
    "regions": (REGION, REGION),
    "successors": (EDGE, SUCCESSOR),
}


cdef Step new_step(StepKind kind, tuple fields):
    cdef Step step = Step.__new__(Step)
    step.kind, step.fields, step.results = kind, fields, ()
    return step


cdef list tokenize(str text):
    """The tokens, last first, after an empty one that marks the end."""
    cdef list tokens = []
    cdef Py_ssize_t start, end = 0, size = len(text)
    cdef Py_UCS4 first
    while end < size:
        start, first = end, text[end]
        end += 1
        if first == "`" or first == '"':
            end = text.find(first, end) + 1
            if end == 0:
                raise DefinitionError(f"in its syntax, {text[start:start + 20]!r} is not closed")
        elif first == "$" or first.isalpha():
            while end < size and (text[end].isalnum() or text[end] in "_-"):
                end += 1
        elif first.isspace():
            continue
        tokens.append(text[start:end])
    tokens.append("")
    tokens.reverse()
    return tokens


cdef object mistake(str message):
    return DefinitionError(f"in its syntax, {message}")


cdef str snake_case(str name):
    return "".join([f"_{each.lower()}" if each.isupper() else each for each in name]).lstrip("_")


cdef int choose_style(Step step, Field field, bint qualified) except -1:
    codec = field.codec
    kind = codec.classes[0] if len(codec.classes) == 1 else None
    if codec.enum is not None:
        step.style, step.keywords = AS_KEYWORD, {}
        for member in codec.enum:
            word, attribute = member.name.lower(), codec.encode(member)
            step.keywords[word], step.keywords[attribute] = attribute, word
    elif kind is StringAttr:
        step.style = AS_SYMBOL if field.property_name == "sym_name" else AS_STRING
    elif kind is TypeAttr:
        step.style = AS_TYPE
    elif codec.storage_type is not None and not qualified:
        step.style = AS_LIST if kind is DenseArrayAttr else WITHOUT_TYPE
    elif kind is not None and issubclass(kind, ParametrizedAttr) and kind._name and not qualified:
        step.style = STRIPPED
    return 0


cdef bint is_unit(Step step) except -1:
    return step.kind == VALUE and (<Field>step.fields[0]).codec.classes == (UnitAttr,)


cdef bint may_be_absent(Field field) noexcept:
    return field.arity != SINGLE or field.kind == REGION or field.default is not None


@cython.final
@cython.internal
cdef class FormatReader:
    cdef Syntax syntax
    cdef object cls
    cdef list tokens, steps
    cdef set placed, typed   # the fields whose values, and whose types, the format has
    cdef int depth           # of groups
    cdef int dictionaries
    # MLIR decides on spaces from the order of the elements alone, whichever groups are printed.
    cdef bint wants_space, after_punctuation

    cdef int read(self, Syntax syntax, object cls, str text) except -1:
        cdef Field field
        self.syntax, self.cls, self.tokens, self.steps = syntax, cls, tokenize(text), []
        self.placed, self.typed, self.wants_space = set(), set(), True
        while self.tokens[-1]:
            self.read_element()
        if self.dictionaries != 1:
            raise mistake("`attr-dict` or `attr-dict-with-keyword` must appear once")
        for field in syntax.schema.fields:
            if field.kind != ATTRIBUTE and field.kind != RESULT and field not in self.placed:
                raise mistake(f"${field.name} is missing")
        self.check_types()
        syntax.steps = self.steps
        syntax.shown = frozenset(
            [field.property_name for field in self.placed if field.kind == ATTRIBUTE]
        )
        return 0

    cdef int check_types(self) except -1:
        cdef Field field
        cdef Py_ssize_t count = -1
        cdef set known = self.typed
        while count != len(known):
            count = len(known)
            for field in self.syntax.typed_fields:
                if field.like is None:
                    if isinstance(field.constraint, Type) and (
                        field.kind == OPERAND or field.arity == SINGLE
                    ):
                        known.add(field)
                elif field.like.kind == ATTRIBUTE or field.like in known:
                    known.add(field)
                elif field in known and field.transform is None:
                    known.add(field.like)
                elif isinstance(field.constraint, Type) and field.arity == SINGLE:
                    known.add(field)
        for field in self.syntax.typed_fields:
            if field not in known:
                raise mistake(f"nothing gives the type of ${field.name}: add type(${field.name})")
        return 0

    cdef str take(self):
        return self.tokens.pop() if len(self.tokens) > 1 else ""

    cdef bint accept(self, str token) except -1:
        if self.tokens[-1] != token:
            return False
        self.tokens.pop()
        return True

    cdef int expect(self, str token) except -1:
        if not self.accept(token):
            raise mistake(f"expected '{token}' before {self.tokens[-1] or 'the end'}")
        return 0

    cdef Step add(self, StepKind kind, tuple fields):
        """Add a step that takes no part in spacing."""
        step = new_step(kind, fields)
        self.steps.append(step)
        return step

    cdef Step add_spaced(self, Step step):
        step.spaced = self.wants_space or not self.after_punctuation
        self.wants_space, self.after_punctuation = True, False
        self.steps.append(step)
        return step

    cdef tuple claim(self, tuple fields, bint types):
        cdef set claimed = self.typed if types else self.placed
        cdef Field field
        for field in fields:
            if types and field.kind != OPERAND and field.kind != RESULT:
                raise mistake(f"${field.name} is no operand or result, so it has no type(...)")
            if not types and field.kind == RESULT:
                raise mistake(f"${field.name} is a result: write type(${field.name})")
            if field in claimed:
                raise mistake(f"{'the type of ' * types}${field.name} appears twice")
            claimed.add(field)
        return fields

    cdef tuple fields_for(self, str token):
        """What `$name` or a word such as `operands` stands for."""
        cdef Schema schema = self.syntax.schema
        cdef Field field
        if token.startswith("$"):
            if token[1:] not in schema.by_name:
                raise mistake(f"{token} is no field: it has {', '.join(schema.by_name) or 'none'}")
            return (schema.by_name[token[1:]],)
        if token not in FAMILIES:
            hint = f": write ${token}, or `{token}` for a keyword" if token.isidentifier() else ""
            raise mistake(f"{token or 'the end'} is unexpected{hint}")
        fields = fields_of_kind(schema, FAMILIES[token][0], FAMILIES[token][1])
        if len([field for field in fields if field.arity != SINGLE]) > 1:
            raise mistake(f"`{token}` is ambiguous, as several of those fields vary in number")
        return fields

    cdef Step read_element(self, bint qualified=False):
        cdef str token = self.take()
        cdef Step step
        if token.startswith("`"):
            return self.read_literal(token[1:-1])
        if token == "(":
            return self.read_group()
        if token == "attr-dict" or token == "attr-dict-with-keyword" or token == "prop-dict":
            if self.depth:
                raise mistake(f"{token} cannot be inside a group")
            step = self.add(PROP_DICT if token == "prop-dict" else ATTR_DICT, ())
            step.is_keyword, self.after_punctuation = token.endswith("keyword"), False
            self.dictionaries += step.kind == ATTR_DICT
            self.syntax.has_prop_dict |= step.kind == PROP_DICT
            return step
        if token == "custom":
            return self.read_custom()
        if token not in ("type", "functional-type", "qualified", "oilist"):
            return self.read_variable(self.fields_for(token), qualified)
        self.expect("(")
        if token == "qualified":
            step = self.read_element(True)
        elif token == "oilist":
            step = self.read_clauses()
        else:
            step = new_step(TYPES, self.claim(self.fields_for(self.take()), True))
            if token != "type":
                self.expect(",")
                step.kind = FUNCTIONAL_TYPE
                step.results = self.claim(self.fields_for(self.take()), True)
            self.add_spaced(step)
        self.expect(")")
        return step

    cdef Step read_literal(self, str text):
        if text == "\\n" or text == "\n":
            return self.add(NEWLINE, ())
        cdef Step step = self.add(LITERAL, ())
        if text == "" or text == " ":
            step.kind, step.spaced = SPACE, text == " "
            self.wants_space, self.after_punctuation = False, text == ""
            return step
        step.text, step.is_keyword = text.encode(), text not in PUNCTUATION
        if step.is_keyword and (text.startswith((".", "$")) or not is_bare_name(text)):
            raise mistake(f"`{text}` is not one keyword or punctuation mark")
        tight = ">)}]," if self.after_punctuation else "<>(){}[],"
        step.spaced = self.wants_space and (len(text) > 1 or text not in tight)
        self.wants_space = len(text) > 1 or text not in "<({["
        self.after_punctuation = not step.is_keyword
        return step

    cdef Step read_variable(self, tuple fields, bint qualified):
        cdef Step step = new_step(OPERANDS, self.claim(fields, False))
        cdef Field field = fields[0] if fields else None
        if field is None or field.kind == OPERAND:
            return self.add_spaced(step)
        if field.kind != ATTRIBUTE:
            step.kind = REGIONS if field.kind == REGION else EDGES
            return self.add_spaced(step)
        step.kind = VALUE
        if self.depth and is_unit(step) and (<Step>self.steps[-1]).kind != GROUP and (
            self.tokens[-1] in ("^", "|", ")")
        ):
            return self.add(FLAG, fields)
        choose_style(step, field, qualified)
        return self.add_spaced(step)

    cdef Step read_custom(self):
        self.expect("<")
        name = self.take()
        self.expect(">")
        self.expect("(")
        if name == "DynamicIndexList":
            return self.read_index_list()
        cdef Step step = hook_step(self.cls, snake_case(name))
        while not self.accept(")"):
            if step.fields:
                self.expect(",")
            if self.accept("type"):
                self.expect("(")
                step.fields += self.claim(self.fields_for(self.take()), True)
                self.expect(")")
            else:
                step.fields += self.claim(self.fields_for(self.take()), False)
        self.syntax.has_hooks = True
        return self.add_spaced(step)

    cdef Step read_index_list(self):
        fields = self.fields_for(self.take())
        self.expect(",")
        fields = fields + self.fields_for(self.take())
        cdef Step step = new_step(INDEX_LIST, self.claim(fields, False))
        step.text = checked_brackets(self.take().strip('"') if self.accept(",") else "[]")
        self.expect(")")
        cdef Field values = step.fields[0] if step.fields else None
        cdef Field numbers = step.fields[-1] if step.fields else None
        if len(step.fields) != 2 or values.kind != OPERAND or values.arity != VARIADIC or (
            numbers.kind != ATTRIBUTE or numbers.codec.classes != (DenseArrayAttr,)
            or numbers.codec.storage_type is None
        ):
            raise mistake("custom<DynamicIndexList> takes a `Values` and a `Sequence[int]` field")
        return self.add_spaced(step)

    cdef Step read_branch(self):
        """Read elements up to a `)` or `|`, and return the one marked `^`, or None."""
        cdef Step anchor = None
        self.depth += 1
        while self.tokens[-1] != ")" and self.tokens[-1] != "|":
            step = self.read_element()
            if self.accept("^"):
                if anchor is not None or not step.fields:
                    raise mistake("a group has one anchor `^`, after a field, its type or a hook")
                anchor = step
        self.depth -= 1
        return anchor

    cdef int choose_first(self, Step group, Py_ssize_t start) except -1:
        cdef Step step
        for step in self.steps[start:]:
            if step.kind != SPACE and step.kind != NEWLINE:
                if step.kind in (LITERAL, OPERANDS, TYPES, VALUE, REGIONS, EDGES, INDEX_LIST):
                    group.first = step
                    return 0
                break
        raise mistake("a group must start with a literal, a field or a type")

    cdef int check_optional(self, Py_ssize_t start) except -1:
        cdef Step step
        cdef Field field
        for step in self.steps[start:]:
            for field in step.fields if step.kind in (OPERANDS, VALUE, EDGES) else ():
                if not may_be_absent(field):
                    raise mistake(f"${field.name} is always there, so it cannot be in a group")
        return 0

    cdef Step read_group(self):
        cdef Step group = self.add(GROUP, ()), jump, other
        cdef Py_ssize_t start = len(self.steps)
        cdef Step anchor = self.read_branch()
        self.expect(")")
        self.choose_first(group, start)
        group.target = len(self.steps)
        if self.accept(":"):
            self.expect("(")
            jump = self.add(JUMP, ())
            group.target = len(self.steps)
            other = self.read_branch()
            self.expect(")")
            jump.target = len(self.steps)
            if other is not None and anchor is not None:
                raise mistake("a group has one anchor `^`")
            if other is not None:
                anchor, group.inverted = other, True
        self.expect("?")
        if anchor is None:
            raise mistake("a group needs an anchor: put `^` after the field that decides on it")
        group.fields = tuple([field for field in anchor.fields if may_be_absent(<Field>field)])
        if not group.fields:
            raise mistake(f"${anchor.fields[0].name} is always there, so it cannot be an anchor")
        self.check_optional(start)
        return group

    cdef Step read_clauses(self):
        cdef Py_ssize_t head = len(self.steps), start
        cdef Step group, step
        while True:
            group = self.add(GROUP, ())
            start = len(self.steps)
            self.read_branch()
            self.choose_first(group, start)
            self.check_optional(start)
            for step in self.steps[start:]:
                group.fields += step.fields
            if group.first.kind != LITERAL or not group.fields:
                raise mistake("each clause of an oilist starts with a keyword, and has a field")
            self.add(NEXT_CLAUSE, ()).target = head
            group.target, group.is_clause = len(self.steps), True
            if not self.accept("|"):
                return new_step(SPACE, ())
