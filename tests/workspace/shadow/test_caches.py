"""Only a real cache is left out of the proposal without a notice."""

import pytest

from ponder_lsp.events import Notice
from ponder_lsp.workspace.shadow.git_index import GitIndex
from tests.workspace.shadow.rig import sh, write

SOURCES = [
    *("build.gradle", "settings.gradle", "app.cache", "x.coverage", "my.tox", "my.nox/a.py"),
    *("a/.cache", "a/.gradle", "a/.tox", "a/x.egg-info", "b/.coverage/a.py", "b/x.pyc/a.py"),
    *(".cache/loader.py", ".gradle/init.gradle"),
]


async def edit_files(rig, names):
    await rig.run(f"sed -i s/old/new/ {' '.join(names)}")
    return dict.fromkeys(names, "value = new\n")


async def test_edit_of_source_with_cache_like_name_is_proposed(rig):
    rig.write(dict.fromkeys(SOURCES, "value = old\n"))

    assert await edit_files(rig, SOURCES) == rig.staged


async def test_edit_of_tracked_file_in_cache_or_marked_directory_is_proposed(rig):
    names = [".coverage", ".tox/a.ini", "x.egg-info/PKG-INFO", "a/a.py", "b/b.py", "c/c.c"]
    rig.write(dict.fromkeys(names, "value = old\n"))
    rig.commit()
    rig.write({"a/CACHEDIR.TAG": "", "b/pyvenv.cfg": "", "c/CMakeCache.txt": ""})

    assert await edit_files(rig, names) == rig.staged


async def test_marker_written_into_source_directory_does_not_hide_edit(rig):
    rig.write({"src/a.py": "value = old\n"})

    await rig.run("touch src/CACHEDIR.TAG; sed -i s/old/new/ src/a.py")

    assert rig.staged["src/a.py"] == "value = new\n"


async def test_unproposed_change_has_notice_unless_it_is_a_cache(rig):
    rig.write({".gitignore": "*.cache\n", "env/pyvenv.cfg": "", ".tox/log": "old\n"})

    await rig.run("mkdir .cache .gradle; touch .cache/a .gradle/a .tox/log .coverage a.pyc")
    await rig.run("touch .coverage.host.123.XyZ")
    assert not [event for event in rig.events if isinstance(event, Notice)]
    await rig.run("touch app.cache env/a.py")

    (notice,) = [event for event in rig.events if isinstance(event, Notice)]
    assert "app.cache, env" in notice.text
    assert rig.staged == {}


@pytest.mark.parametrize(
    ("init_option", "index_option"),
    [
        ("", "--index-version 2"),
        ("", "--skip-worktree a.py"),
        ("", "--index-version 4"),
        ("", "--split-index"),
        ("--object-format=sha256", "--index-version 4"),
    ],
)
def test_git_index_in_any_format_contains_tracked_paths(tmp_path, init_option, index_option):
    tracked = ["a.py", f"long/{'x' * 200}", "src/é.py", "src/sub/b.py"]
    write(tmp_path, dict.fromkeys([*tracked, "empty/.gitkeep"], ""))
    sh(f"git init -q {init_option} && git add -A && git update-index {index_option}", tmp_path)
    index = GitIndex(tmp_path)

    assert all(index.contains(tmp_path / name) for name in (*tracked, "src", "src/sub"))
    assert not any(index.contains(tmp_path / name) for name in ("a", "sr", "empty", "src/b.py"))
