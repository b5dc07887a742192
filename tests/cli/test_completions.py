"""The completion scripts, each in its own shell."""

import shutil
import subprocess

import pytest

# Each prints what it would offer for the line in $1, less the part of the word that stays.
DRIVERS = {
    "bash": [
        "bash",
        "-c",
        (
            "source ./script; compopt() { [[ $2 != default ]] || echo picture.png; }; "
            'COMP_LINE=$1; COMP_POINT=${#1}; _cuimg; printf "%s\\n" "${COMPREPLY[@]}"'
        ),
        "bash",
    ],
    "zsh": [
        "zsh",
        "-fc",
        (
            "compdef() {}; source ./script; _files() { echo picture.png; }; "
            "compset() { PREFIX=${PREFIX:$2}; }; "
            "compadd() { shift ${@[(i)--]}; set -- ${(M)@:#$PREFIX*}; print -l -- $@; (($#)); }; "
            'words=("${(@s: :)1}"); CURRENT=$#words; PREFIX=$words[-1]; _cuimg; true'
        ),
        "zsh",
    ],
    "fish": ["fish", "-c", "source script; complete -C $argv[1]"],
}

CASES = {
    "comp": {"compare"},
    "smo": {"smooth"},
    "--threads 2 gray,smo": {"smooth"},
    "verify gray,smo": {"smooth"},
    "help smo": {"smooth"},
    "gray,smooth:": {"border="},
    "smooth:border=m": {"mirror"},
    "resize=50%:filter=bic": {"bicubic"},
    "gray --dry": {"--dry-run"},
    "compare --dry": set(),
    "compare a b --rt": {"--rtol"},
    "gray --device c": {"cpu", "cuda"},
    "gray --format=np": {"npy"},
    "gray --strip=g": {"gps"},
    "gray --strip pi": {"picture.png"},
    "gray --report pi": {"picture.png"},
    "gray --threads ": set(),
    "info pi": {"picture.png"},
}


@pytest.mark.parametrize("shell", DRIVERS)
def test_completions(cuimg, tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "script").write_bytes(cuimg("help", "--completions", shell).stdout)
    (tmp_path / "picture.png").touch()
    for line, expected in CASES.items():
        result = subprocess.run(
            [*DRIVERS[shell], f"cuimg {line}"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )
        offers = result.stdout.split()
        assert (result.stderr, len(offers)) == ("", len(expected)), (line, offers)
        assert all(any(offer.endswith(word) for offer in offers) for word in expected), line


def test_an_unknown_shell(cuimg):
    assert "bash, zsh or fish" in cuimg.error("help", "--completions", "csh", status=2)
