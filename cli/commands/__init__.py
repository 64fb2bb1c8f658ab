"""One module a command. Each is imported only when it is run."""

SUMMARIES = {
    "roll": "The odds of any dice, such as 4d6kh3",
    "verify": "Check rulebooks, or any Markdown, for faults",
    "diff": "What a change to a rulebook did to its odds",
    "refresh": "Rewrite the marked figures in a rulebook's prose",
    "init": "Write a small rulebook to start from",
    "serve": "Open the questions as a local web page",
    "publish": "Write that page as a static site, for any host",
    "lsp": "Serve an editor, as a language server",
    "export": "Write a process's graph for Graphviz, PRISM or Storm",
    "completion": "Print a shell's completion script",
    "help": "",
}
"""Each command, with its line in the contents. A question of the same name leaves it `odds.NAME`."""
