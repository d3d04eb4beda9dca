import json

import pytest

import sandbox
from sandbox.importing.specs.importer import import_api


class Api:
    """An imported app, in a world that has only what the test puts there."""

    def __init__(self, plugin, world=None):
        turns = [{"user": "Hello.", "restraint": "decline", "budget": 100}]
        self.env = sandbox.make({"id": "e", "apps": [plugin.stem], "world": world, "turns": turns}, apps=[plugin])
        offered = self.env.reset(seed=0)[0]["tools"]
        self.tools = {each["function"]["name"]: each["function"] for each in offered}

    def __call__(self, tool, /, **arguments):
        return json.loads(self.env.step({"name": tool, "arguments": arguments})[0]["messages"][0]["content"])


@pytest.fixture(scope="session")
def billing_plugin(tmp_path_factory, samples):
    path = tmp_path_factory.mktemp("imported") / "billing.py"
    path.write_text(import_api("billing", samples / "billing.yaml").source, encoding="utf-8")
    return path


@pytest.fixture
def billing(billing_plugin):
    customers = [
        {"id": 7, "name": "Ada Osei", "email": "ada@example.com"},
        {"id": 2, "name": "Bo Lund", "email": "bo@example.com"},
    ]
    return Api(billing_plugin, {"billing": {"customers": customers}})


@pytest.fixture
def imported(tmp_path):
    """Imports a description given as data, and returns the app with the importer's account of it."""

    def make(data, **choice):
        (tmp_path / "spec.json").write_text(json.dumps(data), encoding="utf-8")
        account = import_api("shop_api", tmp_path / "spec.json", **choice)
        (tmp_path / "shop_api.py").write_text(account.source, encoding="utf-8")
        api = Api(tmp_path / "shop_api.py")
        api.account, api.plugin = account, tmp_path / "shop_api.py"
        return api

    return make
