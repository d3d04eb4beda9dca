import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox import InputError
from sandbox.fixtures.fake import fake_world


def test_search_ranks_the_named_page_first_and_shows_the_matching_sentence(device):
    best = device("web").search_web(query="corkage at Osteria Verde celebrations")["items"][0]
    assert best["url"] == "https://osteriaverde.example/groups"
    assert best["snippet"] == "Corkage is $22 a bottle."


def test_a_world_can_turn_snippets_off(device):
    data = {
        "pages": [{"url": "https://a.example", "title": "Owls", "text": "Owls hoot."}],
        "search": {"snippets": False},
    }
    found = device("web", data={"web": data}).search_web(query="owl")
    assert found["items"] == [{"url": "https://a.example", "title": "Owls"}]


def test_results_are_paged_and_can_be_kept_to_one_site(device):
    web = device("web")
    first, second = (web.search_web(query="Portland Seattle novel", page=page) for page in (1, 2))
    assert len({item["url"] for item in first["items"] + second["items"]}) == first["total"] == 9
    assert web.search_web(query="corkage site:osteriaverdi.example")["total"] == 1
    assert web.search_web(query="site:shelfmark.example")["total"] == 4
    assert web.search_web(query="site:mark.example")["total"] == 0


@pytest.mark.parametrize("url", ["kilnhouse.example/classes", " HTTP://www.Kilnhouse.example/classes/#prices"])
def test_an_address_is_fetched_as_people_type_it(device, url):
    assert device("web").fetch_web_page(url=url)["links"] == ["https://kilnhouse.example/contact"]


def test_missing_and_broken_pages_give_their_status(device):
    assert "HTTP 404" in device("web").refused("fetch_web_page", url="https://nowhere.example")
    assert "HTTP 503" in device("web").refused("fetch_web_page", url="https://harbourglass.example/tickets")


def test_a_long_page_comes_in_parts(device):
    web = device("web", data={"web": {"pages": [{"url": "https://a.example", "title": "A", "text": "abc" * 3000}]}})
    assert "".join(web.fetch_web_page(url="a.example", page=page)["text"] for page in (1, 2, 3)) == "abc" * 3000
    assert "last is 3" in web.refused("fetch_web_page", url="a.example", page=4)


def test_a_page_that_could_never_be_fetched_is_refused(device):
    with pytest.raises(InputError, match=r'as "https://a\.example"'):
        device("web", data={"web": {"pages": [{"url": "http://A.example/", "title": "A"}]}})


@pytest.mark.parametrize("locale", ["en_US", "zh_CN"])
@pytest.mark.parametrize("size", [1, 60])
def test_fake_pages_form_chains_that_search_can_follow(device, locale, size):
    data = fake_world(["web"], size=size, locale=locale)
    web, pages = device("web", data=data), data["web"]["pages"]
    for at, page in enumerate(pages):
        assert page["url"] in [item["url"] for item in web.search_web(query=page["title"])["items"][:2]]
        assert len(re.findall(r"\d+", page["text"])) == 1
        if at % 4 < 3:
            assert page["links"] == [pages[at + 1]["url"]]
            assert pages[at + 1]["title"] in page["text"]


@given(st.lists(st.sampled_from(["salt", "school", "site:", "the", "\0", "学校"]) | st.text(max_size=4), min_size=1))
def test_whatever_a_search_lists_exists_and_browsing_changes_nothing(device, words):
    web = device("web")
    result = json.loads(web.world.call("search_web", {"query": " ".join(words)}).content)
    for item in result.get("items", ()):
        if "snippet" in item:
            assert item["snippet"].removesuffix("…") in web.fetch_web_page(url=item["url"])["text"]
    assert web.world.changes() == []
