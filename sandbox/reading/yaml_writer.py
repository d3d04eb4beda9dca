"""YAML that people can read and that `read_documents` reads back unchanged."""

from typing import Any

import yaml

from sandbox.reading.yaml_reader import add_types

_ONE_LINE = 100


@add_types
class Dumper(yaml.SafeDumper):
    """Quotes the text that our reader, or a YAML 1.1 one, would take for something else."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_data(self, data: Any) -> Any:
        node: Any = super().represent_data(data)
        if isinstance(data, str):
            # Outside double quotes, some line breaks other than \n would not read back as they were.
            node.style = '"' if not data.replace("\n", "").isprintable() else "|" if "\n" in data else None
        elif isinstance(data, dict | list):
            written = repr(data)
            node.flow_style = len(written) <= _ONE_LINE and "\\n" not in written and "[{" not in written
        return node
