"""From schemas to annotations and nested models, by datamodel-code-generator."""

import ast
import json
import re
import warnings
from collections.abc import Hashable

from datamodel_code_generator import DataModelType, InputFileType, LiteralType, generate

from sandbox.importing.specs.names import Namespace, class_name, field_names, singular, snake
from sandbox.importing.specs.schemas import Schema, bare

_MONEY = re.compile(
    r"(.*_)?(amount|price|cost|fee|balance|subtotal|total|salary|budget)(_(due|paid|refunded|min|max))?"
)
_OURS = {"Decimal": "Money", "date": "Day", "date_aliased": "Day", "AwareDatetime": "Moment"}
_HOLDER = "AllAnnotations"


class Models:
    """Collects schemas, so that the generator runs once."""

    def __init__(self, classes: Namespace) -> None:
        self._classes = classes
        for name in (_HOLDER, *_OURS):
            classes.take(name)
        self._nested: dict[str, Schema] = {}
        self._names: dict[str, str] = {}
        self._aliases: dict[str, str] = {}
        self._wanted: dict[Hashable, str] = {}
        self._annotations: dict[str, str] = {}

    def want(self, key: Hashable, name: str, schema: Schema, owner: str) -> None:
        """Ask for a field's annotation, which is under `key` after `build`."""
        self._wanted[key] = json.dumps(self._prepared(name, schema, owner))

    def __getitem__(self, key: Hashable) -> str:
        return self._annotations[self._wanted[key]]

    def build(self) -> list[str]:
        """Return the source of the models that the annotations name."""
        if not self._wanted:
            return []
        places = {text: f"f{at}" for at, text in enumerate(dict.fromkeys(self._wanted.values()))}
        fields = {name: json.loads(text) for text, name in places.items()}
        holder = {
            "title": _HOLDER,
            "type": "object",
            "properties": fields,
            "required": [*fields],
            "$defs": self._nested,
        }
        with warnings.catch_warnings(action="ignore"):
            source = generate(
                json.dumps(holder),
                input_file_type=InputFileType.JsonSchema,
                output_model_type=DataModelType.PydanticV2BaseModel,
                base_class="sandbox.Row",
                use_annotated=True,
                field_constraints=True,
                enum_field_as_literal=LiteralType.All,
                aliases=self._aliases,
                disable_future_imports=True,
                formatters=[],
            )
        classes = {node.name: node for node in ast.parse(str(source)).body if isinstance(node, ast.ClassDef)}
        for node in (each for model in classes.values() for each in model.body if isinstance(each, ast.AnnAssign)):
            node.annotation = _InOurTypes().visit(node.annotation)
        found = [ast.unparse(each.annotation) for each in classes.pop(_HOLDER).body if isinstance(each, ast.AnnAssign)]
        self._annotations = dict(zip(places, found, strict=True))
        return [ast.unparse(each) for each in classes.values()]

    def _prepared(self, name: str, schema: Schema, owner: str, *, limits: bool = True) -> Schema:
        """Mark money, and give each object a named model. Limits inside lists and unions would each cost a class."""
        if "anyOf" in schema:
            return {"anyOf": [self._prepared(name, option, owner, limits=False) for option in schema["anyOf"]]}
        if schema.get("type") == "null":
            return {}
        if "properties" in schema:
            return {"$ref": f"#/$defs/{self._model(name, schema, owner)}"}
        kept = bare(schema) if limits else {key: schema[key] for key in ("type", "enum", "format") if key in schema}
        kept = {key: value for key, value in kept.items() if key not in ("default", "required")}
        for key in ("items", "additionalProperties"):
            if key in schema:
                kept[key] = self._prepared(singular(snake(name)), schema[key], owner, limits=False)
        return kept | {"format": "decimal"} if kept.get("type") == "number" and _MONEY.fullmatch(snake(name)) else kept

    def _model(self, name: str, schema: Schema, owner: str) -> str:
        shape = json.dumps(bare(schema), sort_keys=True)
        if shape not in self._names:
            title = schema.get("title", "")
            title = title if 0 < len(title) <= 30 else name
            model = self._names[shape] = self._classes.take(class_name(title), class_name(f"{owner} {name}"))
            renamed = field_names(schema["properties"]).items()
            self._aliases |= {f"{model}.{key}": variable for key, variable in renamed if key != variable}
            properties, required = {}, []
            for key, part in schema["properties"].items():
                notes = {note: part[note] for note in ("description", "default") if note in part}
                properties[key] = self._prepared(key, part, model) | notes
                if key in schema.get("required", ()) and not (part.get("nullable") or part.get("readOnly")):
                    required.append(key)
            self._nested[model] = {"type": "object", "properties": properties, "required": required}
        return self._names[shape]


class _InOurTypes(ast.NodeTransformer):
    """Rows are shared between rollouts, so they hold tuples, and the engine's own money and times."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Name(_OURS.get(node.id, node.id))

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.value, ast.Name) and node.value.id == "list":
            return ast.Subscript(ast.Name("tuple"), ast.Tuple([node.slice, ast.Constant(...)]))
        return node
