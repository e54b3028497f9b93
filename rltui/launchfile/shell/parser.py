"""Parses commands. A statement that bash would refuse is recorded and skipped, so the rest can still be read."""

from __future__ import annotations

import re

from rltui.launchfile.shell import syntax
from rltui.launchfile.shell.lexer import WORD_ENDS, Lexer
from rltui.launchfile.shell.syntax import Assignment, Block, Characters, Command, RawWord, Redirect, ShellSyntaxError
from rltui.launchfile.shell.text import Site, Source, Text

DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")
_TAKE_ARRAYS = ("eval", "let", "alias")
"""Bash lets `a=(...)` stand in their arguments, as in a declaration's."""
_MOST_ERRORS = 20
_BLANKS = re.compile(r"(?:[ \t]+|\\\n|\\\Z)*(?:#[^\n]*)?")
_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|for|select|while|until|do|done|case|in|esac|function|time|coproc|\[\[|\]\]|[{}!])"
    r"(?=[ \t\n;&|<>()]|\Z)"
)
_CLOSERS = ("then", "elif", "else", "fi", "do", "done", "esac", "}")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\+?=|\[[^\s]{0,200}?\]\+?=)", re.ASCII)
_ITEM_KEY = re.compile(r"\[[^\]\n]*\]=")
_REDIRECT = re.compile(r"(\d{0,9}|\{\w+\})(&>>?|<<<|<<-?|>>|>&|<&|<>|>\||[<>](?!\())")
_FUNCTION = re.compile(r"([^\s;&|<>()'\"$`=]+)[ \t]*\([ \t]*\)")
_COPROCESS_NAME = re.compile(r"\w+[ \t]+(?=[{(]|(?:if|for|while|until|case)\s)")
_PARENTHESES = re.compile(r"\([^()]*(?:\([^()]*\)[^()]*)*\)")
_QUOTED = re.compile(r"""\\.|'[^']*'|"[^"]*\"""")
_CASE_ENDING = re.compile(r";;&?|;&")
_TEST_OPERATOR = re.compile(r"&&|\|\||[()<>]")


def parse(source: Source, depth: int = 0) -> syntax.Script:
    return _Parser(source, depth).script()


def parse_paragraph(source: Source) -> syntax.Script:
    """Up to the first line end that no statement or heredoc crosses. Raises ShellSyntaxError."""
    return _Parser(source, 0).paragraph()


