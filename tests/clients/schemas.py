"""Reads the JSON schemas of the OpenAPI document."""

import itertools
from datetime import UTC, datetime, timedelta

# With each field's value different from every other's, a client that mixes two of them up is found out.
_counter = itertools.count(1)


class Schemas:
    """A document's named schemas."""

    def __init__(self, named):
        self.named = named

    def choices(self, schema):
        """The alternatives that a value may fit, with references followed."""
        if "$ref" in schema:
            return [self.named[schema["$ref"].rpartition("/")[2]]]
        if isinstance(schema.get("type"), list):
            return [{"type": kind} for kind in schema["type"]]
        alternatives = schema.get("anyOf") or schema.get("oneOf")
        if not alternatives:
            return [schema]
        return [choice for alternative in alternatives for choice in self.choices(alternative)]

    def records(self, schema):
        """The types with named fields that a value is, or is a list or a map of."""
        found = []
        for choice in self.choices(schema):
            inner = choice.get("items") or choice.get("additionalProperties")
            if "properties" in choice:
                found.append(choice)
            elif isinstance(inner, dict):
                found += self.records(inner)
        return found

    def sample(self, schema, sparse=False):
        """A value that has every field; or if sparse only the required ones, with null wherever that is allowed."""
        choices = self.choices(schema)
        if sparse and {"type": "null"} in choices:
            return None
        choice = next((choice for choice in choices if choice.get("type") != "null"), {})
        if "enum" in choice:
            return choice["enum"][0]
        if "properties" in choice:
            names = choice.get("required", []) if sparse else choice["properties"]
            return {name: self.sample(choice["properties"][name], sparse) for name in names}
        match choice.get("type"):
            case "string":  # OpenAPI does not mark every time as one, so each string is a time.
                return (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(_counter))).isoformat()
            case "boolean":
                return True
            case "array":
                return [self.sample(choice.get("items", {}), sparse)]
            case "object":
                [key, *_] = choice.get("propertyNames", {}).get("enum", ["key"])
                return {key: self.sample(choice.get("additionalProperties", {}), sparse)}
            case _:
                return next(_counter)

    def typescript(self, schema):
        """The type of every value that fits."""
        return " | ".join(map(self._typescript_of, self.choices(schema)))

    def _typescript_of(self, choice):
        if "enum" in choice:
            return " | ".join(map(repr, choice["enum"]))
        if "properties" in choice:
            fields = []
            for name, field in choice["properties"].items():
                mark = "" if name in choice.get("required", []) else "?"
                fields.append(f"{name}{mark}: {self.typescript(field)}")
            return f"{{ {'; '.join(fields)} }}"
        match choice.get("type"):
            case "array":
                return f"({self.typescript(choice.get('items', {}))})[]"
            case "object":
                return f"Record<string, {self.typescript(choice.get('additionalProperties', {}))}>"
            case "integer":
                return "number"
            case kind:
                return kind or "any"
