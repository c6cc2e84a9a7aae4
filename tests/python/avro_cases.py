"""Avro schemas for tests: small ones by hand, and seeded random ones with changes and values."""

import copy
import struct
from pathlib import Path

import pytest

PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"]
LOGICAL = [
    {"type": "int", "logicalType": "date"},
    {"type": "long", "logicalType": "timestamp-millis"},
    {"type": "long", "logicalType": "timestamp-micros"},
    {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
    {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 4},
]


def record(name="shop.Item", **fields):
    """A field is its type, or a tuple of its type and its other attributes."""
    pairs = {
        key: value if isinstance(value, tuple) else (value, {}) for key, value in fields.items()
    }
    listed = [{"name": key, "type": kind} | rest for key, (kind, rest) in pairs.items()]
    return {"type": "record", "name": name, "fields": listed}


def decimal(precision, scale):
    return {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}


def timestamp(unit):
    return {"type": "long", "logicalType": f"timestamp-{unit}"}


def shared(name):
    path = Path(__file__).resolve().parents[3] / "shared" / name
    if not path.exists():
        pytest.skip(f"the public test files are not beside the checkout: {path}")
    return path


def kind_of(schema):
    if isinstance(schema, list):
        return "union"
    return schema if isinstance(schema, str) else schema["type"]


def full_name(schema):
    return ".".join(filter(None, [schema.get("namespace"), schema["name"]]))


def branch_name(schema):
    return full_name(schema) if isinstance(schema, dict) and "name" in schema else kind_of(schema)


def places(holder, key):
    """Each place in a schema that holds a type, as a container and a key, in the text's order."""
    yield holder, key
    schema = holder[key]
    if isinstance(schema, list):
        for index in range(len(schema)):
            yield from places(schema, index)
    elif isinstance(schema, dict):
        for field in schema.get("fields", []):
            yield from places(field, "type")
        for member in {"items", "values"} & schema.keys():
            yield from places(schema, member)


def definitions(schema):
    found = (holder[key] for holder, key in places([schema], 0))
    return {full_name(item): item for item in found if isinstance(item, dict) and "name" in item}


class Generator:
    def __init__(self, rng):
        self.rng = rng
        self.count = 0

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def primitive(self):
        name = self.rng.choice(PRIMITIVES)
        return self.rng.choice([name] * 4 + [{"type": name}, dict(self.rng.choice(LOGICAL))])

    def named(self, kind, **rest):
        space = self.rng.choice(["a", "a", "b.c"])
        return {"type": kind, "name": self.name("T"), "namespace": space} | rest

    def field(self, depth, known):
        field = {"name": self.name("f"), "type": self.schema(depth, known)}
        return field | self.rng.choice([{}, {}, {"doc": "Größe"}, {"order": "ignore"}])

    def record(self, depth, known):
        result = self.named("record")
        result["fields"] = [self.field(depth - 1, known) for _ in range(self.rng.randint(0, 5))]
        if self.rng.random() < 0.2:
            result["fields"].append({"name": self.name("f"), "type": ["null", full_name(result)]})
        return result

    def union(self, depth, known):
        branches = [self.schema(depth - 1, known, True) for _ in range(self.rng.randint(1, 4))]
        names = list(map(branch_name, branches))
        return [item for at, item in enumerate(branches) if names.index(names[at]) == at]

    def schema(self, depth, known, in_union=False):
        """`known` has the names that may be used again. A union may drop what it was given."""
        kinds = ["primitive"] * 4 + ["enum", "fixed"] + ["known"] * bool(known)
        kinds += ["record", "array", "map"] + ["union"] * 2 * (not in_union) if depth > 0 else []
        match self.rng.choice(kinds):
            case "primitive":
                return self.primitive()
            case "known":
                return self.rng.choice(known)
            case "array":
                return {"type": "array", "items": self.schema(depth - 1, list(known))}
            case "map":
                return {"type": "map", "values": self.schema(depth - 1, list(known))}
            case "union":
                return self.union(depth, known)
            case "enum":
                result = self.named("enum", symbols=self.rng.sample("ABCDE", 3))
            case "fixed":
                result = self.named("fixed", size=self.rng.randint(1, 4))
            case _:
                result = self.record(depth, known)
        known.append(full_name(result))
        return result

    def value(self, schema, named, depth=0):
        """In Avro's JSON encoding."""
        rng = self.rng
        schema = named.get(schema, schema) if isinstance(schema, str) else schema
        count = rng.randint(0, 3 if depth < 4 else 0)
        match kind_of(schema):
            case "null":
                return None
            case "boolean":
                return rng.random() < 0.5
            case "int" | "long" as kind:
                bound = 2 ** rng.randint(0, 31 if kind == "int" else 63)
                return rng.randrange(-bound, bound)
            case "float":
                return struct.unpack("f", struct.pack("f", rng.gauss(0, 1000)))[0]
            case "double":
                return rng.gauss(0, 1) * 10 ** rng.randint(-20, 20)
            case "string":
                return "".join(rng.choices('ab"\\\né語😀', k=rng.randint(0, 12)))
            case "bytes":  # text, so that it can be promoted
                return "".join(rng.choices("abé", k=count)).encode().decode("latin-1")
            case "fixed":
                return rng.randbytes(schema["size"]).decode("latin-1")
            case "enum":
                return rng.choice(schema["symbols"])
            case "array":
                return [self.value(schema["items"], named, depth + 1) for _ in range(count)]
            case "map":
                return {
                    f"k{i}": self.value(schema["values"], named, depth + 1) for i in range(count)
                }
            case "union":
                branch = schema[0] if depth > 6 else rng.choice(schema)
                value = self.value(branch, named, depth + 1)
                return None if kind_of(branch) == "null" else {branch_name(branch): value}
        return {f["name"]: self.value(f["type"], named, depth + 1) for f in schema["fields"]}

    def change_record(self, schema):
        rng, fields = self.rng, schema["fields"]
        defaults = [("int", 7), (["null", "long"], None), ("bytes", "\u00ff"), ("string", "é")]
        defaults += [("double", 1.5), ({"type": "map", "values": "long"}, {"a": 1})]
        action = rng.choice(
            ["add", "default", "default"] + ["drop", "shuffle", "alias"] * bool(fields)
        )
        if action in ("add", "default"):
            kind, value = rng.choice(defaults)
            field = {"name": self.name("f"), "type": kind}
            fields.insert(0, field | ({"default": value} if action == "default" else {}))
        elif action == "drop":
            fields.remove(rng.choice(fields))
        elif action == "shuffle":
            rng.shuffle(fields)
        else:
            field = rng.choice(fields)
            field.update(aliases=[field["name"]], name=self.name("f"))

    def change(self, schema):
        """A copy with one change. It may be no valid schema."""
        rng, top = self.rng, [copy.deepcopy(schema)]
        holder, key = rng.choice(list(places(top, 0)))
        target, kind = holder[key], kind_of(holder[key])
        if rng.random() < 0.15 and kind != "union":
            holder[key] = rng.choice([["null", target], [target, "string"], ["double", target]])
        elif isinstance(target, dict) and "name" in target and rng.random() < 0.3:
            renamed = {"name": self.name("T")}
            aliased = renamed | {"aliases": [full_name(target)]}
            target.update(rng.choice([renamed, aliased, {"namespace": "z"}]))
        elif kind == "record":
            self.change_record(target)
        elif kind == "enum":
            target["symbols"] = rng.sample("ABCDE", rng.randint(2, 5))
            target.update(rng.choice([{}, {"default": target["symbols"][0]}]))
        elif kind == "fixed":
            target["size"] += 1
        elif kind == "union":
            holder[key] = rng.choice([target[::-1], target[1:], [*target, "float"], target[0:1]])
        else:
            holder[key] = self.primitive()
        return top[0]
