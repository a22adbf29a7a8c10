"""The comparison's arithmetic and checks. It is timed in benchmarks/, never here."""

import json

import pytest

from benchmarks import report
from benchmarks.compare.cost import canonical, weighted_kb
from benchmarks.compare.measures import figures_table, targets_table
from benchmarks.compare.repository import module, whole_files
from benchmarks.model import Request


def request(*messages, task=True):
    return Request(json.dumps({"messages": messages}).encode(), 0, 0, task)


def test_a_repeated_prefix_costs_a_tenth():
    first, second = request("a" * 10_000), request("a" * 10_000, "b" * 5000)
    assert weighted_kb([first, second]) == pytest.approx(10 + 1 + 5, abs=0.05)


def test_an_early_change_loses_the_cache():
    requests = [request("x", "a" * 10_000), request("y", "a" * 10_000)]
    assert weighted_kb(requests) == pytest.approx(20, abs=0.05)


def test_a_request_on_the_side_leaves_the_cache_warm():
    requests = [request("a" * 10_000), request("title", task=False), request("a" * 10_000)]
    assert weighted_kb(requests) == pytest.approx(11, abs=0.05)


def test_the_order_of_fields_does_not_count():
    assert canonical(b'{"messages":[1],"tools":[2]}') == canonical(b'{"tools":[2], "messages":[1]}')


def test_a_file_that_was_cut_has_not_arrived():
    assert len(module(7)) == 8300
    assert whole_files((module(7) + module(8)[:4000] + module(8)[4500:]).encode()) == {7}


def test_an_agent_that_overflowed_is_not_the_best_peer():
    results = {
        "ponder": {"cost100": 300, "reads100": 100},
        "mini": {"cost100": 200, "reads100": 88},
        "cline": {"cost100": 500, "reads100": 100},
    }
    assert "| **300** | (200) | 500 |" in figures_table(results)
    assert "| Cline | 0.60 | 0.50 | **missed** |" in targets_table(results)


def test_publishing_replaces_one_section_alone(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- a -->\nold\n<!-- /a -->\n<!-- b -->\nkept\n<!-- /b -->\n")
    report.publish("a", r"new \1", page)
    assert (
        page.read_text() == "<!-- a -->\n\nnew \\1\n\n<!-- /a -->\n<!-- b -->\nkept\n<!-- /b -->\n"
    )
