"""describe.py SEALEVEL SETTINGS SHARE: writes the man page and the shells' completions into the folder SHARE.

They are made from the command's own --help and from the table of settings in the manual, so nothing is said twice.
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

OPTION = re.compile(r" +(?:(-\S), )?(--[\w-]+)(?:\[?=(\S+))? +(.*)")
COMMAND = re.compile(r"  ([a-z]+) +(.*)")
IN_EVERY_COMMAND = ("--help", "--usage", "--version")


@dataclass
class Option:
    letter: str | None
    name: str
    value: str | None
    text: str


@dataclass
class Command:
    name: str
    summary: str
    usage: str
    lines: list[str | Option]

    @property
    def options(self) -> list[Option]:
        return [line for line in self.lines if isinstance(line, Option)]

    @property
    def valued(self) -> str:
        """The options whose next word is their value, and so is not the program."""
        return " ".join(name for o in self.options if o.value for name in (o.letter, o.name) if name)

    @property
    def runs_a_program(self) -> bool:
        return "PROGRAM" in self.usage

    @property
    def takes_files(self) -> bool:
        return not self.usage.endswith("[OPTION...]")


def ask(program: str, *words: str) -> list[str]:
    """With these margins, each paragraph and each option of the help is one line."""
    env = os.environ | {"ARGP_HELP_FMT": "rmargin=2000,opt-doc-col=60,no-dup-args-note", "LC_ALL": "C"}
    return subprocess.run([program, *words], env=env, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def read_commands(program: str, overview: list[str]) -> list[Command]:
    commands = []
    for found in filter(None, map(COMMAND.fullmatch, overview)):
        usage, *rest = ask(program, found[1], "--help")
        lines = [Option(*option.groups()) if (option := OPTION.fullmatch(line)) else line for line in rest]
        commands.append(Command(found[1], found[2], usage.removeprefix("Usage: "), lines))
    return commands


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def man_lines(line: str | Option) -> list[str]:
    if isinstance(line, Option):
        names = ", ".join(filter(None, (line.letter, line.name))) + (f" {line.value}" if line.value else "")
        return [] if line.name in IN_EVERY_COMMAND else [".TP", rf"\fB{roff(names)}\fR", roff(line.text)]
    if line.startswith("  "):
        return [".nf", roff(line), ".fi"]
    return [".PP", roff(line.strip())] if line.strip() else []


def man_settings(table: str) -> list[str]:
    lines = []
    for row in table.splitlines():
        if row.startswith("| `SEALEVEL_"):
            plain = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", row).replace("`", "")
            name, values, default, effect = plain.strip("| ").split(" | ")
            lines += [".TP", f".B {name}", roff(f"{effect} Values: {values}. Default: {default}.")]
    return lines


def man_page(version: str, purpose: str, commands: list[Command], settings: str) -> list[str]:
    lines = [f'.TH SEALEVEL 1 "" "{version}"', ".nh", ".ad l"]
    lines += [".SH NAME", rf"sealevel \- {purpose[0].lower()}{purpose[1:-1]}"]
    lines += [".SH SYNOPSIS", ".B sealevel", "COMMAND [ARGUMENT...]"]
    lines += [".SH COMMANDS", roff(f"Each also takes {', '.join(IN_EVERY_COMMAND)}.")]
    for command in commands:
        lines.append(f".SS {roff(command.usage)}")
        lines += [made for line in command.lines for made in man_lines(line)]
    lines += [".SH ENVIRONMENT", *man_settings(settings)]
    return [*lines, ".SH SEE ALSO", "The manual, in share/doc/sealevel under the prefix that holds this page."]


def bash_completion(commands: list[Command]) -> list[str]:
    cases = []
    for command in commands:
        names = " ".join(option.name for option in command.options)
        runs = "yes" * command.runs_a_program
        cases.append(f"    {command.name}) words='{names}' valued='{command.valued}' runs={runs} ;;")
    names = " ".join([command.name for command in commands] + list(IN_EVERY_COMMAND))
    script = Path(__file__).with_name("completion.bash").read_text()
    return script.replace("@COMMANDS@", names).replace("    # @CASES@", "\n".join(cases)).splitlines()


def zsh_option(option: Option) -> str:
    text = re.sub(r"([][:\\])", r"\\\1", option.text)
    names = [name + joint * bool(option.value) for name, joint in ((option.letter, "+"), (option.name, "=")) if name]
    return " ".join(
        shlex.quote(f"*{name}[{text}]:value:_files" if option.value else f"{name}[{text}]") for name in names
    )


def zsh_completion(commands: list[Command]) -> list[str]:
    names = " ".join(shlex.quote(f"{command.name}:{command.summary}") for command in commands)
    lines = ["#compdef sealevel", f"local -a names=({names})"]
    lines.append("_sealevel_program() { [[ $words[1] != -- ]] || { shift words; ((CURRENT--)) }; _normal }")
    lines += ["((CURRENT > 2)) || { _describe command names; return }", "shift words", "((CURRENT--))"]
    lines.append("case $words[1] in")
    for command in commands:
        rest = (
            "'(-)*::program:_sealevel_program'" if command.runs_a_program else "'*:file:_files'" * command.takes_files
        )
        lines.append(f"{command.name}) _arguments -S {' '.join(map(zsh_option, command.options))} {rest} ;;")
    return [*lines, "esac"]


def fish_completion(commands: list[Command]) -> list[str]:
    lines = []
    for command in commands:
        lines.append(
            f"complete -c sealevel -n __fish_use_subcommand -fa {command.name} -d {shlex.quote(command.summary)}"
        )
        start = f"complete -c sealevel -n '__fish_seen_subcommand_from {command.name}'"
        if command.runs_a_program:
            lines.append(f"{start} -a '(__fish_complete_subcommand --fcs-skip=2 {command.valued})'")
        for option in command.options:
            letter = f"-s {shlex.quote(option.letter[1])} " if option.letter else ""
            lines.append(
                f"{start} {letter}-l {option.name[2:]}{' -r' * bool(option.value)} -d {shlex.quote(option.text)}"
            )
    return lines


def main(program: str, settings: str, share: str) -> None:
    overview = ask(program, "--help")
    commands = read_commands(program, overview)
    files = {
        "man/man1/sealevel.1": man_page(
            ask(program, "--version")[0], overview[1], commands, Path(settings).read_text()
        ),
        "bash-completion/completions/sealevel": bash_completion(commands),
        # Debian's zsh looks in the first under /usr, and in the second under /usr/local.
        "zsh/vendor-completions/_sealevel": zsh_completion(commands),
        "zsh/site-functions/_sealevel": zsh_completion(commands),
        "fish/vendor_completions.d/sealevel.fish": fish_completion(commands),
    }
    for name, lines in files.items():
        path = Path(share, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
