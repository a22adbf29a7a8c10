"""Build tools see the proposal, never stale output, and leave the real outputs alone."""

import json
import os

import pytest

from tests.workspace.shadow.rig import contents, need

MAKEFILE = """\
build/app: build/main.o build/answer.o
\t@cc -o $@ $^
build/%.o: %.c
\t@mkdir -p build; echo compiling $<; cc -c -o $@ $<
"""
ANSWER = "int answer(void) {{ return {}; }}\n"
C = {
    ".gitignore": "build/\n",
    "main.c": "int answer(void);\nint main(void) { return answer() != 42; }\n",
    "answer.c": ANSWER.format(41),
}
BUILD = "make -s && build/app"


@pytest.fixture
def made(rig):
    need("make", "cc")
    rig.write(C | {"Makefile": MAKEFILE})
    return rig


async def test_make_rebuilds_only_what_an_edit_or_a_reject_touches(made):
    made.real("make")
    before = contents(made.root)
    assert "compiling" not in await made.fails(BUILD)
    made.stage("answer.c", ANSWER.format(42))
    assert await made.prints(BUILD) == "compiling answer.c"
    await made.reject()
    await made.run("true")
    assert (await made.fails(BUILD)).startswith("compiling answer.c\n[")
    assert "compiling" not in await made.fails(BUILD)
    assert contents(made.root) == before


async def test_a_real_build_after_staging_does_not_pass_for_the_proposals(made):
    made.stage("answer.c", ANSWER.format(42))
    await made.run(BUILD)
    made.real("make")
    await made.run(BUILD)
    made.real(f"! ({BUILD})")


async def test_a_generated_source_is_made_again_when_its_input_changes(rig):
    need("make")
    rig.write({"Makefile": "out: in\n\tcp in out\n", "in": "0\n", "out": "0\n"})
    command = "make -s; cat out"
    for text in ("1", "22"):
        rig.stage("in", f"{text}\n")
        await rig.run("true")
        assert await rig.prints(command) == text
    await rig.reject("out")
    assert await rig.prints(command) == "22"
    await rig.reject("in")
    assert await rig.prints(command) == "0"


async def test_cmake_never_builds_into_the_real_folder(rig):
    need("cmake", "make")
    lists = "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\n"
    lists += "add_custom_target(t ALL cp ${CMAKE_SOURCE_DIR}/in out)\n"
    rig.write({"CMakeLists.txt": lists, "in": "old\n"})
    rig.real("cmake -B build && cmake --build build")
    before = contents(rig.root)
    rig.stage("in", "new\n")

    text = await rig.run("(cmake -B build && cmake --build build) > /dev/null; cat build/out")

    assert text.startswith("new\n")
    assert ("Configure it again" in text) == (rig.settings["shadow"] == "mirror")
    assert await rig.run("cat build/out") == "new"
    assert list(rig.staged) == ["in"]
    assert contents(rig.root) == before


@pytest.mark.parametrize("target", ["inside", "variable", "config"])
async def test_cargo(rig, tmp_path, monkeypatch, target):
    need("cargo")
    main = "fn main() {{ std::process::exit({}) }}\n"
    package = '[package]\nname = "p"\nversion = "0.1.0"\nedition = "2021"\n'
    rig.write({"Cargo.toml": package, "src/main.rs": main.format(3)})
    if target == "variable":
        monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    elif target == "config":
        rig.write({".cargo/config.toml": f'[build]\ntarget-dir = "{tmp_path}/target"\n'})
    command = "cargo run -q --offline"
    rig.real(f"! {command}")
    before = contents(rig.root, tmp_path / "target")

    assert "Exit code 3" in await rig.fails(command)
    rig.stage("src/main.rs", main.format(0))
    await rig.run(command)
    assert list(rig.staged) == ["src/main.rs"]
    await rig.reject()
    assert "Exit code 3" in await rig.fails(command)
    assert contents(rig.root, tmp_path / "target") == before


async def test_an_npm_workspace(rig, tmp_path, monkeypatch):
    need("npm")
    settings = {"offline": "true", "audit": "false", "fund": "false", "update_notifier": "false"}
    for name, value in (settings | {"cache": str(tmp_path / "npm")}).items():
        monkeypatch.setenv(f"npm_config_{name}", value)
    rig.write(
        {
            "package.json": json.dumps(
                {"workspaces": ["packages/*"], "scripts": {"test": "node t.js"}}
            ),
            "packages/lib/package.json": json.dumps({"name": "lib", "version": "1.0.0"}),
            "packages/lib/index.js": "module.exports = 41\n",
            "t.js": "process.exit(require('lib') + require('third') === 84 ? 0 : 1)\n",
        }
    )
    rig.real("npm install")
    rig.write({"node_modules/third/index.js": "module.exports = require('lib')\n"})
    before = contents(rig.root)

    await rig.fails("node t.js")
    rig.stage("packages/lib/index.js", "module.exports = 42\n")
    await rig.run("npm test")
    await rig.run("npm ci")

    assert await rig.run("ls node_modules; node -p 'require(\"lib\")'") == "lib\n42"
    assert contents(rig.root) == before


async def test_a_write_to_a_hard_linked_output_stays_in_the_shadow(rig, tmp_path):
    rig.write({".gitignore": "dist/\n", "dist/a": "real\n"})
    os.link(rig.root / "dist/a", tmp_path / "store")
    await rig.run("echo shadow >> dist/a")
    assert (tmp_path / "store").read_text() == "real\n"
