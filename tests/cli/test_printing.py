import io
import sys

from sandbox.cli.printing import tracked


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_shows_a_bar_and_what_an_agent_prints_stays_on_its_own_stream(capsys, monkeypatch):
    terminal = Terminal()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    for item in tracked("ab", "Replaying", 2):
        print(item)
        assert sys.stderr is terminal
    assert capsys.readouterr().out == "a\nb\n"
    assert "Replaying" in terminal.getvalue()
    assert "2/2" in terminal.getvalue()
