from click.testing import CliRunner

from cosim.cli.main import main


def test_a_fault_in_cosim_is_not_taken_for_a_regression(monkeypatch):
    monkeypatch.setattr("cosim.cli.options.Request.scenarios", lambda *_: 1 / 0)
    outcome = CliRunner().invoke(main, ["run", "cold_start_-20"])
    assert outcome.exit_code == 3
    assert "ZeroDivisionError" in outcome.output
