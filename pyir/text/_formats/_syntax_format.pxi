# Part of _syntax.pyx: from a format string to checked steps.

cdef dict DELIMITERS = {"Paren": "()", "Square": "[]", "LessGreater": "<>", "Braces": "{}"}
cdef tuple DICTIONARIES = ("attr-dict", "attr-dict-with-keyword", "prop-dict")
cdef tuple SAME_TYPE_NAMES = ("SameOperandsAndResultType", "VariadicSameOperandsAndResultType")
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


cdef int choose_style(Step step, Field field, bint qualified) except -1:
    codec = field.codec
    kind = codec.classes[0] if len(codec.classes) == 1 else None
    if codec.enum is not None and issubclass(codec.enum, KeywordFlag):
        step.style, step.cls = AS_FLAGS, codec.enum
    elif codec.enum is not None:
        step.style, step.keywords = AS_KEYWORD, {}
        for word, member in members_by_keyword(codec.enum).items():
            attribute = codec.encode(member)
            step.keywords[word], step.keywords[attribute] = attribute, word
    elif kind is StringAttr:
        step.style = AS_SYMBOL if field.property_name == "sym_name" else AS_STRING
    elif kind is TypeAttr:
        step.style = AS_TYPE
    elif codec.storage_type is not None and not qualified:
        step.style = AS_LIST if kind is DenseArrayAttr else WITHOUT_TYPE
    elif kind is not None and issubclass(kind, ParametrizedAttr) and kind._name and not qualified:
        step.style, step.cls = STRIPPED, kind
    return 0


cdef object type_class(tuple fields):
    choices = getattr(fields[0].constraint, "choices", ()) if len(fields) == 1 else ()
    if len(fields) == 1 and isinstance(fields[0].constraint, Type):
        choices = (type(fields[0].constraint),)
    if len(choices) != 1 or not isinstance(choices[0], type) or not hasattr(choices[0], "_name"):
        raise mistake("stripped(type(...)) takes a field of one class of parametrized types")
    return choices[0]


cdef Step index_list_step(tuple fields, list options):
    """The options are the brackets, or as in MLIR, no scalable flags and then a delimiter."""
    cdef Step step = new_step(INDEX_LIST, fields)
    cdef Field values = fields[0] if fields else None
    cdef Field numbers = fields[-1] if fields else None
    if len(fields) != 2 or values.kind != OPERAND or values.arity != VARIADIC or (
        numbers.kind != ATTRIBUTE or numbers.codec.classes != (DenseArrayAttr,)
        or numbers.codec.storage_type is None
    ):
        raise mistake("custom<DynamicIndexList> takes a `Values` and a `Sequence[int]` field")
    brackets = options[-1].rpartition("::")[2] if options else "[]"
    step.text = checked_brackets("" if brackets == "None" else DELIMITERS.get(brackets, brackets))
    return step


cdef Step same_type_step(list fields, set typed):
    cdef Field field
    cdef Step step = new_step(SAME_TYPE, tuple([field for field in fields if field.kind == OPERAND]))
    step.results = tuple([field for field in fields if field.kind == RESULT])
    if not step.results or not typed.issuperset(fields):
        raise mistake("custom<SameOperandsAndResultType> takes the types of operands and a result")
    return step


cdef bint is_unit(Step step) except -1:
    return step.kind == VALUE and (<Field>step.fields[0]).codec.classes == (UnitAttr,)


cdef bint may_be_absent(Field field) noexcept:
    return field.arity != SINGLE or field.kind == REGION or field.default is not None


