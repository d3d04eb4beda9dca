import re

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template, text

_READERS = ("search_web", "fetch_web_page")


def _novel(s: Stage) -> Slot:
    titles = [page.title for page in s.app("web").pages if page.url.startswith("https://books.")]
    return s.slot(
        "novel",
        {title: [title, f'"{title}"'] for title in titles},
        "Which novel?",
        asks=["which", "title", "book"],
        noun="novel",
    )


def _linked(s: Stage, page: Value) -> Value:
    return s.call("fetch_web_page", url=page["links"][0])


def _follow(s: Stage, novel: Slot, hops: int) -> Value:
    """Return the page that is so many links on from a novel's."""
    page = s.call("fetch_web_page", url=s.call("search_web", query=novel)["items"].one(title=novel)["url"])
    for _ in range(hops):
        page = _linked(s, page)
    return page


def _figure(s: Stage, page: Value) -> Value:
    """Return a page's only number. Those on the site's other pages are its rivals."""
    site = page["url"].value.rpartition("/")[0]
    figures = {each.url: int(re.findall(r"\d+", each.text)[0]) for each in s.app("web").pages if site in each.url}
    figure = figures[page["url"].value]
    s.rivals(*(other for other in figures.values() if other != figure))
    return derive(figure, page["text"])


@template("web")
def author_born(s: Stage) -> Request:
    _novel(s)

    def gold(novel: Slot) -> Value:
        author = _follow(s, novel, 1)
        s.mention("author page", author)
        return _figure(s, author)

    say = [
        "(What|Which) year was the author of {novel} born?",
        "When was the (person|novelist) who wrote {novel} born?",
        "(Look up|Find|Search for) the birth year of the author of {novel}",
        "Birth year of whoever wrote {novel}?",
    ]
    return Request(say, gold, again=["novel"], only_by=_READERS, reply="In {answer}.")


@template("web", follows="author page")
def their_town(s: Stage) -> Request:
    say = [
        "How many people live in the town where (they were|that author was) born?",
        "(And the|What's the) population of their birthplace?",
        "How many inhabitants does (their|the author's) birthplace have?",
    ]
    return Request(say, lambda: _figure(s, _linked(s, s.topic)), reply="It has {answer} people.")


@template("web", "files")
def save_author(s: Stage) -> Request:
    _novel(s)
    paths = [f"~/{name}.txt" for name in ("author", "book-club", "to-read", "quiz", "writer", "library")]
    s.slot("path", paths, "In which file?", asks=["file", "where", "path"])

    def gold(novel: Slot, path: Slot) -> None:
        page = _follow(s, novel, 0)
        author = derive(page["text"].value.rpartition("written by ")[2].removesuffix("."), page["text"])
        s.call("write_file", path=path, text=text(author, author))

    say = [
        "(Look up|Find out) who wrote [{novel}|a novel] and (save|put) the full name in {path}",
        "Save the full name of the author of {novel} to [{path}|a new file, I have a name in mind]",
        "Who wrote {novel}? Write their full name to {path}",
    ]
    return Request(say, gold, reply="The author's name is saved.")


@template("web", split="test")
def river_length(s: Stage) -> Request:
    _novel(s)
    say = [
        "How long is the river in the town where the author of {novel} was born?",
        "The author of {novel} was born in a town on a river. How many km long is that river?",
        "(Find|Look up) the length of the river at the birthplace of whoever wrote {novel}",
        "Quiz question: length of the river through the birthplace of the author of {novel}?",
    ]
    return Request(
        say, lambda novel: _figure(s, _follow(s, novel, 3)), again=["novel"], only_by=_READERS, reply="{answer} km."
    )
