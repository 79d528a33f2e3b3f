"""Lets the API reference show each parameter with its own default."""

import griffe


class Signatures(griffe.Extension):
    def on_class_instance(self, *, cls: griffe.Class, **_: object) -> None:
        """`@register` makes a dataclass, which reading the source does not show."""
        if any(str(each.value) == "register" for each in cls.decorators):
            dataclass = griffe.ExprName("dataclasses.dataclass")
            cls.decorators.append(griffe.Decorator(dataclass, lineno=None, endlineno=None))

    def on_object(self, *, obj: griffe.Object, **_: object) -> None:
        """Griffe gives all of "tol, max_iter" the type and the default of the first."""
        for section in obj.docstring.parsed if obj.docstring else []:
            if section.kind is not griffe.DocstringSectionKind.parameters:
                continue
            for each in section.value:
                if each.name in obj.parameters:  # Griffe warns of any other
                    real = obj.parameters[each.name]
                    each.value = real.default
                    if any(each.annotation is other.annotation for other in obj.parameters):
                        each.annotation = real.annotation