@cython.final
@cython.internal
cdef class FormatReader:
    cdef Syntax syntax
    cdef object cls, tokens
    cdef list steps
    cdef set placed, typed   # the fields whose values, and whose types, the format has
    cdef int depth           # of groups
    cdef int dictionaries

    cdef int read(self, Syntax syntax, object cls, object tokens) except -1:
        cdef Field field
        self.syntax, self.cls, self.tokens, self.steps = syntax, cls, tokens, []
        self.placed, self.typed = set(), set()
        while self.tokens.next:
            self.read_element()
        if self.dictionaries != 1:
            raise mistake("`attr-dict` or `attr-dict-with-keyword` must appear once")
        for field in syntax.schema.fields:
            if field.kind != ATTRIBUTE and field.kind != RESULT and field not in self.placed:
                raise mistake(f"${field.name} is missing")
        self.check_types()
        if self.has_region_after_dictionary():
            warnings.warn(
                f"in the syntax of '{syntax.schema.op_name}', a region can follow `attr-dict`, "
                "and would be read as attributes: write `attr-dict-with-keyword`",
                SyntaxWarning,
            )
        syntax.steps = self.steps
        syntax.shown = frozenset(
            [field.property_name for field in self.placed if field.kind == ATTRIBUTE]
        )
        return 0

    cdef bint has_region_after_dictionary(self) except -1:
        """Whether only parts that may be left out lie between them. Both start with a brace."""
        cdef set following = set()
        cdef Py_ssize_t position
        cdef Step step
        for position in range(len(self.steps)):
            step = self.steps[position]
            if step.kind == ATTR_DICT and not step.is_keyword:
                following.add(position + 1)
            elif position in following:
                if step.kind == REGIONS:
                    return True
                if step.kind in (GROUP, JUMP):
                    following.add(step.target)
                if step.kind in (GROUP, SPACE, NEWLINE) or (
                    step.kind == OPERANDS and step.fields and may_be_absent(<Field>step.fields[0])
                ):
                    following.add(position + 1)
        return False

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

    cdef Step add(self, StepKind kind, tuple fields):
        """Add a step that takes no part in spacing."""
        step = new_step(kind, fields)
        self.steps.append(step)
        return step

    cdef Step add_spaced(self, Step step):
        step.spaced = self.tokens.space_before_value()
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
            if (name := field_name(token, schema.by_name)) is not None:
                return (schema.by_name[name],)
            for field in schema.fields:
                if field.kind == ATTRIBUTE and field.property_name == token[1:]:
                    return (field,)
            raise mistake(f"{token} is no field: it has {', '.join(schema.by_name) or 'none'}")
        if token not in FAMILIES:
            hint = f": write ${token}, or `{token}` for a keyword" if token.isidentifier() else ""
            raise mistake(f"{token or 'the end'} is unexpected{hint}")
        return fields_of_kind(schema, FAMILIES[token][0], FAMILIES[token][1])

    cdef tuple listed(self, str token, bint types):
        """Claim fields that are written as one list, which the parser must be able to divide."""
        cdef tuple fields = self.claim(self.fields_for(token), types)
        cdef Field field
        varying = [field for field in fields if field.arity != SINGLE]
        if len(varying) > 1 and (<Field>varying[0]).groups.sizes_name is not None:
            if not (types and self.placed.issuperset(fields)):
                raise mistake(f"`{token}` is ambiguous, as several of those fields vary in number")
        return fields

    cdef Step read_element(self, str wrapper=""):
        cdef str token = self.tokens.take()
        cdef Step step
        if token.startswith("`"):
            return self.read_literal(token[1:-1])
        if token == "(":
            return self.read_group()
        if token in DICTIONARIES:
            self.count_dictionary(token)
            step = self.add(PROP_DICT if token == "prop-dict" else ATTR_DICT, ())
            step.is_keyword = token.endswith("keyword")
            self.tokens.pass_dictionary()
            return step
        if token == "custom":
            return self.read_custom()
        if token not in ("type", "functional-type", "qualified", "stripped", "oilist"):
            return self.read_variable(self.listed(token, False), wrapper == "qualified")
        self.tokens.expect("(")
        if token == "qualified" or token == "stripped":
            step = self.read_element(token)
        elif token == "oilist":
            step = self.read_clauses()
        else:
            step = new_step(TYPES, self.listed(self.tokens.take(), True))
            if token != "type":
                self.tokens.expect(",")
                step.kind, step.results = FUNCTIONAL_TYPE, self.listed(self.tokens.take(), True)
            elif wrapper == "stripped":
                step.style, step.cls = STRIPPED, type_class(step.fields)
            else:
                self.find_segments(step)
            self.add_spaced(step)
        self.tokens.expect(")")
        return step

    cdef int count_dictionary(self, str token) except -1:
        if self.depth:
            raise mistake(f"{token} cannot be inside a group")
        self.dictionaries += token != "prop-dict"
        self.syntax.has_prop_dict |= token == "prop-dict"
        return 0

    cdef int find_segments(self, Step step) except -1:
        cdef Field field = step.fields[0] if len(step.fields) == 1 else None
        cdef Field sizes
        if field is not None and field.kind == OPERAND and field.property_name is not None:
            for sizes in self.syntax.schema.fields:
                if sizes.kind == ATTRIBUTE and sizes.property_name == field.property_name:
                    step.style, step.results = IN_SEGMENTS, (sizes,)
        return 0

    cdef Step read_literal(self, str text):
        if text == "\\n" or text == "\n":
            return self.add(NEWLINE, ())
        cdef Step step = self.add(LITERAL if text.strip() else SPACE, ())
        step.spaced = self.tokens.space_before_literal(text)
        step.text, step.is_keyword = text.encode(), is_bare_name(text)
        return step

    cdef Step read_variable(self, tuple fields, bint qualified):
        cdef Step step = new_step(OPERANDS, fields)
        cdef Field field = fields[0] if fields else None
        if field is None or field.kind == OPERAND:
            self.find_segments(step)
            self.claim(step.results, False)
            return self.add_spaced(step)
        if field.kind != ATTRIBUTE:
            step.kind = REGIONS if field.kind == REGION else EDGES
            return self.add_spaced(step)
        step.kind = VALUE
        if self.depth and is_unit(step) and (<Step>self.steps[-1]).kind != GROUP and (
            self.tokens.next in ("^", "|", ")")
        ):
            return self.add(FLAG, fields)
        choose_style(step, field, qualified)
        return self.add_spaced(step)

    cdef Step read_custom(self):
        self.tokens.expect("<")
        name = self.tokens.take()
        self.tokens.expect(">")
        self.tokens.expect("(")
        cdef list fields = [], arguments = []
        while not self.tokens.accept(")"):
            if arguments:
                self.tokens.expect(",")
            arguments.append(self.read_argument(fields))
        own_name = hook_name(self.cls, name)
        if name == "DynamicIndexList" and not hasattr(self.cls, f"parse_{own_name}"):
            return self.add_spaced(index_list_step(tuple(fields), arguments[2:]))
        if name in SAME_TYPE_NAMES and not hasattr(self.cls, f"parse_{own_name}"):
            return self.add_spaced(same_type_step(fields, self.typed))
        cdef Step step = hook_step(self.cls, own_name, tuple(arguments))
        step.fields, self.syntax.has_hooks = tuple(fields), True
        return self.add_spaced(step)

    cdef str read_argument(self, list fields):
        """Give what a hook is told of an argument, and add the fields that it takes care of."""
        cdef str token = self.tokens.take()
        cdef bint types
        if token.startswith('"'):
            return token[1:-1]
        if token in DICTIONARIES:
            self.count_dictionary(token)
            return token
        wrappers = []
        while token in ("ref", "type", "qualified"):
            self.tokens.expect("(")
            wrappers.append(token)
            token = self.tokens.take()
        for _ in wrappers:
            self.tokens.expect(")")
        if token in DICTIONARIES:
            return token
        named, types = self.fields_for(token), "type" in wrappers
        if "ref" not in wrappers:
            fields.extend(self.claim(named, types))
        return named[0].name if token.startswith("$") else token

    cdef Step read_branch(self):
        """Read elements up to a `)` or `|`, and return the one marked `^`, or None."""
        cdef Step anchor = None
        self.depth += 1
        while self.tokens.next != ")" and self.tokens.next != "|":
            step = self.read_element()
            if self.tokens.accept("^"):
                if anchor is not None or not step.fields:
                    raise mistake("a group has one anchor `^`, after a field, its type or a hook")
                anchor = step
        self.depth -= 1
        return anchor

    cdef int choose_first(self, Step group, Py_ssize_t start) except -1:
        cdef Step step
        for step in self.steps[start:]:
            if step.kind != SPACE and step.kind != NEWLINE:
                if step.kind in (LITERAL, OPERANDS, TYPES, VALUE, REGIONS, EDGES, INDEX_LIST, HOOK):
                    group.first = step
                    return 0
                break
        raise mistake("a group must start with a literal, a field, a type or a hook")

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
        self.tokens.expect(")")
        self.choose_first(group, start)
        group.target = len(self.steps)
        if self.tokens.accept(":"):
            self.tokens.expect("(")
            jump = self.add(JUMP, ())
            group.target = len(self.steps)
            other = self.read_branch()
            self.tokens.expect(")")
            jump.target = len(self.steps)
            if other is not None and anchor is not None:
                raise mistake("a group has one anchor `^`")
            if other is not None:
                anchor, group.inverted = other, True
        self.tokens.expect("?")
        if group.first.kind == HOOK:
            group.first.opens_group, group.first.target = True, group.target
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
            if not self.tokens.accept("|"):
                return new_step(SPACE, ())
