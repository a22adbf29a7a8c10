"""A deletion is proposed only if whatever replaces the file is proposed too."""

import pytest

from ponder_lsp.events import Notice
from tests.harness.model import call, finish
from tests.workspace.shadow.rig import PYTHON, contents

DATA = "".join(f"{number},customer {number}\n" for number in range(20))
FILES = {
    ".gitignore": "out/\n*.bak\n",
    "data/sales.csv": DATA,
    "latin.txt": b"caf\xe9\n",
    "notes.txt": "unrelated notes\n",
    "out/old.log": "log\n",
}
SOURCE = "data/sales.csv"
ZIP = f'{PYTHON} -c \'import shutil; shutil.make_archive("all", "zip", "data")\''


def move_by_script(target):
    return f'{PYTHON} -c \'import shutil; shutil.move("{SOURCE}", "{target}")\''


def get_notices(rig):
    return " ".join(event.text for event in rig.events if isinstance(event, Notice))


LOSSY_COMMANDS = [
    [f"gzip {SOURCE}"],
    [f"gzip {SOURCE}", f"rm {SOURCE}"],
    [f"mv {SOURCE} out/"],
    ["mv data out/"],
    [f"mv {SOURCE} sales.bak"],
    [f"mkdir .cache; mv {SOURCE} .cache/"],
    [f"mkdir __pycache__; mv {SOURCE} __pycache__/"],
    [f"mkdir node_modules; {move_by_script('node_modules')}"],
    [f"mkdir node_modules; cp {SOURCE} node_modules", f"rm {SOURCE}"],
    ["tar czf all.tgz data && rm -r data"],
    ["tar czf all.tgz data", "ls", "rm -r data"],
    ["cd data && tar cf ../out/all.tar *.csv", f"rm {SOURCE}"],
    [ZIP, "rm -r data"],
    [f"sort -r {SOURCE} > out/sorted.csv", f"rm {SOURCE}"],
    [f"gzip -k {SOURCE}; : > {SOURCE}"],
    [f"cp {SOURCE} out/", f"echo id,name > {SOURCE}"],
    [f"mv {SOURCE} out/; mv notes.txt {SOURCE}"],
    [f"mv {SOURCE} latin.txt"],
    [f"(cat {SOURCE}; printf '\\351') > converted.csv", f"rm {SOURCE}"],
    [f"(cat {SOURCE}; yes | head -c 5000001) > large.csv; rm {SOURCE}"],
    [f"mv {SOURCE} ../sales.csv"],
    [f"cp {SOURCE} OUTSIDE", f"rm {SOURCE}"],
]


@pytest.mark.parametrize("commands", LOSSY_COMMANDS, ids=range(len(LOSSY_COMMANDS)))
async def test_deletion_with_unproposed_replacement_is_dropped_and_named(rig, tmp_path, commands):
    rig.write(FILES)

    for command in commands:
        result = await rig.run(command.replace("OUTSIDE", str(tmp_path)))

    assert rig.staged == {}
    assert "the content may have moved to" in result
    assert SOURCE in get_notices(rig)
    assert await rig.prints(f"cat {SOURCE}") == DATA.strip()


async def test_script_that_moves_file_out_of_mirror_proposes_nothing(mirror):
    mirror.write(FILES)

    await mirror.run(move_by_script(".."))

    assert mirror.staged == {}
    assert "outside the workspace" in get_notices(mirror)


@pytest.mark.parametrize(
    "commands",
    [
        ["mkdir __pycache__; echo x > __pycache__/notes.pyc; rm notes.txt"],
        ["mkdir .pytest_cache; echo x | tee .pytest_cache/v .coverage; rm notes.txt"],
        ["mv notes.txt moved; cat moved > /dev/null; rm moved"],
        ["mkdir node_modules; echo x > node_modules/index.js; rm notes.txt"],
        ["echo built > out/app.js; printf '\\0' > app.bin", "rm notes.txt"],
        ["tar czf all.tgz data", "cat notes.txt; rm notes.txt"],
        ["rm notes.txt latin.txt out/old.log"],
        [f"chmod +x {SOURCE}; rm notes.txt"],
    ],
    ids=range(8),
)  # fmt: skip
async def test_deletion_without_replacement_is_proposed(rig, commands):
    rig.write(FILES)

    for command in commands:
        await rig.run(command)

    assert rig.staged == {"notes.txt": None}


async def test_edit_with_ignored_backup_is_proposed(rig):
    rig.write(FILES)

    await rig.run(f"sed -i.bak s/customer/client/ {SOURCE}")

    assert rig.staged == {SOURCE: DATA.replace("customer", "client")}


async def test_directory_move_with_unproposable_files_keeps_those_files(rig):
    unproposable = {"a/logo.png": b"\x89PNG\0", "a/latin": b"caf\xe9\n", "a/large": "x" * 5_000_001}
    rig.write({"a/style.css": "a {}\n", **unproposable})
    (rig.root / "a/link").symlink_to("logo.png")
    expected = contents(rig.root / "a")
    del expected[rig.root / "a/style.css"]

    await rig.run("mv a b")
    await rig.accept()

    assert contents(rig.root / "a") == expected
    assert (rig.root / "b/style.css").read_text() == "a {}\n"
    assert all(name in get_notices(rig) for name in (*unproposable, "a/link"))


def test_apply_after_gzip_keeps_original_and_tells_user(cli, model, project):
    model.script(call("run_terminal_command", command="gzip data.csv"), finish())

    done = cli("ask", "--apply", "--allow", "gzip", "Compress it.", files={"data.csv": DATA})

    assert (project / "data.csv").read_text() == DATA
    assert "Not all of the command's changes are proposed" in done.stdout + done.stderr