class _Parser(Lexer):
    def __init__(self, source: Source, depth: int) -> None:
        super().__init__(source, depth)
        self.heredocs: list[Redirect] = []
        self.simple_commands: list[syntax.Simple] = []

    def script(self) -> syntax.Script:
        commands: list[Command] = []
        errors: list[ShellSyntaxError] = []
        depth = self.depth
        while self.skip_lines() and len(errors) < _MOST_ERRORS:
            start, count = self.at, len(self.simple_commands)
            try:
                commands.append(self.statement())
            except ShellSyntaxError as error:
                error.statement_start = start
                errors.append(error)
                del self.simple_commands[count:]
                self.heredocs, self.depth = [], depth
                self.at = self.text.find("\n", start) + 1 or len(self.text)
        return self.script_of(commands, errors)

    def paragraph(self) -> syntax.Script:
        commands = []
        while self.skip_lines():
            commands.append(self.statement())
            if self.skip_blanks() == "\n":
                self.end_line()
                if not self.heredocs and self.text[self.at - 1] == "\n":
                    break
        return self.script_of(commands, [])

    def script_of(self, commands: list[Command], errors: list[ShellSyntaxError]) -> syntax.Script:
        self.simple_commands.sort(key=lambda command: command.site.start)
        return syntax.Script(Block(self.site("statement", 0), commands), errors, self.simple_commands)

    def enclosed_commands(self) -> Block:
        start = self.at
        body = self.block()
        self.close(")", start)
        body.is_subshell = True
        return body

    def commands_in(self, text: str) -> Block:
        return parse(Source("derived", "", text), self.depth + 1).body

    def skip_blanks(self) -> str:
        """The next character; empty at the end."""
        character = self.text[self.at : self.at + 1]
        if character in " \t\\#" and (match := _BLANKS.match(self.text, self.at)):
            self.at = match.end()
            return self.text[self.at : self.at + 1]
        return character

    def skip_lines(self) -> str:
        while (character := self.skip_blanks()) == "\n":
            self.end_line()
        return character

    def end_line(self) -> None:
        self.at += 1
        waiting, self.heredocs = self.heredocs, []
        for redirect in waiting:
            self.heredoc_body(redirect)

    def keyword(self) -> str:
        match = _KEYWORD.match(self.text, self.at)
        return match[0] if match else ""

    def take(self, symbol: str) -> bool:
        self.skip_blanks()
        found = self.text.startswith(symbol, self.at)
        self.at += len(symbol) * found
        return found

    def take_keyword(self, keyword: str) -> bool:
        self.skip_lines()
        return self.keyword() == keyword and self.take(keyword)

    def expect(self, keyword: str) -> None:
        if not self.take_keyword(keyword):
            raise ShellSyntaxError(f"`{keyword}` is missing", self.at)

    def unexpected(self) -> ShellSyntaxError:
        found = self.keyword() or self.text[self.at : self.at + 1].strip()
        return ShellSyntaxError(f"`{found}` is unexpected" if found else "a command is cut short", self.at)

    def required_word(self) -> RawWord:
        self.skip_blanks()
        word = self.word()
        if word.site.start == self.at:
            raise self.unexpected()
        return word

    def block(self) -> Block:
        self.enter()
        self.skip_lines()
        start, commands = self.at, []
        while (character := self.skip_lines()) and character not in ");" and self.keyword() not in _CLOSERS:
            commands.append(self.statement())
        self.depth -= 1
        return Block(self.site("statement", start), commands)

    def statement(self) -> Command:
        start = self.at
        links = [("", self.pipeline())]
        if self.skip_blanks() == "\n":
            return links[0][1]
        while operator := next((each for each in ("&&", "||") if self.take(each)), None):
            self.skip_lines()
            links.append((operator, self.pipeline()))
        command = links[0][1] if len(links) == 1 else syntax.Chain(self.site("statement", start), links)
        if self.take("&"):
            return Block(self.site("statement", start), [command], is_subshell=True)
        if not _CASE_ENDING.match(self.text, self.at) and not self.take(";") and self.text.startswith("(", self.at):
            raise self.unexpected()
        return command

    def pipeline(self) -> Command:
        start, is_negated = self.at, False
        while (keyword := self.keyword()) in ("!", "time"):
            is_negated ^= keyword == "!"
            self.at += len(keyword)
            self.take("-p ")
            if self.skip_blanks() in ("", "\n", ";"):
                return Block(self.site("statement", start), [])
        commands = [self.command()]
        while self.skip_blanks() == "|" and not self.text.startswith("||", self.at):
            self.at += 2 if self.text.startswith("|&", self.at) else 1
            self.skip_lines()
            commands.append(self.command())
        if len(commands) == 1 and not is_negated:
            return commands[0]
        return syntax.Pipeline(self.site("statement", start), commands, is_negated)

    def command(self) -> Command:
        start = self.at
        redirects: list[Redirect] = []
        command = self.compound() or self.simple(redirects)
        while self.skip_blanks() not in ("", "\n") and self.redirect(redirects):
            pass
        return syntax.Redirected(self.site("statement", start), command, redirects) if redirects else command

    def compound(self) -> Command | None:
        start, keyword = self.at, self.keyword()
        if keyword in _CLOSERS:
            raise self.unexpected()
        if keyword in ("if", "for", "select", "while", "until", "case", "function", "coproc", "[[", "{"):
            self.at += len(keyword)
            return self.after_keyword(keyword, start)
        if self.text.startswith("(", start):
            if self.text.startswith("((", start) and (sum_ := self.arithmetic(start)):
                return sum_
            self.at += 1
            return self.enclosed_commands()
        if match := _FUNCTION.match(self.text, start):
            self.at = match.end()
            return self.function(match[1], start)
        return None

    def after_keyword(self, keyword: str, start: int) -> Command:
        if keyword == "if":
            return self.if_(start)
        if keyword in ("for", "select"):
            return self.for_(start)
        if keyword == "case":
            return self.case(start)
        if keyword == "[[":
            return self.test(start)
        if keyword == "coproc":
            return self.coprocess(start)
        if keyword == "function":
            name = self.required_word().site.written
            if self.take("("):
                self.take(")")
            return self.function(name, start)
        block = self.block()
        if keyword == "{":
            self.expect("}")
            return block
        body = self.loop_body()
        return syntax.While(self.site("statement", start), block, body, keyword == "while")

    def function(self, name: str, start: int) -> syntax.Function:
        self.enter()
        self.skip_lines()
        body = self.command()
        self.depth -= 1
        return syntax.Function(self.site("statement", start), name, body)

    def coprocess(self, start: int) -> Block:
        self.skip_blanks()
        if not self.keyword() and (name := _COPROCESS_NAME.match(self.text, self.at)):
            self.at = name.end()
        self.enter()
        command = self.command()
        self.depth -= 1
        return Block(self.site("statement", start), [command], is_subshell=True)

    def if_(self, start: int) -> syntax.If:
        arms: list[tuple[Block, Block]] = []
        while not arms or self.take_keyword("elif"):
            condition = self.block()
            self.expect("then")
            arms.append((condition, self.block()))
        otherwise = self.block() if self.take_keyword("else") else None
        self.expect("fi")
        return syntax.If(self.site("statement", start), arms, otherwise)

    def for_(self, start: int) -> Command:
        if self.take("(("):
            first, condition, step = self.loop_clause(";"), self.loop_clause(";"), self.loop_clause("))")
            body = self.loop_body()
            return syntax.While(self.site("statement", start), condition, body, True, first, step)
        name = self.required_word().site.written
        items: list[RawWord] | None = None
        if self.take_keyword("in"):
            items = []
            while self.skip_blanks() not in ("", ";", "\n"):
                items.append(self.required_word())
        body = self.loop_body()
        return syntax.For(self.site("statement", start), name, items, body)

    def loop_clause(self, closer: str) -> syntax.Arithmetic:
        start = self.at
        end = re.compile(r";|\)\)(?=[\s;]|do)|\Z").search(self.text, start)
        expression = self.word(ends="", quote='"{', limit=end.start() if end else start)
        self.close(closer, start)
        if not expression.site.written.strip():
            expression = RawWord(expression.site, [Characters(Text("1"), True)])
        return syntax.Arithmetic(expression.site, expression)

    def loop_body(self) -> Block:
        self.take(";")
        is_braced = self.take_keyword("{")
        if not is_braced:
            self.expect("do")
        body = self.block()
        self.expect("}" if is_braced else "done")
        return body

    def case(self, start: int) -> syntax.Case:
        subject = self.required_word()
        self.expect("in")
        arms = []
        while not self.take_keyword("esac"):
            self.take("(")
            patterns = [self.required_word()]
            while self.take("|"):
                patterns.append(self.required_word())
            self.close(")", self.at)
            body = self.block()
            ending = _CASE_ENDING.match(self.text, self.at)
            self.at = ending.end() if ending else self.at
            arms.append(syntax.CaseArm(patterns, body, ending[0] if ending else ";;"))
        return syntax.Case(self.site("statement", start), subject, arms)

    def test(self, start: int) -> syntax.Test:
        words: list[RawWord] = []
        while not self.take_keyword("]]"):
            if words and words[-1].site.written == "=~":
                words.append(self.regex())
            elif operator := _TEST_OPERATOR.match(self.text, self.at):
                words.append(self.word(ends="", limit=operator.end()))
            else:
                words.append(self.required_word())
        return syntax.Test(self.site("statement", start), words)

    def regex(self) -> RawWord:
        word = self.word(ends=" \t\n")
        while (bare := _QUOTED.sub("", written := self.text[word.site.start : self.at])).count("(") > bare.count(")"):
            if self.text[self.at : self.at + 1] not in (" ", "\t") or len(written) > 1000:
                break
            self.at += 1
            word.parts += [Characters(Text(" "), False), *self.word(ends=" \t\n").parts]
        if not written:
            raise self.unexpected()
        return RawWord(word.site, word.parts)

    def simple(self, redirects: list[Redirect]) -> syntax.Simple:
        start = end = self.at
        assignments: list[Assignment] = []
        words: list[RawWord | Assignment] = []
        may_assign = True
        while character := self.skip_blanks():
            if character in "0123456789{&<>" and self.redirect(redirects):
                pass
            elif character in WORD_ENDS and character not in "<>":
                break
            elif may_assign and _ASSIGNMENT.match(self.text, self.at):
                (words if words else assignments).append(self.assignment())
            else:
                words.append(self.word("command-word"))
                if words[0].site.written in _TAKE_ARRAYS and self.text.startswith("=(", self.at - 1):
                    words[-1] = self.with_parentheses(words[-1].site.start)
                may_assign = may_assign and words[0].site.written in DECLARATIONS
            end = self.at
        if end == start:
            raise self.unexpected()
        self.simple_commands.append(syntax.Simple(Site("statement", self.source, start, end), assignments, words))
        return self.simple_commands[-1]

    def with_parentheses(self, start: int) -> RawWord:
        parentheses = _PARENTHESES.match(self.text, self.at)
        if parentheses is None:
            raise self.unexpected()
        self.at = start
        return self.word("command-word", ends="", limit=parentheses.end())

    def assignment(self) -> Assignment:
        start = self.at
        name = self.text[start : self.text.index("=", start)].partition("[")[0].rstrip("+")
        self.at += len(name)
        index = self.subscript() if self.text[self.at] == "[" else None
        appends = self.text.startswith("+", self.at)
        self.close("+=" if appends else "=", start)
        value = self.array() if self.text.startswith("(", self.at) else self.word()
        return Assignment(self.site("statement", start), name, index, appends, value)

    def array(self) -> list[tuple[RawWord | None, RawWord]]:
        start = self.at
        self.at += 1
        items: list[tuple[RawWord | None, RawWord]] = []
        while (character := self.skip_lines()) and (character not in WORD_ENDS or self.text.startswith("<(", self.at)):
            key = self.subscript() if _ITEM_KEY.match(self.text, self.at) else None
            if key:
                self.close("=", start)
            items.append((key, self.word("word" if key else "element")))
        self.close(")", start)
        return items

    def redirect(self, redirects: list[Redirect]) -> bool:
        match = _REDIRECT.match(self.text, self.at)
        if match is None:
            return False
        self.at = match.end()
        redirects.append(Redirect(match[1], match[2], self.required_word()))
        if match[2] in ("<<", "<<-"):
            self.heredocs.append(redirects[-1])
        return True

    def heredoc_body(self, redirect: Redirect) -> None:
        written = redirect.target.site.written
        marker = re.sub(r"['\"\\]", "", written)
        tabs = r"\t*" if redirect.operator == "<<-" else ""
        last_line = re.compile(rf"^{tabs}{re.escape(marker)}$\n?", re.MULTILINE).search(self.text, self.at)
        end = last_line.start() if last_line else len(self.text)
        body = RawWord(Site("word", self.source, self.at, end), [])
        while self.at < end:
            while tabs and self.text.startswith("\t", self.at):
                self.at += 1
            start, line_end = self.at, self.text.find("\n", self.at, end) + 1 or end
            if marker == written and (expanded := self.heredoc_line(line_end)):
                body.parts += expanded.parts
            else:
                self.at = line_end
                body.parts.append(self.characters_at(self.site("literal", start, "raw")))
        redirect.target = body
        self.at = max(self.at, last_line.end() if last_line else end)

    def heredoc_line(self, end: int) -> RawWord | None:
        """None if it can't be expanded, as with a lone backtick. That is no syntax error: only its command fails."""
        depth, count = self.depth, len(self.simple_commands)
        try:
            return self.word(ends="", quote="<<", limit=end)
        except ShellSyntaxError:
            del self.simple_commands[count:]
            self.heredocs, self.depth = [], depth
            return None
