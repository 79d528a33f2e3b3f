"""For the API reference: `@register` makes a dataclass, which reading the source does not show."""

import griffe


class Registered(griffe.Extension):
    def on_class_instance(self, *, cls: griffe.Class, **_: object) -> None:
        if any(str(each.value) == "register" for each in cls.decorators):
            dataclass = griffe.ExprName("dataclasses.dataclass")
            cls.decorators.append(griffe.Decorator(dataclass, lineno=None, endlineno=None))
